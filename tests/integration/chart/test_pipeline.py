"""What holds for the stages together: scenarios as a stage, exceptions, and runs at the same time."""

import contextlib
import tempfile
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._base.findings import ObjectRef
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.errors import Unreachable
from ansible_collections.seatrial.k8s.plugins.module_utils._release import locking
from ansible_collections.seatrial.k8s.plugins.module_utils._release.health import HealthCheck
from ansible_collections.seatrial.k8s.plugins.module_utils._trial.stages import test as helm_test
from support.charts import MESSAGE, found, statuses, write_chart
from support.hosts import wait_until


def expects(text):
    step = {"expect": {"target": "configmap/message", "match": {"data": {"text": text}}}, "timeout": 1}
    return [{"name": "Says it", "namespace": "${release_namespace}", "steps": [step]}]


def test_a_failed_scenario_is_not_waived_and_skips_nothing(verify, chart, namespace_stands):
    write_chart(chart, MESSAGE)
    waivers = [{"code": "scenario-step-failed", "reason": "Meant for the chart."}]
    result = verify("install upgrade uninstall", scenarios=expects("bye"), upgrade_from=chart, waivers=waivers)
    assert list(statuses(result).items()) == [
        ("install", "passed"),
        ("scenarios", "failed"),
        ("upgrade", "passed"),
        ("uninstall", "passed"),
    ]
    assert "scenario-step-failed" in {code for code, _ in found(result, "error")} and not result["waived"]
    assert result["installed"] == {"revision": 1, "status": "deployed"} and not namespace_stands()


def test_a_mistake_in_a_scenario_is_refused_before_the_install(verify, chart, namespace_stands):
    write_chart(chart, MESSAGE)
    with pytest.raises(SeatrialError, match="redy"):
        verify("install", scenarios=[{"name": "Bad", "steps": [{"redy": "x"}]}])
    assert not namespace_stands()


@pytest.mark.parametrize(
    ("error", "verdict", "said"),
    [(KeyError("x"), "failed", "the test stage stopped (KeyError"), (Unreachable("Gone."), "incomplete", "Gone.")],
)
def test_the_clean_up_and_the_result_survive_an_exception(
    verify, chart, namespace_stands, monkeypatch, error, verdict, said
):
    def crash(_):
        raise error

    monkeypatch.setattr(helm_test, "run_tests", crash)
    write_chart(chart, MESSAGE)
    result = verify("install test uninstall", scenarios=expects("hello"))
    assert statuses(result) == {"install": "passed", "test": verdict, "scenarios": "skipped", "uninstall": "passed"}
    assert result["failed"] and result["verdict"] == verdict and said in result["msg"] and not namespace_stands()


def test_restarts_that_cannot_be_counted_after_the_tests_do_not_pass(verify, chart, monkeypatch):
    monkeypatch.setattr(HealthCheck, "restarts_since_healthy", lambda _: helm_test.StageReport.unchecked("pods", "403"))
    write_chart(chart, MESSAGE)
    result = verify("install health uninstall")
    assert statuses(result)["health"] == result["verdict"] == "incomplete"


def test_a_release_that_someone_changes_meanwhile_does_not_pass(verify, chart, helm, monkeypatch):
    def upgrade_by_hand(_):
        helm("upgrade", "demo", chart, "--set=message=theirs")
        return helm_test.StageReport()

    monkeypatch.setattr(helm_test, "run_tests", upgrade_by_hand)
    write_chart(chart, MESSAGE)
    result = verify("install test uninstall", scenarios=expects("theirs"))
    assert result["verdict"] == "failed" and "Someone else changed release demo" in result["msg"]
    assert result["release"]["revision"] == 2


def test_trials_from_two_controllers_take_turns(verify, chart, tmp_path, monkeypatch):
    """Each has a temporary folder of its own, so no lock file is shared."""
    monkeypatch.setattr(locking, "tempfile", SimpleNamespace(gettempdir=lambda: tempfile.mkdtemp(dir=tmp_path)))
    write_chart(chart, MESSAGE)

    def trial(message):
        return verify("install test uninstall", release_values={"message": message}, scenarios=expects("good"))

    with ThreadPoolExecutor(2) as pool:
        bad, good = pool.map(trial, ("bad", "good"))
    assert statuses(bad) == {**statuses(good), "scenarios": "failed"} and not bad.get("msg"), bad["text"]
    assert good["verdict"] == "passed", good.get("msg") or good["text"]


def test_a_lease_is_respected_while_it_is_renewed_and_taken_over_afterwards(client, namespace, tmp_path, monkeypatch):
    """The waiting run's clock goes on only as the holder renews, so a slow API server is not taken for a kill."""
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)

    def version():
        return client.list(locking.LEASES, namespace)[0]["metadata"]["resourceVersion"]

    def sleep(_):
        before = version()
        wait_until(lambda: holder._closed.is_set() or version() != before)
        clock.now += 1

    clock.sleep = sleep
    monkeypatch.setattr(locking, "time", clock)
    monkeypatch.setattr(locking, "LEASE_SECONDS", 3)

    def lock_from(controller, patience, stack):
        (tmp_path / controller).mkdir()
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / controller))
        lock = locking.ReleaseLock(client, ObjectRef("HelmRelease", "demo", namespace), patience, stack)
        lock.acquire()
        return lock

    with contextlib.ExitStack() as stack:
        holder = lock_from("holder", 1, stack)
        with pytest.raises(SeatrialError, match="Another run is still working on release demo"):
            lock_from("impatient", 4, stack)
        holder._closed.set()  # as if it had been killed
        lock_from("patient", 60, stack)
    assert client.list(locking.LEASES, namespace) == []
