import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs import cache
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import (
    ProgramMissing,
    ProgramSettings,
    find_program,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.program import find_kind


@pytest.fixture
def offline(tmp_path):
    return ProgramSettings(allow_downloads=False, cache_dir=str(tmp_path / "cache"))


@pytest.fixture
def on_path(tmp_path, monkeypatch):
    def put(name, says, folder="my programs"):
        path = tmp_path / folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\necho '{says}'\n")
        path.chmod(0o755)
        monkeypatch.setenv("PATH", str(path.parent))
        return str(path)

    return put


@pytest.mark.parametrize(
    ("name", "command", "says"),
    [
        ("helm", "helm", "v3.19.0+g3d8990f"),
        ("helm", "helm", "v4.2.0+g0000000"),
        ("helm4", "helm", "v4.0.0"),
        ("kubectl", "kubectl", "Client Version: v1.34.3\nKustomize Version: v5.7.1"),
        ("containerd", "containerd", "containerd github.com/containerd/containerd 1.6.20~ds1 1.6.20~ds1-1+deb12u3"),
        ("etcd", "etcd", "etcd Version: 3.5.16\nGo Version: go1.24.4"),
    ],
)
def test_a_fitting_version_on_path_is_used(on_path, offline, name, command, says):
    path = on_path(command, says)
    assert find_program(name, offline) == path


@pytest.mark.parametrize(("name", "says"), [("helm", "Client: v2.17.0"), ("helm4", "v3.19.0"), ("helm", "oops")])
def test_another_version_is_passed_over_and_named(on_path, offline, name, says):
    path = on_path("helm", says)
    with pytest.raises(ProgramMissing, match=f"{path} is not a version that we can use.*downloads are off"):
        find_program(name, offline)


def test_forbidden_downloads_write_nothing(offline, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ProgramMissing, match=r"kubernetes-helm 3\.19\.0 is not installed and downloads are off"):
        find_program("helm", offline)
    assert list(tmp_path.iterdir()) == []


def test_a_host_without_apt_is_told_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ProgramMissing, match="install containerd with this host's package manager"):
        find_program("containerd", ProgramSettings(cache_dir=str(tmp_path)))


def test_the_cloud_clis_dispatcher_is_the_last_resort(on_path, offline):
    path = on_path("kubectl", "Client Version: v1.34.1-dispatcher", "google-cloud-sdk")
    assert find_program("kubectl", offline) == path


def test_check_mode_forbids_downloads():
    assert not ProgramSettings.from_params({"allow_downloads": True}, check_mode=True).allow_downloads


def test_newer_node_images_need_a_newer_kind(on_path, offline):
    older = on_path("kind", "kind version 0.31.0")
    assert find_kind(offline, "1.35.0") == older
    with pytest.raises(ProgramMissing, match=r"not a version that we can use, and newer-kind 0\.33\.0"):
        find_kind(offline, "v1.36.4\n")
    assert on_path("kind", "kind version 0.32.0") == find_kind(offline, "1.37.0")


def test_runs_at_the_same_time_install_once(tmp_path):
    fills = []

    def fill(folder):
        fills.append(threading.get_ident())
        time.sleep(0.05)
        (folder / "tool").touch()

    def use(_):
        return (cache.cached("a/b", "tool", ProgramSettings(cache_dir=str(tmp_path)), fill) / "tool").exists()

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(use, range(6)))
    assert len(fills) == 1


def test_a_half_filled_entry_is_filled_again(tmp_path):
    def break_off(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    settings = ProgramSettings(cache_dir=str(tmp_path))
    with pytest.raises(KeyboardInterrupt):
        cache.cached("a/b", "tool", settings, break_off)
    folder = cache.cached("a/b", "tool", settings, lambda folder: (folder / "whole").touch())
    assert [path.name for path in folder.glob("[a-z]*")] == ["whole"]


class TestUnwritableHome:
    @pytest.fixture
    def spare(self, tmp_path, monkeypatch):
        monkeypatch.delenv("SEATRIAL_CACHE_DIR", raising=False)
        monkeypatch.setenv("XDG_CACHE_HOME", "/dev/null/cache")
        monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
        return tmp_path / f"seatrial-{os.geteuid()}"

    def test_a_temporary_folder_stands_in(self, spare):
        assert cache.writable_cache(ProgramSettings()) == spare
        assert spare in cache.cache_roots(ProgramSettings())

    def test_one_that_others_can_write_is_refused(self, spare):
        spare.mkdir()
        spare.chmod(0o777)
        assert spare not in cache.cache_roots(ProgramSettings())
        with pytest.raises(SeatrialError, match="set cache_dir"):
            cache.writable_cache(ProgramSettings())

    def test_a_named_folder_has_no_stand_in(self, spare):
        with pytest.raises(SeatrialError, match="/dev/null/mine cannot be written"):
            cache.writable_cache(ProgramSettings(cache_dir="/dev/null/mine"))
