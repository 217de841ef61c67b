"""A different secret is planted in every input and every quoted source. None may show in output, reports or files."""

import base64
import json
import random
import socket
import string
import textwrap
from pathlib import Path

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret

from ansible_collections.seatrial.k8s.plugins.module_utils._base.objects import secret_text
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import SECRETS
from support.charts import deployment, hook, service, thing, write_chart

VAULT_PASSWORD = "open sesame"
GENERATED = "apiVersion: v1\nkind: Secret\nmetadata: {name: generated}\nstringData:\n  GENERATED: {{ randAlpha 20 }}\n"
VALUES = "{{ .Values.whole }} {{ .Values.part }} {{ .Values.variable }} {{ .Values.password }} {{ .Values.apiToken }}"
# Prints each secret that the pod holds, also inside longer text and in base64, and two that are in no Secret.
PRINT_ALL = (
    'for s in $GENERATED $EXISTING $(cat /projected/key) $FROM_VALUES; do echo "error: login refused with $s x${s}x"; '
    'echo "user:$s" | base64; done; echo "Authorization: Bearer $(cat /forms/bearer)"; '
    'echo "postgres://app:$(cat /forms/login)@db/app"'
)
HOLDS_SECRETS = {
    "container": {
        "envFrom": [{"secretRef": {"name": "generated"}}, {"secretRef": {"name": "existing"}}],
        "env": [{"name": "FROM_VALUES", "value": VALUES}],
        "volumeMounts": [{"name": "projected", "mountPath": "/projected"}, {"name": "forms", "mountPath": "/forms"}],
    },
    "volumes": [
        {"name": "projected", "projected": {"sources": [{"secret": {"name": "projected"}}]}},
        {"name": "forms", "configMap": {"name": "forms"}},
    ],
}


class Planted(dict):
    """Makes a secret for each name that is asked for. Most have only letters, which are the hardest to recognise."""

    def __missing__(self, name):
        letters = string.ascii_lowercase if name in ("whole", "projected") else string.ascii_letters
        self[name] = "".join(random.Random(name).choices(letters, k=14 if name == "whole" else 20))
        return self[name]

    def found_in(self, texts):
        def forms(value):
            encoded = (base64.b64encode(f"{start}{value}".encode()).decode()[8:-4] for start in ("", "user:"))
            return value[:10], value[-10:], *encoded

        wanted = [(name, form) for name, value in self.items() for form in forms(value)]
        places = {
            (name, where): text.partition(form)[0]
            for name, form in wanted
            for where, text in texts.items()
            if form in text
        }
        return [f"{name} is in {where}, after {before[-150:]!r}" for (name, where), before in places.items()]


def encrypted(text):
    return VaultLib().encrypt(text, VaultSecret(VAULT_PASSWORD.encode())).decode()


def vault_string(text):
    return "!vault |\n" + textwrap.indent(encrypted(text), "    ")


@pytest.fixture
def planted(client, namespace, kubeconfig):
    secrets = Planted()
    secrets["client key"] = yaml.safe_load(Path(kubeconfig).read_text())["users"][0]["user"]["client-key-data"][60:160]
    secrets["client key, decoded"] = base64.b64decode(secrets["client key"]).decode().splitlines()[0]
    for obj in (
        thing("Secret", "existing", stringData={"EXISTING": secrets["existing"]}),
        thing("Secret", "projected", stringData={"key": secrets["projected"]}),
        thing("ConfigMap", "forms", data={"bearer": secrets["bearer"], "login": secrets["URL password"]}),
    ):
        client.create({**obj, "metadata": {**obj["metadata"], "namespace": namespace}})
    return secrets


@pytest.fixture
def inputs(tmp_path, planted):
    """The only folder that may hold secrets."""
    folder = tmp_path / "inputs"
    folder.mkdir()
    (folder / "password").write_text(VAULT_PASSWORD)
    (folder / "whole.yaml").write_text(encrypted(f"whole: {planted['whole']}"))
    (folder / "part.yaml").write_text(f"part: {vault_string(planted['part'])}\npassword: {planted['plain password']}")
    variables = ("variable", "set value", "chart password", "api key")
    (folder / "vars.yaml").write_text("".join(f"{n.replace(' ', '_')}: {vault_string(planted[n])}" for n in variables))
    return folder


