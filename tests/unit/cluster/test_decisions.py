"""What is created, kept and removed, with a provider that only takes notes."""

import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
from typing import ClassVar

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import Interrupted, SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster import api, lifecycle, loading, selection
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.embedded.provider import EmbeddedProvider
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.provider import NoSuchImage
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.runs import describe_controller
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.sandbox.processes import identify, is_alive
from support.ansible_runs import ROOT
from support.cluster import k8s_cluster

THIS_RUN = {**identify(os.getpid()), "local": True}
OTHER_RUN = {**identify(os.getppid()), "local": True}
DEAD_RUN = {**THIS_RUN, "started": "before this process"}


class Notes(EmbeddedProvider):
    running: ClassVar[set] = set()
    fault = None

    def create(self, record, spec):
        assert json.loads((record.folder / "record.json").read_text())["ready"] is False, "recorded before it is made"
        (record.folder / "data").write_text(record.id)
        self.start(record, spec)

    def start(self, record, spec):
        self.running.add(record.name)
        if self.fault:
            raise self.fault

    def condition(self, record):
        return "running" if record.name in self.running else "stopped"

    def delete(self, record):
        self.running.discard(record.name)

    def engine_image_id(self, reference):
        raise NoSuchImage(f"The engine has no image {reference}.")


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    for name in set(selection.PROVIDERS) - {"embedded"}:
        monkeypatch.setattr(selection.PROVIDERS[name], "unavailable_reason", lambda *_: "no engine answers")
    monkeypatch.setitem(selection.PROVIDERS, "embedded", Notes)
    monkeypatch.setattr(Notes, "running", set())
    monkeypatch.setattr(loading, "load", lambda *_: None)
    monkeypatch.setattr(lifecycle, "start_reaper", lambda *_: None)
    monkeypatch.setattr(lifecycle, "client_for", lambda _: None)
    monkeypatch.setattr(lifecycle, "api_is_ready", lambda _: True)
    monkeypatch.setattr(lifecycle, "inspect_cluster", lambda _: {"state": "present"})
    return lambda **options: k8s_cluster(**{"cache_dir": str(tmp_path), "controller": THIS_RUN, **options})


@pytest.fixture
def data(tmp_path):
    """What the cluster of a name holds; it differs for every cluster that is created."""
    return lambda name="seatrial": (tmp_path / "clusters" / name / "data").read_text()


@pytest.fixture
def new_run(tmp_path_factory, monkeypatch):
    """Starts a process that stands for a run. Calling it gives the option `controller`, as the action plugin does."""
    monkeypatch.setenv("SEATRIAL_CACHE_DIR", str(tmp_path_factory.mktemp("controller")))
    with contextlib.ExitStack() as stack:

        def start(local):
            process = stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
            controller = functools.partial(describe_controller, process.pid, local, remember=True)
            controller.end = process.communicate
            return controller

        yield start


def test_only_a_dead_runs_cluster_is_a_leftover(cluster):
    cluster(name="kept", controller=DEAD_RUN)
    cluster(name="busy", lifetime="run", controller=OTHER_RUN)
    cluster(name="far", lifetime="run", controller={**DEAD_RUN, "local": False})
    cluster(name="dead", lifetime="run", controller=DEAD_RUN)
    assert cluster(state="status")["clusters"] == ["busy", "dead", "far", "kept"]
    assert cluster(state="absent", check_mode=True)["leftovers"] == ["dead"]
    assert "dead" in Notes.running
    assert cluster(state="absent")["changed"]
    assert Notes.running == {"kept", "busy", "far"}


def test_a_cluster_that_another_run_is_creating_is_no_leftover(cluster, monkeypatch):
    seen = []

    def look_meanwhile(*_):
        seen.extend(cluster(state="absent", check_mode=check_mode) for check_mode in (True, False))

    monkeypatch.setattr(Notes, "start", look_meanwhile)
    cluster(name="young", controller=OTHER_RUN)
    assert [(result["changed"], result["leftovers"]) for result in seen] == [(False, [])] * 2


def test_a_run_uses_a_kept_cluster_and_does_not_own_it(cluster):
    cluster(controller=DEAD_RUN)
    result = cluster(lifetime="run")
    assert (result["changed"], result["throwaway"], result["lifetime"]) == (False, False, "kept")


everywhere = pytest.mark.parametrize("local", [True, False], ids=["locally", "through a bastion"])


@everywhere
def test_the_cluster_of_a_run_that_has_ended_is_replaced(cluster, new_run, local):
    first, second = new_run(local), new_run(local)
    cluster(lifetime="run", controller=first())
    first.end()
    result = cluster(lifetime="run", controller=second())
    assert (result["name"], result["created"], result["throwaway"]) == ("seatrial", True, True)


