"""Real Ansible runs helm_verify with a stand-in for Helm, so that no cluster is needed."""

import contextlib
import os
import signal
import subprocess
import sys
import textwrap

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret

from support.ansible_runs import ansible_environment, playbook_command
from support.charts import MESSAGE, write_chart
from support.hosts import wait_until

MARKER = "Marker-0451-of-the-vault"
VAULT = "--vault-password-file=password"
PLUGINS = "ansible_collections.seatrial.k8s.plugins"


def encrypted(text):
    return VaultLib().encrypt(text, VaultSecret(b"open")).decode()


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


@pytest.fixture
def lint(tmp_path, helm_path):
    """A play whose `helm lint` runs `instead`."""
    write_chart(tmp_path / "chart", MESSAGE)
    (tmp_path / "password").write_text("open")

    def play(instead, host="localhost", keywords=(), **options):
        helm = script(tmp_path / "helm", f'if [ "$1" = lint ]; then {instead}; fi\nexec {helm_path} "$@"')
        task = {"seatrial.k8s.helm_verify": {"chart_ref": "chart", "stages": ["lint"], "binary_path": helm, **options}}
        return [{"hosts": host, "gather_facts": False, "tasks": [task], **dict(keywords)}]

    return play


@pytest.fixture
def patched(tmp_path):
    """The environment in which every Python process first runs `code`."""

    def environment(code):
        (tmp_path / "site").mkdir()
        (tmp_path / "site/sitecustomize.py").write_text(textwrap.dedent(code))
        return {"PYTHONPATH": tmp_path / "site"}

    return environment


def connection(kind, folder):
    """The options of ansible-playbook, and the host."""
    python = ["-e", f"ansible_python_interpreter={sys.executable}"]
    if kind == "ssh":
        ssh = script(folder / "ssh", 'for last; do :; done\nexec sh -c "$last"')
        options = f"ansible_ssh_executable={ssh} ansible_ssh_transfer_method=piped"
        return ["-i", "far,", "-e", options, *python], "far"
    if kind == "local":
        return [], "localhost"
    no_input = "</dev/null" if kind == "become without input" else ""
    sudo = script(folder / "sudo", f'while [ "$1" != -u ]; do shift; done\nshift 2\nexec "$@" {no_input}')
    return ["--become", "-e", f"ansible_become_exe={sudo}"], "localhost"


@pytest.mark.parametrize("kind", ["local", "ssh", "become", "become without input"])
def test_while_a_module_runs_no_decrypted_value_is_on_disk(lint, run_playbook, tmp_path, kind):
    """So neither Ctrl-C nor a kill can leave one. in_place encodes its arguments, so its file is looked for too."""
    (tmp_path / "values.yaml").write_text(encrypted(f"password: {MARKER}"))
    (temporary := tmp_path / "tmp").mkdir()
    search = f"{{ grep -rl {MARKER} {temporary}; find {temporary} -name 'AnsiballZ*'; }} > {tmp_path}/found"
    argv, host = connection(kind, tmp_path)
    env = dict.fromkeys(("TMPDIR", "ANSIBLE_REMOTE_TMP", "ANSIBLE_LOCAL_TEMP"), temporary)
    env["ANSIBLE_BECOME_ALLOW_SAME_USER"] = "true"
    done = run_playbook(lint(search, host, values_files=["values.yaml"]), VAULT, *argv, env=env)
    assert done.returncode == 0, done.stdout
    assert (tmp_path / "found").read_text() == ""


