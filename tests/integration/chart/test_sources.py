"""Archives, repositories, registries and dependencies, from servers that the tests start."""

import functools
import json
import subprocess

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramSettings
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.conda import conda_prefix
from support.chart_server import LOGIN, serving
from support.charts import MESSAGE, found, helm_verify, stage, thing, write_chart
from support.registry import Registry


def run(*command):
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


@pytest.fixture(scope="module")
def packages(tmp_path_factory, helm_path):
    folder = tmp_path_factory.mktemp("served")
    for version in ("1.0.0", "1.1.0"):
        run(helm_path, "package", write_chart(folder / "source", MESSAGE, version=version), "-d", folder / "public")
    run(helm_path, "repo", "index", folder / "public")
    (folder / "private").symlink_to("public")
    return folder


@pytest.fixture
def repository(packages):
    with serving(packages) as server:
        yield server


@pytest.fixture(autouse=True)
def helm_home(tmp_path, monkeypatch):
    for kind in ("CONFIG", "CACHE"):
        monkeypatch.setenv(f"HELM_{kind}_HOME", str(tmp_path / "helm"))


@pytest.fixture
def render(each_helm):
    return functools.partial(helm_verify, stages=["render"], kube_version="1.34.0", binary_path=each_helm)


def test_archives_and_repositories(render, packages, repository, each_helm):
    public, private = f"{repository.url}/public", f"{repository.url}/private"
    assert render(chart_ref=packages / "public/demo-1.0.0.tgz")["release"]["name"] == "demo"
    assert render(chart_ref=f"{public}/demo-1.0.0.tgz")["release"]["name"] == "demo"
    assert render(chart_ref="demo", chart_repo_url=public)["chart"]["version"] == "1.1.0"
    assert render(chart_ref="demo", chart_repo_url=private, chart_version="1.0.0", **LOGIN)["verdict"] == "passed"
    assert "chart_password" in render(chart_ref="demo", chart_repo_url=private)["msg"]
    assert "chart_version" in render(chart_ref="demo", chart_repo_url=public, chart_version="9.9.9")["msg"]
    run(each_helm, "repo", "add", "mine", public)
    assert render(chart_ref="mine/demo")["chart"]["version"] == "1.1.0"


def test_a_registry_with_tls_and_a_password(render, packages, tmp_path, helm_path):
    with Registry(tmp_path, tls=True, auth="password") as registry:
        (tmp_path / "login.json").write_text(json.dumps(registry.docker_config()))
        address = f"oci://{registry.address}/charts"
        flags = ["--ca-file", registry.ca_file, "--registry-config", tmp_path / "login.json"]
        run(helm_path, "push", packages / "public/demo-1.0.0.tgz", address, *flags)
        access = {"chart_username": registry.username, "chart_password": registry.password}
        result = render(chart_ref=f"{address}/demo", chart_ca_cert=registry.ca_file, **access)
        assert result["chart"]["version"] == "1.0.0", result
        assert "chart_ca_cert" in render(chart_ref=f"{address}/demo", **access)["msg"]


def test_dependencies_are_built_in_a_copy(render, repository, packages, chart, tmp_path, helm_path):
    def needs(name, where):
        return {"name": name, "version": "1.0.0", "repository": where}

    with Registry(tmp_path) as registry:
        run(helm_path, "push", packages / "public/demo-1.0.0.tgz", f"oci://{registry.address}", "--plain-http")
        write_chart(tmp_path / "lib/a", name="a", dependencies=[needs("demo", f"{repository.url}/public")])
        write_chart(
            chart, name="top", dependencies=[needs("a", "file://../lib/a"), needs("demo", f"oci://{registry.address}")]
        )
        before = sorted([*chart.rglob("*"), *(tmp_path / "lib").rglob("*")])
        assert render(chart_ref=chart, check_mode=True)["verdict"] == "incomplete" and not repository.paths
        result = render(chart_ref=chart, plain_http=True)
    assert {item["template"] for item in result["inventory"]["objects"]} == {
        "charts/a/charts/demo/templates/0.yaml",
        "charts/demo/templates/0.yaml",
    }, result["text"]
    assert sorted([*chart.rglob("*"), *(tmp_path / "lib").rglob("*")]) == before


@pytest.mark.slow
def test_before_3_17_helm_takes_no_access_flags_for_dependencies(repository, chart):
    older = conda_prefix(["kubernetes-helm=3.16.4"], ProgramSettings()) / "bin/helm"

    def render_with(where):
        write_chart(chart, name="top", dependencies=[{"name": "demo", "version": "1.0.0", "repository": where}])
        options = {"stages": ["render"], "kube_version": "1.31.0", "binary_path": str(older), "plain_http": True}
        return helm_verify(chart_ref=chart, **options)

    assert render_with(f"{repository.url}/public")["verdict"] == "passed"
    refused = render_with(repository.url.replace("http", "oci"))
    assert "--plain-http needs Helm 3.17 or later" in refused["msg"] and not refused["findings"]


def test_a_dependency_that_cannot_be_had_is_a_finding(render, chart):
    write_chart(chart, thing("Secret", "s"), dependencies=[{"name": "a", "version": "1", "repository": "file://../a"}])
    assert found(render(chart_ref=chart)) == {("dependency-unavailable", "demo")}


def test_check_mode_predicts_without_downloading(verify, repository):
    remote = {"chart_ref": "demo", "chart_repo_url": f"{repository.url}/public", "chart_version": "1.0.0"}
    assert verify("install", check_mode=True, **remote)["changed"] and not repository.paths
    verify("install", **remote)
    repository.paths.clear()
    assert not verify("install", check_mode=True, **remote)["changed"]
    assert verify("install", check_mode=True, **{**remote, "chart_version": "1.1.0"})["changed"]
    assert not repository.paths


def test_upgrade_from_may_be_a_version(verify, repository):
    result = verify(
        "upgrade uninstall", chart_ref="demo", chart_repo_url=f"{repository.url}/public", upgrade_from="1.0.0"
    )
    assert stage(result, "upgrade")["summary"] == "1.0.0 to 1.1.0 and back"
