"""Vaulted values reach the cluster, and nothing else."""

import base64
import contextlib
import json
import textwrap
import threading
import uuid

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import CONFIG_MAPS
from support.hosts import processes

PASSWORD = "open sesame"
PLACES = ("whole_file", "string_in_file", "variable")


def encrypted(text):
    return VaultLib().encrypt(text, VaultSecret(PASSWORD.encode())).decode()


def vault_string(text):
    return "!vault |\n" + textwrap.indent(encrypted(text), "    ")


def write_secrets(repo):
    """A new marker in each place that Vault offers."""
    markers = {place: f"marker-{uuid.uuid4().hex}" for place in PLACES}
    (repo / "values/whole.yaml").write_text(encrypted(f"private: {{whole_file: {markers['whole_file']}}}"))
    (repo / "values/part.yaml").write_text(f"private:\n  string_in_file: {vault_string(markers['string_in_file'])}")
    (repo / "secrets.yaml").write_text(f"token: {vault_string(markers['variable'])}")
    return markers


@contextlib.contextmanager
def command_lines():
    """Those of the machine's processes, sampled for as long as the block lasts."""
    seen, stop = set(), threading.Event()

    def sample():
        while not stop.wait(0.05):
            seen.update(command for _, command in processes().values())

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield seen
    finally:
        stop.set()
        sampler.join()


@pytest.fixture(params=["local", pytest.param("bastion", marks=pytest.mark.slow)])
def place(request, inventory, kubeconfig, tmp_path, helm_path):
    """The inventory's option. Its Helm notes every command line, in a file that the test searches with the others."""
    if request.param == "local":
        helm, log, real = tmp_path / "helm", tmp_path / "helm-calls", helm_path
        host = {"ansible_connection": "local", "ansible_python_interpreter": "{{ ansible_playbook_python }}"}
        host.update(cluster_setup_provider="existing", cluster_setup_kubeconfig=kubeconfig)
        host["chart_install_binary_path"] = str(helm)
    else:
        bastion = request.getfixturevalue("bastion")
        helm, log, real = bastion.path("opt/helm"), "/tmp/helm-calls", "/opt/bin/helm"
        host = {**bastion.variables, "chart_install_binary_path": "/opt/helm"}
    helm.write_text(f'#!/bin/sh\necho "$@" >> {log}\nexec {real} "$@"\n')
    helm.chmod(0o755)
    return inventory({"gate": host})


@pytest.mark.slow
def test_no_marker_is_left_anywhere(place, repo, shop, run_playbook, client, namespace, tmp_path):
    (repo / "password").write_text(PASSWORD)
    (tmp_path / "tmp").mkdir()
    env = {"TMPDIR": tmp_path / "tmp", "ANSIBLE_HOME": tmp_path / "ansible", "ANSIBLE_LOG_PATH": tmp_path / "log"}
    env.update(ANSIBLE_REMOTE_TMP=tmp_path / "tmp" if "local" in (repo / "inventory.json").read_text() else None)
    variables = {
        **shop,
        "chart_install_values_files": ["values/whole.yaml", "values/part.yaml"],
        "chart_install_release_values": {"private": {"variable": "{{ token }}"}},
        "chart_install_fail": False,
    }
    diagnose = {
        "kubeconfig": "{{ cluster_setup_kubeconfig }}",
        "namespaces": [namespace],
        "save_snapshot": "snapshot.json",
    }
    tasks = [
        {"seatrial.k8s.k8s_diagnose": diagnose},
        {"seatrial.k8s.trial_report": {"results": ["{{ chart_install_result }}"]}},
    ]
    roles = ["seatrial.k8s.cluster_setup", "seatrial.k8s.chart_install"]
    play = {"hosts": "all", "gather_facts": False, "vars_files": ["secrets.yaml"], "roles": roles, "tasks": tasks}

    def run(*options, **more):
        options = (place, "-vvv", "--diff", "--vault-password-file=password", *options)
        done = run_playbook([{**play, "vars": {**variables, **more}}], *options, cwd=repo, env=env)
        assert done.returncode == 0, done.stdout[-4000:]
        return done.stdout

    with command_lines() as seen:
        old = write_secrets(repo)
        output = run()
        assert json.loads(client.get(CONFIG_MAPS, "page", namespace)["data"]["private"]) == old
        new = write_secrets(repo)
        output += run("--check")
        # A failed upgrade, whose pod prints the markers before it dies.
        crashing = {"private": {"variable": "{{ token }}"}, "script": "cat /var/www/private; exit 3"}
        output += run(chart_install_release_values=crashing)

    assert json.loads((repo / "reports/report.json").read_text())["verdict"] == "failed"
    files = {str(path): path.read_text(errors="replace") for path in tmp_path.rglob("*") if path.is_file()}
    assert all(any(name.endswith(wanted) for name in files) for wanted in ("/helm-calls", "/snapshot.json"))
    texts = {"output": output, "command lines": "\n".join(seen), **files}
    markers = {f"{age} {name}": value for age, some in (("old", old), ("new", new)) for name, value in some.items()}
    leaks = [
        (name, where)
        for name, marker in markers.items()
        for where, text in texts.items()
        if marker in text or base64.b64encode(marker.encode()).decode() in text
    ]
    assert not leaks
