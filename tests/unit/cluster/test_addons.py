"""The catalog of add-ons, their download, and the findings that name them."""

import shutil
from dataclasses import replace

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramSettings
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.addons.catalog import ADDONS
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.addons.manifests import crds_in, folder_of
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.wording import ADDON_FOR
from support.addons import published
from support.charts import crd, thing
from support.cluster import k8s_cluster
from support.preflight import predict


@pytest.fixture
def addon(tmp_path):
    return published(tmp_path / "upstream", crd("example.com"), thing("ValidatingAdmissionPolicy", "not-a-crd"))


@pytest.fixture
def online(tmp_path):
    return ProgramSettings(True, str(tmp_path / "cache"))


def test_a_download_serves_later_runs_offline(addon, online, tmp_path):
    offline = replace(online, allow_downloads=False)
    with pytest.raises(SeatrialError, match="not in the cache, and downloads are off"):
        folder_of(addon, offline)

    folder_of(addon, online)
    shutil.rmtree(tmp_path / "upstream")
    assert crds_in(folder_of(addon, offline)) == [crd("example.com")]
    with pytest.raises(SeatrialError, match=r"widgets cannot be downloaded.*Check the network"):
        folder_of(replace(addon, version="v2"), online)


def test_a_tag_that_has_moved_is_refused(addon, online, tmp_path):
    with pytest.raises(SeatrialError, match=f"is commit {addon.source.commit}, and not the pinned 0+"):
        folder_of(replace(addon, source=replace(addon.source, commit="0" * 40)), online)
    assert not list((tmp_path / "cache").rglob("*.yaml"))


def test_gits_mirrors_apply_and_the_repository_of_a_git_hook_does_not(addon, online, tmp_path, monkeypatch):
    variables = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{tmp_path.as_uri()}/.insteadOf",
        "GIT_CONFIG_VALUE_0": "file:///nowhere/",
        "GIT_DIR": str(tmp_path / "users.git"),
        "GIT_INDEX_FILE": str(tmp_path / "users-index"),
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    moved = replace(addon, source=replace(addon.source, repository="file:///nowhere/upstream"))

    assert crds_in(folder_of(moved, online)) == [crd("example.com")]
    assert not list(tmp_path.glob("users*"))


@pytest.mark.parametrize("provider", ["embedded", "kind", "existing"])
@pytest.mark.parametrize("check_mode", [False, True])
def test_an_unknown_name_is_refused_before_anything_is_made(tmp_path, provider, check_mode):
    names = ["monitoring-crds", "gateway-crds"]
    result = k8s_cluster(check_mode, provider=provider, addons=names, cache_dir=str(tmp_path))

    assert result["verdict"] == "failed"
    assert "no add-on 'gateway-crds'" in result["msg"] and "gateway-api-crds" in result["msg"]
    assert not list(tmp_path.iterdir())


def test_check_mode_downloads_nothing(tmp_path):
    result = k8s_cluster(True, addons=["cert-manager"], cache_dir=str(tmp_path))

    assert result["changed"] and "would be installed" in result["text"]
    assert not list(tmp_path.iterdir())


def test_findings_name_only_add_ons_that_exist():
    assert set(ADDON_FOR.values()) == {addon.name for addon in ADDONS}


@pytest.mark.parametrize(("name", "is_named"), [("nginx", True), ("haproxy", False)])
def test_a_missing_ingress_class_names_the_add_on_only_if_that_brings_it(name, is_named):
    ingress = thing("Ingress", "web", "networking.k8s.io/v1", spec={"ingressClassName": name})
    (finding,) = (one for one in predict(ingress).findings if one.code == "ingress-class-missing")

    assert ("add ingress-controller to cluster_setup_addons" in finding.fix.description) == is_named