@pytest.fixture
def values(inputs):
    return {
        "values_files": [str(inputs / "whole.yaml"), str(inputs / "part.yaml")],
        "release_values": {"variable": "{{ variable }}"},
        "set_values": [{"value": "apiToken={{ set_value }}"}],
    }


@pytest.fixture
def search(run_playbook, planted, inputs, tmp_path, client, namespace):
    """Runs a playbook at -vvv, fails if a secret is anywhere outside the inputs, and returns the output."""

    def run(playbook, **variables):
        (tmp_path / "tmp").mkdir(exist_ok=True)
        env = dict.fromkeys(("TMPDIR", "ANSIBLE_HOME", "ANSIBLE_REMOTE_TMP"), tmp_path / "tmp")
        env.update(ANSIBLE_LOG_PATH=tmp_path / "log", GITHUB_ACTIONS="true", GITHUB_STEP_SUMMARY=tmp_path / "summary")
        options = ("-vvv", "--diff", f"--vault-password-file={inputs}/password", f"-e@{inputs}/vars.yaml")
        output = run_playbook(playbook, *options, variables=variables, env=env).stdout
        if generated := client.get(SECRETS, "generated", namespace):
            planted["generated"] = secret_text(generated, "GENERATED")
        files = (path for path in tmp_path.rglob("*") if path.is_file() and inputs not in path.parents)
        texts = {"output": output, **{str(path): path.read_text(errors="replace") for path in files}}
        if leaks := planted.found_in(texts):
            pytest.fail("\n".join(leaks), pytrace=False)
        return output

    return run


def play(*tasks):
    return [{"hosts": "localhost", "gather_facts": False, "ignore_errors": True, "tasks": list(tasks)}]


def test_a_trial_with_its_hooks_tests_scenarios_and_reports(search, values, inputs, kubeconfig, namespace, tmp_path):
    serve = f"({PRINT_ALL}) | tee /tmp/index.html; exec httpd -f -p 8080 -h /tmp"
    chart = write_chart(
        inputs / "chart",
        GENERATED,
        service(),
        deployment(script=serve, **HOLDS_SECRETS),
        hook("post-install", "migrate", PRINT_ALL, **HOLDS_SECRETS),
        hook("test", "smoke", PRINT_ALL, **HOLDS_SECRETS),
        files={"templates/NOTES.txt": f"Log in with {VALUES}"},
    )
    steps = (
        {"exec": {"target": "deploy/web", "command": PRINT_ALL, "stdout": "absent"}},
        {"http": {"target": "svc/web", "port": 8080, "contains": "absent"}},
        {"logs": {"target": "deploy/web", "excludes": "refused", "since": "all"}},
        {"expect": {"target": "secret/existing", "match": {"data": {"EXISTING": "other"}}}},
        {"expect": {"target": "deploy/web", "match": {"spec": {"template": {"spec": {"containers": []}}}}}},
    )
    scenarios = [{"name": f"s{n}", "namespace": namespace, "timeout": 1, "steps": [s]} for n, s in enumerate(steps)]
    (inputs / "scenarios.yaml").write_text(yaml.safe_dump_all(scenarios))
    search(
        "seatrial.k8s.trial",
        cluster_setup_provider="existing",
        cluster_setup_kubeconfig=kubeconfig,
        trial_chart=chart,
        trial_scenarios=[inputs / "scenarios.yaml"],
        trial_values_files=values["values_files"],
        trial_keep=True,
        chart_install_release_values=values["release_values"],
        chart_install_set_values=values["set_values"],
        chart_install_release_namespace=namespace,
        chart_install_show_values=True,
    )
    report = json.loads((tmp_path / "reports/report.json").read_text())
    assert [scenario["status"] for scenario in report["scenarios"]] == ["failed"] * len(steps)
    assert "login refused with [redacted]" in json.dumps(report["stages"])


