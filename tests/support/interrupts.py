"""Killing a playbook at a known moment."""

import contextlib
import os
import signal
import socket
import subprocess

from support.ansible_runs import ansible_environment, playbook_command


def kill_at_first_request(playbook, variables, cwd):
    """Runs it against an API server that never answers, and kills it when its module connects."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(120)
        host = f"https://127.0.0.1:{server.getsockname()[1]}"
        variables = {**variables, "cluster_setup_provider": "existing", "cluster_setup_host": host}
        command = playbook_command(playbook, variables=variables, cwd=cwd)
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        with subprocess.Popen(command, env=ansible_environment(), cwd=cwd, start_new_session=True, **quiet) as run:
            try:
                server.accept()[0].close()
            finally:
                for pid in (run.pid, *descendants(run.pid)):
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)


def descendants(pid):
    """Ansible's workers leave the process group."""
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True, check=False).stdout.split()
    return [found for child in map(int, children) for found in (child, *descendants(child))]
