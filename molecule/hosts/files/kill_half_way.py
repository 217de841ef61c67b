# SPDX-License-Identifier: GPL-3.0-or-later
"""kill_half_way.py SET COMMAND...: kills the command, and its kubeadm, once that has written the control plane's pods.

Exits with 0 only if that is how the command ended.
"""

import contextlib
import os
import signal
import subprocess
import sys

from support.hosts import processes, wait_until
from support.machines import Machines


def family(pid, known):
    """Ansible's workers leave its process group."""
    return [pid, *(one for child, (parent, _) in known.items() if parent == pid for one in family(child, known))]


def is_half_way():
    return machines.shell("node1", "test -e /etc/kubernetes/manifests/kube-scheduler.yaml").returncode == 0


machines, build = Machines(sys.argv[1]), subprocess.Popen(sys.argv[2:])
wait_until(lambda: build.poll() is not None or is_half_way(), timeout=900)
if build.poll() is not None:
    sys.exit("The build ended before it could be killed.")
for member in family(build.pid, processes()):
    with contextlib.suppress(ProcessLookupError):
        os.kill(member, signal.SIGKILL)
machines.shell("node1", "kill -KILL $(pidof kubeadm)")  # unless the end of its SSH session has done that