def test_a_killed_module_leaves_no_chart_on_its_host(lint, run_playbook, patched, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    argv, host = connection("ssh", tmp_path)
    controller_is_dead = """
        from ansible.plugins.action import ActionBase
        ActionBase._remove_tmp_path = lambda *args, **options: None
    """
    play = lint(f"find {temporary} -name Chart.yaml > {tmp_path}/found; kill -9 $PPID", host)
    done = run_playbook(play, *argv, env={"ANSIBLE_REMOTE_TMP": temporary, **patched(controller_is_dead)})
    assert done.returncode != 0 and (tmp_path / "found").read_text(), done.stdout
    wait_until(lambda: not list(temporary.glob("ansible-tmp-*")), 60)


def test_a_module_stops_and_removes_its_files_when_its_connection_is_lost(lint, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    argv, host = connection("ssh", tmp_path)
    # As with a real SSH server, the command gets no signal: only its output is closed.
    script(
        tmp_path / "ssh", f"for last; do :; done\nsetsid sh -c \"$last\" | sh -c 'echo $$ > {tmp_path}/link; exec cat'"
    )
    play = lint(f"echo $$ > {tmp_path}/helm.pid; exec sleep 100", host)
    env = ansible_environment({"ANSIBLE_REMOTE_TMP": temporary})
    command = playbook_command(play, *argv, cwd=tmp_path)
    with subprocess.Popen(command, cwd=tmp_path, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as run:
        wait_until(lambda: (tmp_path / "helm.pid").exists() or run.poll() is not None, 200)
        assert list(temporary.rglob("Chart.yaml"))
        os.kill(int((tmp_path / "link").read_text()), signal.SIGKILL)
        run.communicate(timeout=90)
    assert not list(temporary.rglob("Chart.yaml"))
    with contextlib.suppress(ProcessLookupError):
        os.kill(int((tmp_path / "helm.pid").read_text()), signal.SIGKILL)
        pytest.fail("Helm was still running")


@pytest.mark.parametrize("form", ["secret: {}", '{{"secret": "{}"}}'], ids=["YAML", "JSON"])
def test_a_variable_from_a_vaulted_file_is_masked(lint, run_playbook, tmp_path, form):
    (tmp_path / "group_vars").mkdir()
    (tmp_path / "group_vars/all.yml").write_text(encrypted(form.format(MARKER)))
    play = lint(f"echo '[ERROR] templates/: saw {MARKER}'; exit 1", release_values={"plain": "x{{ secret }}"})
    done = run_playbook(play, VAULT, "-vvv")
    assert "templates/: saw " in done.stdout and MARKER not in done.stdout, done.stdout


@pytest.mark.parametrize("result_format", ["json", "yaml"])
def test_a_programs_text_is_no_command_in_the_default_callback(lint, run_playbook, result_format):
    play = lint("echo '[ERROR] templates/: ##[error]one ::error::two'; exit 1")
    done = run_playbook(play, "-vvv", env={"ANSIBLE_CALLBACK_RESULT_FORMAT": result_format})
    assert "[error]one" in done.stdout and "##[error]" not in done.stdout and "::error::" not in done.stdout


def test_an_unexpected_exception_is_masked(lint, run_playbook, patched):
    env = patched(f"""
        import subprocess, sys
        start = subprocess.Popen.__init__
        def crash(self, command, *args, **options):
            if isinstance(command, list) and "lint" in command:
                raise KeyError({MARKER!r})
            start(self, command, *args, **options)
        subprocess.Popen.__init__ = crash
    """)
    done = run_playbook(lint("true", redact=[MARKER]), "-vvv", env=env)
    assert done.returncode == 2 and "KeyError" in done.stdout and MARKER not in done.stdout, done.stdout


def test_a_local_task_runs_in_place_and_its_warnings_arrive(lint, run_playbook):
    play = lint("true", kubeconfig={"kind": "Config"})
    done = run_playbook(play, "-vvv", env={"K8S_AUTH_HOST": "https://unused.invalid"})
    assert done.returncode == 0 and "K8S_AUTH_HOST and its credentials are not used" in done.stdout, done.stdout
    assert "modules/in_place.py" in done.stdout and "modules/helm_verify.py" not in done.stdout


def test_in_place_falls_back_on_a_packed_module(lint, run_playbook, patched):
    env = patched(f"""
        import importlib
        load = importlib.import_module
        def refuse(name, package=None):
            if name.startswith("{PLUGINS}.modules."):
                raise PermissionError(name)
            return load(name, package)
        importlib.import_module = refuse
    """)
    done = run_playbook(lint("true", keywords={"environment": {"PYTHONPATH": str(env["PYTHONPATH"])}}), "-vvv")
    assert done.returncode == 0, done.stdout
    assert "modules/in_place.py" in done.stdout and "modules/helm_verify.py" in done.stdout


@pytest.mark.parametrize(
    "change",
    [
        "del AnsibleModule._log_invocation",
        "start = AnsibleModule.__init__\n"
        "def init(self, **options):\n"
        "    self._log_invocation = lambda: self.log(str(self.params))\n"
        "    start(self, **options)\n"
        "AnsibleModule.__init__ = init",
    ],
    ids=["removed", "no longer called"],
)
def test_nothing_runs_without_the_hook_against_syslog(lint, run_playbook, patched, tmp_path, change):
    spy = f"AnsibleModule.log = lambda *_, **__: open('{tmp_path}/logged', 'w')"
    env = patched(f"from ansible.module_utils.basic import AnsibleModule\n{spy}\n{change}")
    done = run_playbook(lint(f"touch {tmp_path}/ran", keywords={"environment": {"PYTHONPATH": str(env["PYTHONPATH"])}}))
    assert done.returncode == 2 and "out of the system log" in done.stdout, done.stdout
    assert not (tmp_path / "ran").exists() and not (tmp_path / "logged").exists()


def test_nothing_runs_if_vaulted_text_loses_its_mark(lint, run_playbook, patched, tmp_path):
    env = patched("""
        from ansible.parsing.dataloader import DataLoader
        load = DataLoader.load_from_file
        def unmarked(self, name, *args, **options):
            return {"name": "whole file"} if "probe" in str(name) else load(self, name, *args, **options)
        DataLoader.load_from_file = unmarked
    """)
    done = run_playbook(lint(f"touch {tmp_path}/ran"), VAULT, env=env)
    assert done.returncode == 2 and "cannot recognise vaulted values" in done.stdout, done.stdout
    assert not (tmp_path / "ran").exists()
