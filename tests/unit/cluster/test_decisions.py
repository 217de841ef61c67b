"""What is created, kept and removed, with a provider that only takes notes."""

import json
import os
import subprocess
from typing import ClassVar

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import Interrupted, SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster import api, lifecycle, loading, selection
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.embedded.provider import EmbeddedProvider
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.sandbox.processes import identify, is_alive
from support.cluster import k8s_cluster

THIS_RUN = {**identify(os.getpid()), "local": True}
OTHER_RUN = {**identify(os.getppid()), "local": True}
DEAD_RUN = {**THIS_RUN, "started": "before this process"}


class Notes(EmbeddedProvider):
    running: ClassVar[set] = set()
    fault = None

    def create(self, record, spec):
        assert json.loads((record.folder / "record.json").read_text())["ready"] is False, "recorded before it is made"
        self.running.add(record.name)
        if self.fault:
            raise self.fault

    def is_running(self, record):
        return record.name in self.running

    def delete(self, record):
        self.running.discard(record.name)


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    for name in set(selection.PROVIDERS) - {"embedded"}:
        monkeypatch.setattr(selection.PROVIDERS[name], "unavailable_reason", lambda *_: "no engine answers")
    monkeypatch.setitem(selection.PROVIDERS, "embedded", Notes)
    monkeypatch.setattr(Notes, "running", set())
    monkeypatch.setattr(lifecycle, "start_reaper", lambda *_: None)
    monkeypatch.setattr(loading, "load", lambda *_: None)
    monkeypatch.setattr(api.KubeClient, "from_params", lambda *_: None)
    monkeypatch.setattr(api, "_inspect", lambda _: {"state": "present"})
    return lambda **options: k8s_cluster(**{"cache_dir": str(tmp_path), "controller": THIS_RUN, **options})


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


def test_a_run_uses_a_kept_cluster_and_does_not_own_it(cluster):
    cluster(controller=DEAD_RUN)
    result = cluster(lifetime="run")
    assert (result["changed"], result["throwaway"], result["lifetime"]) == (False, False, "kept")


@pytest.mark.parametrize("local", [True, False])
def test_a_dead_runs_cluster_is_made_anew(cluster, local):
    cluster(lifetime="run", controller={**DEAD_RUN, "local": local})
    result = cluster(lifetime="run", controller={**THIS_RUN, "local": local})
    assert result["created"] and result["throwaway"]


def test_runs_at_the_same_time_get_a_cluster_each(cluster):
    cluster(lifetime="run", controller=OTHER_RUN)
    assert [cluster(lifetime="run")["name"] for _ in range(2)] == ["seatrial-2", "seatrial-2"]
    cluster(name="mine", lifetime="run", controller=OTHER_RUN)
    assert "belongs to another run" in cluster(name="mine", lifetime="run")["msg"]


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


def test_auto_ignores_a_cluster_that_it_is_shown(cluster):
    result = cluster(provider="auto", kubeconfig="/somewhere/production")
    assert result["provider"] == "embedded" and result["kubeconfig"] != "/somewhere/production"


@pytest.mark.parametrize("state", ["present", "absent", "status"])
def test_check_mode_writes_nothing(cluster, tmp_path, state):
    assert cluster(state=state, check_mode=True)["changed"] == (state == "present")
    assert not list(tmp_path.iterdir())


def test_a_folder_that_is_not_ours_is_left_alone(cluster, tmp_path):
    theirs = tmp_path / "clusters/prod/values.yaml"
    theirs.parent.mkdir(parents=True)
    theirs.touch()
    assert "no cluster of ours" in cluster(name="prod")["msg"]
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
        ({"name": "../up"}, "is no cluster name"),
        ({"name": "Shop"}, "is no cluster name"),
        ({"timeout": "soon"}, "is no duration"),
        ({"api_port": 70000}, "give a port"),
        ({"image_archives": ["/no/such.tar"]}, "cannot be read"),
        ({"images": ["shop:1"]}, "has no container engine"),
        ({"insecure_registries": ["../etc"]}, "is no registry"),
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