@everywhere
def test_runs_at_the_same_time_get_and_remove_a_cluster_each(cluster, new_run, data, local):
    first, second = new_run(local), new_run(local)
    cluster(lifetime="run", controller=first())
    held = data()
    assert [cluster(lifetime="run", controller=second())["name"] for _ in range(2)] == ["seatrial-2", "seatrial-2"]
    assert cluster(controller=second())["name"] == cluster(state="status", controller=second())["name"] == "seatrial-2"
    assert cluster(state="absent", controller=second())["name"] == "seatrial-2"
    again = cluster(state="absent", controller=second())
    assert not again["changed"] and "belongs to another run that is still going" in again["warnings"][0]
    assert (Notes.running, data()) == ({"seatrial"}, held)
    assert cluster(state="absent", controller=first())["removed"]


@everywhere
def test_a_name_that_another_run_has_is_refused_even_with_replace(cluster, new_run, data, local):
    first, second = new_run(local), new_run(local)
    cluster(name="mine", lifetime="run", egress=False, controller=first())
    held = data("mine")
    for lifetime in ("run", "kept"):
        refused = cluster(name="mine", lifetime=lifetime, replace=True, controller=second())
        assert refused["failed"] and "belongs to another run" in refused["msg"]
    assert data("mine") == held


@pytest.mark.parametrize(
    "owner", [{**DEAD_RUN, "local": False}, {**DEAD_RUN, "machine": "other/1"}], ids=["controller", "container"]
)
def test_a_run_that_cannot_be_looked_up_keeps_its_cluster_until_force(cluster, owner):
    cluster(lifetime="run", controller=owner)
    second = cluster(lifetime="run")
    assert second["name"] == "seatrial-2"
    assert "may still be going" in cluster(name="other", state="absent")["warnings"][0]
    cluster(state="absent")
    assert not cluster(state="absent")["changed"]
    assert Notes.running == {"seatrial"}
    assert cluster(state="absent", force=True)["removed"]


def test_a_throwaway_of_which_nothing_runs_is_a_leftover_whoever_owns_it(cluster):
    cluster(lifetime="run", controller={**DEAD_RUN, "local": False})
    Notes.running.clear()
    assert cluster(name="other", state="absent")["leftovers"] == ["seatrial"]


@everywhere
def test_a_throwaway_that_up_has_reported_stays_up(cluster, new_run, data, local):
    trial, up, down = new_run(local), new_run(local), new_run(local)
    cluster(lifetime="run", controller=trial())
    held = data()
    taken = cluster(controller=up())
    assert (taken["lifetime"], taken["changed"], taken["created"]) == ("kept", True, False)
    up.end()
    assert "asked to keep it" in cluster(state="absent", controller=trial())["warnings"][0]
    trial.end()
    assert cluster(name="other", state="absent", controller=down())["leftovers"] == []
    assert data() == held
    assert cluster(state="absent", controller=down())["removed"]


@everywhere
def test_down_leaves_a_kept_cluster_to_the_run_that_uses_it(cluster, new_run, local):
    up, trial, down = new_run(local), new_run(local), new_run(local)
    cluster(controller=up())
    up.end()
    cluster(lifetime="run", controller=trial())
    assert "removed when that run has ended" in cluster(state="absent", controller=down())["warnings"][0]
    assert cluster(lifetime="run", controller=trial())["name"] == "seatrial"
    trial.end()
    assert cluster(name="other", state="absent", controller=down())["leftovers"] == ["seatrial"]


@pytest.mark.parametrize("options", [{}, {"lifetime": "run"}, {"provider": "auto"}])
def test_a_stopped_cluster_is_started_with_its_data(cluster, data, options):
    cluster(controller=DEAD_RUN)
    held = data()
    Notes.running.clear()
    assert cluster(state="status")["state"] == "stopped"
    assert "would be restarted" in cluster(check_mode=True, **options)["text"] and not Notes.running
    result = cluster(**options)
    assert (result["restarted"], result["created"], result["throwaway"], data()) == (True, False, False, held)
    assert not cluster(**options)["changed"]


def test_a_stopped_cluster_is_replaced_only_with_replace(cluster, data):
    cluster(egress=False)
    held = data()
    Notes.running.clear()
    assert "egress is false, not true" in cluster(egress=True)["msg"] and data() == held
    assert cluster(replace=True)["created"] and data() != held


@pytest.mark.parametrize("fault", [SeatrialError("etcd keeps exiting."), OSError("no space"), Interrupted()])
def test_a_failed_restart_removes_nothing_and_the_next_run_finishes_it(cluster, data, monkeypatch, fault):
    cluster()
    held = data()
    Notes.running.clear()
    monkeypatch.setattr(Notes, "fault", fault)
    with contextlib.suppress(Interrupted):
        assert "Nothing was removed" in cluster()["msg"]
    monkeypatch.setattr(Notes, "fault", None)
    assert cluster(name="other", state="absent")["leftovers"] == []
    assert cluster()["restarted"] and data() == held


