"""chart_install through real Ansible: check mode, Vault, and a host that does not share the controller's files."""

import json
import shlex
import socket
import subprocess
import sys
import textwrap

import pytest

from support.ansible_runs import BIN
from support.charts import MESSAGE, hook, write_chart

SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData:\n  word: {{ .Values.word }}\n"
EVERY_VALUE = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: all}\ndata: {{ toJson .Values }}\n"


@pytest.fixture
def role(run_playbook, options):
    def run(*argv, host="localhost", env=None, **variables):
        named = {f"chart_install_{name}": value for name, value in {**options, **variables}.items()}
        play = {"hosts": host, "gather_facts": False, "vars": named, "roles": ["seatrial.k8s.chart_install"]}
        return run_playbook([play], *argv, env=env)

    return run


@pytest.fixture
def encrypt(tmp_path):
    (tmp_path / "password").write_text("open")

    def run(text):
        command = [BIN / "ansible-vault", "encrypt", "--vault-password-file", tmp_path / "password"]
        return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout

    return run


def test_check_mode_shows_an_upgrade_and_does_nothing(role, verify, chart, names, helm):
    write_chart(chart, MESSAGE, SECRET)
    verify("install", release_values={"word": "old"})
    write_chart(chart, MESSAGE, SECRET, hook("pre-upgrade", "migrate"), hook("test", "probe"))
    done = role("--check", "--diff", release_values={"word": "new", "message": "goodbye"})
    assert done.returncode == 0 and "changed=1" in done.stdout, done.stdout
    assert "-  text: hello" in done.stdout and "+  text: goodbye" in done.stdout
    assert "word: '[redacted] (changed)'" in done.stdout
    assert not names("pods") and len(json.loads(helm("history", "demo", "-o", "json"))) == 1


def test_check_mode_completes_without_a_cluster(role, chart, tmp_path):
    write_chart(chart, MESSAGE)
    done = role("--check", "--diff", kubeconfig=tmp_path / "not yet there")
    assert done.returncode == 0 and "changed=1" in done.stdout and "+  text: hello" in done.stdout, done.stdout


def test_absent_removes_the_release(role, verify, chart, names):
    write_chart(chart, MESSAGE)
    verify("install")
    done = role("--tags=chart_install", state="absent")
    assert done.returncode == 0 and "changed=1" in done.stdout, done.stdout
    assert not names("configmaps,secrets")


def test_a_missing_chart_fails_with_one_sentence(role):
    done = role(chart_ref="./nowhere")
    assert done.returncode and "The chart ./nowhere does not exist" in done.stdout and "Traceback" not in done.stdout


def test_vaulted_values_arrive_and_show_nowhere(role, verify, chart, tmp_path, encrypt, kubectl, place, helm_path):
    write_chart(chart, EVERY_VALUE)
    verify("install", release_values={"dropped": "MARKER-0-former"}, redact=["MARKER-0-former"])
    tagged = "!vault |\n"
    (tmp_path / "whole.yaml").write_text(encrypt("whole: MARKER-1-file"))
    (tmp_path / "inline.yaml").write_text(f"inline: {tagged}{textwrap.indent(encrypt('MARKER-2-string'), '  ')}")
    (tmp_path / "vars.yml").write_text(f"hidden: {tagged}{textwrap.indent(encrypt('MARKER-3-variable'), '  ')}")
    spy = tmp_path / "helm-spy"
    spy.write_text(f'#!/bin/sh\necho "$@" >> {shlex.quote(str(tmp_path))}/argv\nexec {shlex.quote(helm_path)} "$@"\n')
    spy.chmod(0o755)
    (tmp_path / "tmp").mkdir()
    done = role(
        *("-vvv", "--diff", "--vault-password-file=password", "-e", "@vars.yml"),
        env={"TMPDIR": tmp_path / "tmp", "ANSIBLE_REMOTE_TMP": tmp_path / "tmp"},
        binary_path=spy,
        values_files=["whole.yaml", "inline.yaml"],
        release_values={"variable": "{{ hidden }}"},
        set_values=[{"value": "set=x{{ hidden }}"}],
    )
    assert done.returncode == 0, done.stdout[-3000:]
    assert json.loads(kubectl("get", "cm/all", "-n", place, "-o", "jsonpath={.data}")) == {
        "whole": "MARKER-1-file",
        "inline": "MARKER-2-string",
        "variable": "MARKER-3-variable",
        "set": "xMARKER-3-variable",
    }
    assert "upgrade demo" in (tmp_path / "argv").read_text()
    assert "MARKER" not in done.stdout + (tmp_path / "argv").read_text()
    assert not [path for path in (tmp_path / "tmp").rglob("*") if path.is_file()]


