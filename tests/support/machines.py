"""Machines for the hosts provider: Debian containers with systemd and sshd, on a network with no route out.

Only a process inside that network reaches them. From a shell, with tests/ on PYTHONPATH:

    python -m support.machines start|renew|stop SET      start prints where things are; renew gives fresh machines
    python -m support.machines enter SET COMMAND...      run a command in the set's network
    python -m support.machines shell SET MACHINE SCRIPT  run a script on one machine
"""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from ansible_collections.seatrial.k8s.plugins.module_utils._base.process import run
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.debian import debian_archives
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.engine import Engine
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.node_image.layers import SUITE
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.private_engine import PrivateEngine
from support.engine import network_of
from support.hosts import CACHE, remove_when_this_process_dies, wait_until
from support.images import busybox_image
from support.machine_image import BOOT, PACKAGES, PASSWORD, USER, system_archive
from support.machine_supplies import SETTINGS, programs_folders, repositories
from support.programs import program

NETWORK, GATEWAY, MIRROR = "172.30.0.0/24", "172.30.0.1", "172.30.0.2"
ADDRESSES = {"node1": "172.30.0.11", "node2": "172.30.0.12", "node3": "172.30.0.13"}
_SOURCES = "\n".join(f"deb [trusted=yes] http://{MIRROR}/{name} ./" for name in ("debian", "kubernetes"))
_IMAGE = "machine"


class Machines:
    """`with Machines(name) as machines:` starts them, and moves this thread into their network."""

    def __init__(self, name):
        self.folder = CACHE / "test-machines/sets" / name
        self.key = self.folder / "id_ed25519"
        self.inventory = self.inventory_of(len(ADDRESSES))
        self._private = PrivateEngine(self.folder)

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            stack.callback(self.stop)
            self.start(ends_with_this_process=True)
            stack.enter_context(self.network())
            self._exit = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._exit.close()

    def start(self, ends_with_this_process=False):
        self.stop()
        _fetch_what_the_network_lacks()
        if ends_with_this_process:
            remove_when_this_process_dies(self.folder, self._private.stop_commands)
        engine = self._private.start(SETTINGS, [], [str(repositories())])
        (self.folder / "engine.json").write_text(json.dumps([engine.program, engine.endpoint]))
        run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.key], doing="Making an SSH key")
        self._docker("import", system_archive(engine), _IMAGE)
        self._docker("network", "create", "--internal", f"--subnet={NETWORK}", f"--gateway={GATEWAY}", "site")
        with self.network():
            # Like a switch, the engine's bridge must pass frames with pods' addresses. The setting is this network's.
            Path("/proc/sys/net/bridge/bridge-nf-call-iptables").write_text("0")
        serve = ["python3", "-m", "http.server", "--directory=/srv", "80"]
        self._run_container("mirror", MIRROR, f"--volume={repositories()}:/srv:ro", _IMAGE, *serve)
        self._write_inventories()
        self.renew()

    def renew(self):
        """Replaces the machines with new ones."""
        self.engine.run("rm", "--force", "--volumes", *ADDRESSES)
        for name in ADDRESSES:
            self._boot(name)
        with self.network():
            for name, address in ADDRESSES.items():
                wait_until(lambda name=name, address=address: self._is_up(name, address))
        keys = {address: self.shell(name, "cat /etc/ssh/*.pub").stdout for name, address in ADDRESSES.items()}
        (self.folder / "known_hosts").write_text("".join(f"{address} {key}" for address, key in keys.items()))

    def stop(self):
        self._private.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def engine(self):
        return Engine(*json.loads((self.folder / "engine.json").read_text()))

    def inventory_of(self, count):
        """The first machine as control plane, and the next as workers."""
        return self.folder / ("inventory.yml" if count == len(ADDRESSES) else f"inventory-{count}.yml")

    def shell(self, name, script):
        return self.engine.run("exec", name, "bash", "-ec", script)

    def network(self):
        return network_of(self.engine)

    @property
    def connection(self):
        """Ansible's variables for root on any of the machines."""
        return {
            "ansible_user": "root",
            "ansible_ssh_private_key_file": str(self.key),
            "ansible_ssh_common_args": f"-o UserKnownHostsFile={self.folder}/known_hosts",
            "ansible_python_interpreter": "/usr/bin/python3",
        }

    @property
    def environment(self):
        return {
            "MACHINES": str(self.folder),
            "MACHINES_PROGRAMS": str(programs_folders()),
            "MACHINES_USER": USER,
            "MACHINES_PASSWORD": PASSWORD,
            # Every set has the same addresses, so each needs its own place for SSH's shared connections.
            "ANSIBLE_SSH_CONTROL_PATH_DIR": str(self.folder),
            "no_proxy": "*",
        }

    def _boot(self, name):
        key = self.key.with_suffix(".pub").read_text().strip()
        self._run_container(
            name,
            ADDRESSES[name],
            *("--privileged", "--cgroupns=private", "--tty", "--tmpfs=/run", "--volume=/var"),
            *("--env=container=docker", f"--env=GATEWAY={GATEWAY}"),
            *(f"--env=AUTHORIZED_KEY={key}", f"--env=APT_SOURCES={_SOURCES}"),
            *(_IMAGE, "/bin/bash", "-c", BOOT),
        )

    def _run_container(self, name, address, *arguments):
        place = [f"--name={name}", f"--hostname={name}", "--network=site", f"--ip={address}"]
        self._docker("run", "--detach", *place, *arguments)

    def _is_up(self, name, address):
        assert self.engine.container_states().get(name) == "running", self.engine.run("logs", name).stdout
        with contextlib.suppress(OSError), socket.create_connection((address, 22), timeout=5):
            return self.engine.run("exec", name, "systemctl", "is-active", "multi-user.target").returncode == 0
        return False

    def _write_inventories(self):
        first, *others = ((name, {"ansible_host": address, **self.connection}) for name, address in ADDRESSES.items())
        for count in range(1, len(ADDRESSES) + 1):
            groups = {"control_plane": {"hosts": dict([first])}, "workers": {"hosts": dict(others[: count - 1])}}
            self.inventory_of(count).write_text(json.dumps(groups, indent=1))

    def _docker(self, *arguments):
        return self.engine.run(*arguments, doing=f"docker {arguments[0]}")


def _fetch_what_the_network_lacks():
    debian_archives(PACKAGES, SETTINGS, SUITE)
    programs_folders()
    busybox_image()
    for name in ("helm", "kubectl", "docker-registry"):
        program(name)


def main(action, name, *words):
    machines = Machines(name)
    if action == "enter":
        with machines.network():
            return subprocess.call(words, env={**os.environ, **machines.environment})
    if action == "shell":
        done = machines.shell(*words)
        sys.stdout.write(done.stdout)
        sys.stderr.write(done.stderr)
        return done.returncode
    {"start": machines.start, "renew": machines.renew, "stop": machines.stop}[action]()
    if action == "start":
        print(json.dumps(machines.environment))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