def test_a_crash_and_its_diagnosis_with_and_without_the_right_to_read_secrets(
    search, values, inputs, kubeconfig, namespace, tmp_path
):
    probe = {"readinessProbe": {"exec": {"command": ["sh", "-c", f"{PRINT_ALL}; exit 1"]}, "periodSeconds": 1}}
    crash = f"({PRINT_ALL}) | tee /dev/termination-log; sleep 2; exit 1"
    pod = {**HOLDS_SECRETS, "container": {**HOLDS_SECRETS["container"], **probe}}
    rbac = "rbac.authorization.k8s.io"
    resources = ["pods", "pods/log", "events", "deployments", "replicasets"]
    chart = write_chart(
        inputs / "chart",
        GENERATED,
        deployment(script=crash, **pod),
        thing(
            "Role", "look", f"{rbac}/v1", rules=[{"apiGroups": ["*"], "resources": resources, "verbs": ["get", "list"]}]
        ),
        thing(
            "RoleBinding",
            "look",
            f"{rbac}/v1",
            roleRef={"apiGroup": rbac, "kind": "Role", "name": "look"},
            subjects=[{"kind": "User", "name": "viewer"}],
        ),
    )
    install = {"chart_ref": chart, "release_namespace": namespace, "stages": ["install"], "keep": True, **values}
    diagnose = {"kubeconfig": kubeconfig, "namespaces": [namespace]}
    # The plain password is in the pod's spec, and only Helm's record, which the viewer may not read, says what it is.
    viewer = {
        "impersonate_user": "viewer",
        "redact": [f"{{{{ lookup('file', '{inputs}/part.yaml').split() | last }}}}"],
    }
    search(
        play(
            {"seatrial.k8s.helm_verify": {**install, "kubeconfig": kubeconfig}, "register": "installed"},
            {"seatrial.k8s.trial_report": {"results": ["{{ installed }}"]}},
            {"seatrial.k8s.k8s_diagnose": {**diagnose, "save_snapshot": "admin.json"}},
            {"seatrial.k8s.k8s_diagnose": {**diagnose, "save_snapshot": "viewer.json", **viewer}},
        ),
    )
    for name in ("reports/report.json", "admin.json", "viewer.json"):
        assert "login refused with [redacted]" in (tmp_path / name).read_text()


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused.getsockname()[1]


def test_errors_that_repeat_their_input(search, values, planted, inputs, kubeconfig, namespace, closed_port):
    schema = {"properties": {key: {"pattern": "^x$"} for key in ("whole", "part", "variable", "password", "apiToken")}}
    refused = thing("Service", "db", spec={"type": "ExternalName", "externalName": f"app:{VALUES}@db"})
    charts = {
        "fails": write_chart(inputs / "fails", '{{ fail (printf "cannot use %q" (toJson .Values)) }}'),
        "malformed": write_chart(inputs / "malformed", "{{ .Values.whole }}: 1\n{{ .Values.part }}"),
        "schema": write_chart(inputs / "schema", files={"values.schema.json": json.dumps(schema)}),
        "refused": write_chart(inputs / "refused", refused),
    }
    (inputs / "broken.yaml").write_text(encrypted(f'a: "{planted["broken file"]}\nb: *{planted["broken file"]}: ['))
    (inputs / "tagged.yaml").write_text(encrypted(f"password: *{planted['unquoted']}"))
    common = {"kubeconfig": kubeconfig, "release_namespace": namespace, "stages": ["lint", "render", "preflight"]}

    tasks = [
        *({**values, "chart_ref": chart} for chart in charts.values()),
        {**values, "chart_ref": charts["refused"], "stages": ["install", "uninstall"]},
        *({"chart_ref": charts["fails"], "values_files": [inputs / name]} for name in ("broken.yaml", "tagged.yaml")),
        {"chart_ref": charts["fails"], "set_values": [{"value": "a={{ set_value }},{{ set_value }}"}]},
        {"chart_ref": charts["fails"], "timeout": "{{ variable }}"},
        {"chart_ref": "web", "chart_repo_url": f"http://me:{{{{ chart_password }}}}@127.0.0.1:{closed_port}/charts"},
        {"chart_ref": charts["fails"], "api_key": "{{ api_key }}"},
    ]
    output = search(play(*({"seatrial.k8s.helm_verify": {**common, **task}} for task in tasks)))
    for said in ("cannot use", "^x$", "Invalid value", "broken.yaml", "cannot be fetched", "credentials"):
        assert said in output
