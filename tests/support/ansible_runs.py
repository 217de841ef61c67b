"""Running real Ansible against this checkout."""

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
# What Ansible printed or returned during the current test; finding_codes.py reads and empties it.
outputs = []


def ansible_environment(env=None):
    """A value of None removes a variable."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("KUBECONFIG", "K8S_AUTH_"))}
    ours = {
        "ANSIBLE_COLLECTIONS_PATH": str(ROOT / ".build/collections"),
        "ANSIBLE_NOCOLOR": "1",
        "ANSIBLE_LOCALHOST_WARNING": "false",
        "ANSIBLE_INVENTORY_UNPARSED_WARNING": "false",
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
    }
    return {name: str(value) for name, value in {**inherited, **ours, **(env or {})}.items() if value is not None}


def playbook_command(playbook, *argv, variables=None, cwd):
    """`playbook` is a name, a path, or a list of plays."""
    if isinstance(playbook, list):
        path = Path(cwd) / f"playbook-{uuid.uuid4().hex[:6]}.yml"
        path.write_text(json.dumps(playbook, default=str))
        playbook = path
    extra = ["-e", json.dumps(variables, default=str)] if variables else []
    return [str(BIN / "ansible-playbook"), str(playbook), *extra, *map(str, argv)]


def run_playbook(playbook, *argv, variables=None, env=None, cwd, timeout=600, **options):
    """Standard error is merged into `stdout`, in the order in which a user sees both."""
    done = subprocess.run(
        playbook_command(playbook, *argv, variables=variables, cwd=cwd),
        env=ansible_environment(env),
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
        check=False,
        **options,
    )
    outputs.append(done.stdout)
    return done


def run_module(module, args, *argv, cwd, env=None):
    """The task's result, also when it failed."""
    saved = Path(cwd) / f"result-{uuid.uuid4().hex[:6]}.json"
    save = {"content": "{{ result | to_json }}", "dest": str(saved), "mode": "0600"}
    tasks = [
        {f"seatrial.k8s.{module}": args, "register": "result", "ignore_errors": True},
        {"ansible.builtin.copy": save, "check_mode": False, "diff": False},
    ]
    done = run_playbook([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}], *argv, cwd=cwd, env=env)
    assert saved.exists(), done.stdout
    result = json.loads(saved.read_text())
    outputs.append(saved.read_text())
    saved.unlink()
    return result
