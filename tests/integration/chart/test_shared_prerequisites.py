"""Prerequisites that several trials use."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._release.run_context import RunContext
from support.charts import found, thing, write_chart


@pytest.fixture(params=["chart", "manifest"])
def prerequisite(request, tmp_path, place, chart, verify):
    """Makes one that holds a ConfigMap of the given name."""
    write_chart(chart, thing("ConfigMap", "{{ .Release.Name }}"))
    verify("install", release_name="lasting")  # so that no trial removes the namespace

    def make(name):
        path = write_chart(tmp_path / name, thing("ConfigMap", name), name=name)
        return {"chart_ref": path if request.param == "chart" else path / "templates", "release_namespace": place}

    return make


@pytest.mark.parametrize("order", [("first", "second"), ("second", "first")], ids="-".join)
def test_the_last_kept_trial_removes_it(verify, prerequisite, names, order):
    for name in ("first", "second"):
        verify("install", release_name=name, throwaway=True, keep=True, prerequisites=[prerequisite("base")])
    verify("uninstall", release_name=order[0])
    assert {"base", order[1]} <= names("configmaps")
    verify("uninstall", release_name=order[1])
    assert names("configmaps") == {"lasting"}


def test_it_stays_for_a_trial_that_was_taken_over(verify, prerequisite, names):
    for name in ("first", "second"):
        verify("install", release_name=name, throwaway=True, keep=True, prerequisites=[prerequisite("base")])
    verify("install", release_name="second")
    assert found(verify("uninstall", release_name="first")) == {("left-for-others", "base")}
    verify("uninstall", release_name="second")
    assert names("configmaps") == {"lasting", "base"}


def test_runs_that_name_them_in_opposite_order_lock_them_in_the_same(verify, prerequisite, names, monkeypatch):
    lock, taken = RunContext.lock, {"first": [], "second": []}
    both_run = threading.Barrier(2, timeout=300)

    def note_and_lock(context, ref):
        locks = taken[context.options.chart.name]
        if not locks:
            both_run.wait()
        locks.append(ref)
        return lock(context, ref)

    monkeypatch.setattr(RunContext, "lock", note_and_lock)
    needed = [prerequisite("one"), prerequisite("two")]
    with ThreadPoolExecutor() as pool:
        runs = [
            pool.submit(verify, "install uninstall", release_name=name, prerequisites=order)
            for name, order in (("first", needed), ("second", needed[::-1]))
        ]
    assert [run.result()["verdict"] for run in runs] == ["passed", "passed"] and names("configmaps") == {"lasting"}
    first, second = ([ref for ref in dict.fromkeys(refs) if ref.name not in taken] for refs in taken.values())
    assert len(first) == 2 and first == second