def test_check_mode_accepts_an_image_that_an_earlier_task_would_build(cluster):
    planned = cluster(images=["shop:1"], image_archives=["/no/such.tar"], check_mode=True)
    assert planned["verdict"] == "passed" and len(planned["warnings"]) == 2
    assert "has no image shop:1" in cluster(images=["shop:1"])["msg"]


def test_records_in_format_1_open(cluster, tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/format-1/cluster", tmp_path / "clusters")
    assert cluster(state="status")["clusters"] == ["kept", "on-kind", "throwaway"]
    started = cluster(name="kept", provider="auto", egress=False)
    assert started["restarted"] and "docker.io/library/busybox:1.36" in started["images"]
    assert (started["leftovers"], started["warnings"]) == (["throwaway"], [])
    planned = cluster(name="on-kind", provider="auto", kubernetes_version="1.34", check_mode=True)
    assert (planned["provider"], planned["restarted"], planned["created"]) == ("kind", True, False)


def test_other_settings_are_reported_and_replaced_only_when_asked(cluster):
    cluster(egress=False)
    assert not cluster(insecure_registries=[])["changed"]
    assert "egress is false, not true" in cluster(egress=True)["msg"]
    assert cluster(egress=True, replace=True)["created"]


def test_a_failed_or_interrupted_creation_leaves_nothing(cluster, monkeypatch, tmp_path):
    monkeypatch.setattr(Notes, "fault", SeatrialError("It sank."))
    result = cluster(fail_on="never")
    assert (result["verdict"], result["msg"], result["failed"]) == ("failed", "It sank.", False)
    monkeypatch.setattr(Notes, "fault", Interrupted())
    with pytest.raises(Interrupted):
        cluster()
    assert not Notes.running and not list((tmp_path / "clusters").iterdir())


def test_auto_does_not_start_embedded_on_a_remote_host(cluster):
    far = {**THIS_RUN, "local": False}
    assert "auto does not start it on a remote host" in cluster(provider="auto", controller=far)["msg"]
    assert cluster(provider="embedded", controller=far)["created"]


def test_connection_options_are_never_ignored_silently(cluster):
    result = cluster(provider="auto", kubeconfig="/somewhere/production", context="staging")
    assert result["provider"] == "embedded" and result["kubeconfig"] != "/somewhere/production"
    assert "not used: kubeconfig, context." in result["warnings"][0]
    assert cluster(kubeconfig=result["kubeconfig"], host="", validate_certs=True)["warnings"] == []


def test_an_existing_cluster_needs_no_provider_code():
    program = f"import sys, {api.__name__}; print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", program], env={"PYTHONPATH": os.pathsep.join(sys.path)}, text=True
    ).split()
    assert not [name for name in loaded if name.endswith((".lifecycle", ".provider", ".archives", "rattler"))]


@pytest.mark.parametrize("state", ["present", "absent", "status"])
def test_check_mode_writes_nothing(cluster, tmp_path, state):
    assert cluster(state=state, check_mode=True)["changed"] == (state == "present")
    assert not list(tmp_path.iterdir())


def test_a_folder_that_is_not_ours_is_left_alone(cluster, tmp_path):
    theirs = tmp_path / "clusters/prod/values.yaml"
    theirs.parent.mkdir(parents=True)
    theirs.touch()
    assert "not a cluster of ours" in cluster(name="prod")["msg"]
    assert not cluster(name="prod", state="absent")["changed"]
    assert theirs.exists()


@pytest.mark.parametrize(
    ("text", "said"), [('{"format": 2}', "has format 2"), ("{", "is damaged"), ("[]", "is damaged")]
)
def test_an_unreadable_record_stops_only_its_own_cluster(cluster, tmp_path, text, said):
    cluster(name="odd")
    (tmp_path / "clusters/odd/record.json").write_text(text)
    assert said in cluster(name="odd", state="absent")["msg"]
    other = cluster(name="other")
    assert other["created"] and said in other["warnings"][0] and "odd" in Notes.running


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"name": "../up"}, "is not a cluster name"),
        ({"name": "Shop"}, "is not a cluster name"),
        ({"timeout": "soon"}, "duration"),
        ({"api_port": 70000}, "give a port"),
        ({"image_archives": ["/no/such.tar"]}, "cannot be read"),
        ({"insecure_registries": ["../etc"]}, "is not a registry"),
        ({"registry_mirrors": {"docker.io": "https://me:secret@mirror.test"}}, "without credentials"),
        ({"provider": "existing", "images": ["shop:1"]}, "cannot be loaded into an existing cluster"),
    ],
)
def test_bad_input_is_refused_before_anything_is_made(cluster, options, said):
    result = cluster(**options)
    assert result["failed"] and said in result["msg"] and "secret" not in result["msg"]
    assert not Notes.running


def test_an_ended_process_is_dead_even_before_it_is_collected():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        process = identify(child.pid)
        assert is_alive(process)
        child.stdin.close()
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        assert not is_alive(process)