@pytest.mark.slow
def test_a_chart_and_its_neighbours_are_carried_to_another_host(role, chart, tmp_path, kubectl, place):
    """The host is this machine, with an empty folder mounted over the controller's files."""
    work = tmp_path / "controller"
    write_chart(work / "lib/inner", MESSAGE, name="inner")
    inner = {"name": "inner", "version": "1.0.0", "repository": "file://../../lib/inner"}
    write_chart(work / "apps/my chart", dependencies=[inner])
    (work / "values.yaml").write_bytes(b"\xef\xbb\xbfinner:\r\n  message: from afar\r\n")
    hide = shlex.quote(f'mount -t tmpfs none {shlex.quote(str(work))} && exec sh -c "$0"')
    (tmp_path / "ssh").write_text(f'#!/bin/sh\nfor last; do :; done\nexec unshare -m sh -c {hide} "$last"\n')
    (tmp_path / "ssh").chmod(0o755)
    env = {"ANSIBLE_SSH_EXECUTABLE": tmp_path / "ssh", "ANSIBLE_SSH_TRANSFER_METHOD": "piped"}
    done = role(
        *("-i", "far,", "-e", f"ansible_python_interpreter={sys.executable}"),
        host="far",
        env=env,
        chart_ref="controller/apps/my chart",
        values_files=["controller/values.yaml"],
    )
    assert done.returncode == 0, done.stdout
    assert kubectl("get", "cm/message", "-n", place, "-o", "jsonpath={.data.text}") == "from afar"


def test_vaulted_text_stays_hidden_when_trimmed_set_from_a_file_or_beside_a_wrong_option(
    run_playbook, chart, tmp_path, encrypt, options
):
    write_chart(chart, EVERY_VALUE)
    ciphertext = textwrap.indent(encrypt("MARKER-1-trimmed\n"), "  ")
    (tmp_path / "vars.yml").write_text(f"hidden: !vault |\n{ciphertext}")
    (tmp_path / "key.pem").write_text(encrypt("MARKER-2-line\nMARKER-3-line: [\n"))
    values = {
        "release_values": {"trimmed": "{{ hidden | trim }}"},
        "set_values": [{"value": "key=key.pem", "value_type": "file"}],
    }
    tasks = [
        {"seatrial.k8s.helm_verify": {**options, **values, "stages": "install"}},
        {"seatrial.k8s.helm_verify": {**options, **values, "stage": "install"}},
    ]
    argv = ("-vvv", "--check", "--diff", "--vault-password-file=password", "-e", "@vars.yml")
    done = run_playbook([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}], *argv)
    assert "trimmed: '[redacted]'" in done.stdout and "Unsupported parameters" in done.stdout, done.stdout[-3000:]
    assert "MARKER" not in done.stdout


def test_auth_variables_do_not_lead_away_from_a_cluster_that_we_made(
    run_playbook, chart, client, kubeconfig, helm_path
):
    write_chart(chart, MESSAGE)
    variables = {
        "cluster_setup_result": {"kubeconfig": kubeconfig, "context": client.connection.context},
        "_cluster_setup_connection": "{{ lookup('seatrial.k8s.role_state', 'connection') }}",
        "chart_install_chart_ref": chart,
        "chart_install_binary_path": helm_path,
        "chart_install_stages": ["render", "preflight"],
    }
    play = {"hosts": "localhost", "gather_facts": False, "vars": variables, "roles": ["seatrial.k8s.chart_install"]}
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        elsewhere = {"HOST": f"https://127.0.0.1:{closed.getsockname()[1]}", "API_KEY": "other", "CONTEXT": "other"}
        env = {f"K8S_AUTH_{name}": value for name, value in elsewhere.items()}
        done = run_playbook([play], env=env)
    assert done.returncode == 0, done.stdout


def test_module_defaults_reach_the_role(run_playbook, chart, kubeconfig, helm_path, tmp_path):
    write_chart(chart, MESSAGE)
    defaults = {
        "group/seatrial.k8s.k8s": {"kubeconfig": "{{ named }}", "context": "{{ omit }}"},
        "seatrial.k8s.helm_verify": {"binary_path": helm_path},
    }
    variables = {"named": kubeconfig, "chart_install_chart_ref": chart, "chart_install_stages": ["preflight"]}
    play = {"hosts": "localhost", "gather_facts": False, "vars": variables, "roles": ["seatrial.k8s.chart_install"]}
    done = run_playbook([{**play, "module_defaults": defaults}], env={"KUBECONFIG": tmp_path / "absent"})
    assert done.returncode == 0, done.stdout
