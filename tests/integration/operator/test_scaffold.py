"""operator_scaffold through Ansible, and what it writes against a real API server and Helm."""

import subprocess
import uuid

import pytest
import yaml

from support.crds import wait_until_served
from support.declarations import declaration, many_apis
from support.operators import awkward, edit, files_in, memcached, scaffold, stateful
from support.programs import program


def test_check_mode_writing_again_a_breaking_change_and_a_conflict(run_module, tmp_path):
    options = {"dest": str(tmp_path / "op"), **memcached()}
    planned = run_module("operator_scaffold", "--check", "--diff", **options)
    assert planned["changed"] and "go.sum" in planned["created"] and not (tmp_path / "op").exists()
    assert run_module("operator_scaffold", **options)["created"] == planned["created"]
    assert not run_module("operator_scaffold", **options)["changed"]

    types = "api/v1alpha1/memcached_types.go"
    edit(tmp_path / "op" / types, "MemoryMB *int32", "MemoryMB *int64")
    options["apis"][0]["spec"]["memoryMB"] = {"type": "string"}
    before = files_in(tmp_path / "op")
    refused = run_module("operator_scaffold", **options)
    assert refused["failed"] and types in refused["msg"] and files_in(tmp_path / "op") == before

    marked = run_module("operator_scaffold", on_conflict="mark", **options)
    assert "<<<<<<< yours" in (tmp_path / "op" / types).read_text()
    assert "spec.memoryMB changed type from integer to string" in marked["breaking_changes"][0]


def test_the_playbook_refuses_a_bad_declaration_in_one_sentence(run_playbook, tmp_path):
    variables = {f"operator_build_{key}": value for key, value in memcached().items()}
    variables["operator_build_apis"][0]["version"] = "one"
    done = run_playbook("seatrial.k8s.operator", variables=variables)
    assert done.returncode and "apis[0].version is 'one'" in done.stdout and "Traceback" not in done.stdout
    assert (tmp_path / "reports/report.json").exists() and not (tmp_path / "memcached-operator").exists()


def test_the_playbook_completes_in_check_mode(run_playbook, tmp_path):
    variables = {f"operator_build_{key}": value for key, value in memcached().items()}
    done = run_playbook("seatrial.k8s.operator", "--check", "--diff", variables=variables)
    assert done.returncode == 0, done.stdout
    assert "type MemcachedSpec struct" in done.stdout and not (tmp_path / "memcached-operator").exists()


@pytest.fixture
def install_crds(kubectl, client, tmp_path):
    """Under a domain of this test's own, with samples."""
    crds = tmp_path / "config/crd/bases"

    def install(declared):
        scaffold(tmp_path, {**declared, "domain": f"t{uuid.uuid4().hex[:8]}.example.com"})
        for created in kubectl("create", "-f", crds, "--output=name").split():
            wait_until_served(client, created.partition("/")[2])
        return sorted(tmp_path.glob("config/samples/*_*.yaml"))

    yield install
    kubectl("delete", "--ignore-not-found", "--wait=false", "-f", crds, check=False)


@pytest.mark.parametrize("language", ["go", "python"])
def test_the_api_server_accepts_drawn_crds_and_their_samples(install_crds, kubectl, namespace, language):
    samples = install_crds(declaration(many_apis(20), language))
    accepted = kubectl("create", "--dry-run=server", "-n", namespace, *(f"--filename={path}" for path in samples))
    assert len(accepted.splitlines()) == 20


def test_the_api_server_enforces_what_was_declared(install_crds, kubectl, kubeconfig, namespace):
    (sample,) = [path for path in install_crds(awkward()) if "httpproxy" in path.name]
    kubectl("create", "-n", namespace, "-f", sample)
    kubectl("patch", "-n", namespace, "-f", sample, "--type=merge", "-p", "spec: {namespace: a, status: {zone: a}}")
    refusals = {
        "spec: {namespace: b}": "namespace is immutable",
        "spec: {namespace: null}": "it cannot be removed",
        "spec: {status: null}": "zone is immutable",
        "spec: {min: 4, range: 3}": 'min must not pass "range"',
        "spec: {list: [a, a]}": "Duplicate value",
        "spec: {range: 100}": "less than 100",
    }
    for patch, reason in refusals.items():
        argv = [program("kubectl"), "--kubeconfig", kubeconfig, "patch", "-n", namespace, "-f", sample, "--type=merge"]
        assert reason in subprocess.run([*argv, "-p", patch], capture_output=True, text=True, check=False).stderr


