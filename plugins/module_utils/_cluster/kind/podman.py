# SPDX-License-Identifier: GPL-3.0-or-later
"""Podman as the engine: where its commands differ from Docker's."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
from pathlib import Path
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.files import write_atomically
from ..._base.objects import dig
from ..._base.process import last_lines, run
from ..archives import full_reference
from .engine import ANSWER_SECONDS, REGISTRY_SECONDS, Engine, NoEngine

_CONTROLLERS = ("cpu", "memory", "pids")
# kind reads a node's log, which the journal may withhold, and a whole node exceeds the usual limit of 2048 threads.
_FOR_NODES = '[containers]\nlog_driver = "k8s-file"\npids_limit = 0\n'


class Podman(Engine):
    """`endpoint` and `context` are its CONTAINER_HOST and CONTAINER_CONNECTION; both are empty for a local one."""

    REMOVE_FLAGS = "--force --volumes --time=0"
    STARTED_AT = '{{.State.StartedAt.UTC.Format "2006-01-02T15:04:05"}}'

    @property
    def environment(self) -> dict[str, str]:
        # Podman turns to a remote service when one of these is set at all, even to nothing.
        remote = {"CONTAINER_HOST": self.endpoint, "CONTAINER_CONNECTION": self.context}
        given = {name: value for name, value in remote.items() if value}
        return {**given, "KIND_EXPERIMENTAL_PROVIDER": "podman", "PATH": self.search_path}

    def check(self) -> dict[str, Any]:
        advice = "correct that; on macOS, run `podman machine start`"
        try:
            done = self.run("info", "--format=json", timeout=ANSWER_SECONDS)
        except SeatrialError as error:
            raise NoEngine("Podman does not answer", advice) from error
        if done.returncode:
            raise NoEngine(f"Podman does not work ({last_lines(done.stderr, 1)})", advice)
        host = json.loads(done.stdout)["host"]
        return {**host, "Arch": host["arch"]}

    def why_no_nodes(self) -> str | None:
        host = self.check()
        if not dig(host, "security", "rootless"):
            return None
        if host["cgroupVersion"] != "v2":
            return "rootless Podman needs cgroup v2"
        ask = [*_delegation(), self.program, "info", "--format={{range .Host.CgroupControllers}}{{.}} {{end}}"]
        given = run(ask, doing="Asking Podman for its cgroup controllers", env=self.environment).stdout.split()
        if lacking := [name for name in _CONTROLLERS if name not in given]:
            return (
                f"systemd does not delegate the {lacking[0]} controller to rootless Podman "
                "(see https://kind.sigs.k8s.io/docs/user/rootless/)"
            )
        return None

    def kind_launcher(self, folder: Path) -> list[str]:
        write_atomically(folder / "containers.conf", _FOR_NODES)
        settings = os.environ.get("CONTAINERS_CONF_OVERRIDE") or folder / "containers.conf"
        return [*_delegation(), "env", f"CONTAINERS_CONF_OVERRIDE={settings}"]

    def container_states(self, *filters: str) -> dict[str, str]:
        flags = [f"--filter={condition}" for condition in filters]
        listed = json.loads(self.run("ps", "--all", *flags, "--format=json", doing="Listing containers").stdout)
        return {container["Names"][0]: container["State"] for container in listed}

    def mount_filter(self, source: str, destination: str) -> str:
        return f"volume={source}:{destination}"

    def qualified(self, reference: str) -> str:
        return full_reference(reference)

    def save(self, reference: str, archive: Path) -> Path:
        archive.unlink(missing_ok=True)  # Podman refuses to write over an archive
        self.run("save", "--output", archive, "--", reference, doing=f"Saving {reference}")
        return archive

    def can_pull(self, reference: str) -> bool:
        with contextlib.suppress(SeatrialError):
            return not self.run("manifest", "inspect", self.qualified(reference), timeout=REGISTRY_SECONDS).returncode
        return False


def _delegation() -> list[str]:
    """Without root, a node needs the cgroup controllers that systemd hands only to a scope which asks for them."""
    scope = ["systemd-run", "--user", "--scope", "--quiet", "--property=Delegate=yes"]
    return scope if os.geteuid() and shutil.which(scope[0]) and not run([*scope, "true"]).returncode else []
