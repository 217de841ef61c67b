"""What a project's chart and kustomize config render for conversion webhooks and for watched namespaces."""

import subprocess

import pytest
import yaml

from support.operators import awkward, edit, scaffold, stateful


@pytest.fixture(params=["helm_path", "helm4_path"])
def render(request, tmp_path):
    def run(*settings):
        (chart,) = (tmp_path / "charts").iterdir()
        argv = [request.getfixturevalue(request.param), "template", "demo", chart, "--namespace=home"]
        done = subprocess.run(
            [*argv, *(f"--set={one}" for one in settings)], capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return [obj for obj in yaml.safe_load_all(done.stdout) if obj]

    return run


def only_conversion():
    declared = stateful()
    del declared["apis"][2]["webhooks"]
    return declared


def of_kind(objects, kind):
    return [obj for obj in objects if obj["kind"] == kind]


def converted_crd(objects):
    (crd,) = (crd for crd in of_kind(objects, "CustomResourceDefinition") if "conversion" in crd["spec"])
    client = crd["spec"]["conversion"]["webhook"]["clientConfig"]
    services = [(one["metadata"]["namespace"], one["metadata"]["name"]) for one in of_kind(objects, "Service")]
    assert (client["service"]["namespace"], client["service"]["name"]) in services
    return crd, client


def assert_cert_manager_injects(objects):
    (crd, client), (certificate,) = converted_crd(objects), of_kind(objects, "Certificate")
    source = crd["metadata"]["annotations"]["cert-manager.io/inject-ca-from"]
    assert source == "{namespace}/{name}".format(**certificate["metadata"]) and "caBundle" not in client


def test_a_converted_crd_trusts_the_certificate_that_the_operator_mounts(render, tmp_path):
    scaffold(tmp_path, only_conversion())
    objects = render()
    (secret,), (deployment,) = of_kind(objects, "Secret"), of_kind(objects, "Deployment")
    assert converted_crd(objects)[1]["caBundle"] == secret["data"]["ca.crt"]
    assert deployment["spec"]["template"]["spec"]["volumes"][0]["secret"]["secretName"] == secret["metadata"]["name"]
    assert_cert_manager_injects(render("certManager.enabled=true"))


def test_the_kustomize_config_wires_the_conversion_webhook(kubectl, tmp_path):
    scaffold(tmp_path, only_conversion())
    assert_cert_manager_injects(list(yaml.safe_load_all(kubectl("kustomize", tmp_path / "config/default"))))


def test_watched_namespaces_get_roles_unless_a_rule_needs_the_whole_cluster(render, tmp_path):
    scaffold(tmp_path, stateful())
    objects = render("watchNamespaces={a,b}")
    assert not of_kind(objects, "ClusterRole") and not of_kind(objects, "ClusterRoleBinding")
    assert sorted(one["metadata"]["namespace"] for one in of_kind(objects, "RoleBinding")) == ["a", "b", "home"]
    assert of_kind(render("watchNamespaces={a}", "rbac.clusterWide=true"), "ClusterRoleBinding")
    edit(tmp_path / "charts/stateful/generated/role.yaml", "- pods\n", "- pods\n  - nodes/proxy\n")
    assert of_kind(render("watchNamespaces={a}"), "ClusterRoleBinding")


def test_a_cluster_scoped_kind_keeps_its_cluster_role(render, tmp_path):
    scaffold(tmp_path, awkward())
    assert of_kind(render("watchNamespaces={a}"), "ClusterRoleBinding")