def test_the_api_server_refuses_what_a_stateful_operator_could_not_read_or_follow(install_crds, kubeconfig, namespace):
    (sample,) = [path for path in install_crds(stateful()) if path.name == "db_v1_store.yaml"]

    def complaint(*arguments):
        argv = [program("kubectl"), "--kubeconfig", kubeconfig, "-n", namespace, "-f", sample, *arguments]
        return subprocess.run(argv, capture_output=True, text=True, check=False).stderr

    assert complaint("create") == complaint("patch", "--type=merge", "-p", "spec: {disk: 1024Mi}") == ""
    refusals = {
        "spec: {disk: 2Gi}": "disk is immutable",
        "spec: {class: fast}": "class is immutable",
        "spec: {timeout: 1d}": "spec.timeout",
        "spec: {surge: 4294967296}": "must fit in 32 bits",
    }
    for patch, reason in refusals.items():
        assert reason in complaint("patch", "--type=merge", "-p", patch)


RULES = [
    "self.text in ['a = b', \"it's\", 'example'] // and a (comment",
    r"self.text.matches(r'^\w+$') || self.text == '''a ' b''' || bytes(self.text) == b'x'",
    "self.?nested.?max__dash__size.orValue(1) >= -1 && self.__namespace__.size() > 0",
    "self.tags.all(key, key in self.tags && self.tags[key] != '')\n  && (!has(self.tags.a) || self.tags.a != 'b')",
    "size(self.text) > 1e0 ? !(self.text in {'a': 1,}) : quantity('1Gi').isInteger()",
]


def test_the_api_server_accepts_the_rules_that_the_scaffold_does_and_the_sample(install_crds, kubectl, namespace):
    text = {"type": "string", "maxLength": 20}
    spec = {
        "text": text,
        "namespace": text,
        "tags": {"type": "object", "additionalProperties": text, "maxProperties": 5},
        "nested": {"type": "object", "properties": {"max-size": {"type": "integer"}}},
    }
    api = {"group": "cel", "version": "v1", "kind": "Ruled", "spec": spec, "rules": [{"rule": one} for one in RULES]}
    (sample,) = install_crds(declaration([api]))
    assert "created" in kubectl("create", "--dry-run=server", "-n", namespace, "-f", sample)


@pytest.mark.parametrize("webhooks", [[], ["validation"], ["defaulting", "validation"]], ids=len)
def test_the_kustomize_config_builds_with_its_references_in_step(kubectl, tmp_path, webhooks):
    declared = memcached()
    declared["apis"][0]["webhooks"] = webhooks
    del declared["apis"][0]["spec"]["memoryMB"]["webhook_only"]
    scaffold(tmp_path, declared)
    objects = {obj["kind"]: obj for obj in yaml.safe_load_all(kubectl("kustomize", tmp_path / "config/default"))}
    account = objects["Deployment"]["spec"]["template"]["spec"]["serviceAccountName"]
    subject = {"kind": "ServiceAccount", "name": account, "namespace": objects["Namespace"]["metadata"]["name"]}
    assert objects["ClusterRoleBinding"]["subjects"] == objects["RoleBinding"]["subjects"] == [subject]
    assert ("Certificate" in objects) == bool(webhooks)
    if webhooks:
        certificate, hooks = objects["Certificate"], objects["ValidatingWebhookConfiguration"]
        assert certificate["spec"]["issuerRef"]["name"] == objects["Issuer"]["metadata"]["name"]
        service = hooks["webhooks"][0]["clientConfig"]["service"]
        assert certificate["spec"]["dnsNames"] == ["{name}.{namespace}.svc".format(**service)]
        source = hooks["metadata"]["annotations"]["cert-manager.io/inject-ca-from"]
        assert source == "{namespace}/{name}".format(**certificate["metadata"])


@pytest.mark.parametrize("helm", ["helm_path", "helm4_path"])
def test_one_value_switches_the_chart_to_cert_manager(request, helm, tmp_path):
    scaffold(tmp_path, awkward())

    def render(*flags):
        argv = [request.getfixturevalue(helm), "template", "demo", tmp_path / "charts/awkward", *flags]
        objects = yaml.safe_load_all(subprocess.run(argv, capture_output=True, text=True, check=True).stdout)
        return {obj["kind"]: obj for obj in objects if obj}

    own = render()
    assert "Certificate" not in own
    assert (
        own["MutatingWebhookConfiguration"]["webhooks"][0]["clientConfig"]["caBundle"]
        == own["Secret"]["data"]["ca.crt"]
    )
    issued = render("--set=certManager.enabled=true")
    assert "Secret" not in issued
    mounted = issued["Deployment"]["spec"]["template"]["spec"]["volumes"][0]["secret"]["secretName"]
    assert mounted == issued["Certificate"]["spec"]["secretName"]
