# SPDX-License-Identifier: GPL-3.0-or-later
"""A container engine, reached through the docker command as kind reaches it."""

from __future__ import annotations

import contextlib
import http.client
import json
import os
import re
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import urlsplit

from ..._base.errors import SeatrialError
from ..._base.process import last_lines, run

ANSWER_SECONDS = 30
REGISTRY_SECONDS = 15


class NoEngine(SeatrialError):
    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(f"kind needs a container engine, but {cause}; {advice}.")
        self.cause = cause


@dataclass(frozen=True)
class Engine:
    """Docker. The subclass in `podman` has what differs there."""

    REMOVE_FLAGS: ClassVar[str] = "--force --volumes"
    STARTED_AT: ClassVar[str] = "{{.State.StartedAt}}"

    program: str
    endpoint: str
    context: str = ""
    """Set where the endpoint comes from a Docker context, which may hold its certificates too."""

    @property
    def environment(self) -> dict[str, str]:
        """What points docker, and so kind, at this engine and no other."""
        return {
            "DOCKER_HOST": "" if self.context else self.endpoint,
            "DOCKER_CONTEXT": self.context,
            "KIND_EXPERIMENTAL_PROVIDER": "",
            "PATH": self.search_path,
        }

    @property
    def search_path(self) -> str:
        return os.pathsep.join([os.path.dirname(self.program), os.environ.get("PATH", os.defpath)])

    @property
    def remote_host(self) -> str | None:
        """The other machine on which an engine that is reached over TCP publishes its containers' ports."""
        address = urlsplit(self.endpoint if "://" in self.endpoint else f"tcp://{self.endpoint}")
        is_local = re.fullmatch(r"|localhost|127[.\d]+|::1|0\.0\.0\.0", address.hostname or "")
        return address.hostname if address.scheme == "tcp" and not is_local else None

    @property
    def socket_path(self) -> str | None:
        return self.endpoint.removeprefix("unix://") if self.endpoint.startswith("unix://") else None

    def run(self, *arguments: str | Path, **options: Any) -> subprocess.CompletedProcess[str]:
        """The options are those of `_base.process.run`."""
        return run([self.program, *arguments], env=self.environment, **options)

    def check(self) -> dict[str, Any]:
        """What the engine says of its server, such as `Arch`. Raises NoEngine."""
        advice = "start Docker, or set DOCKER_HOST to an engine that runs"
        if self.socket_path and not os.path.lexists(self.socket_path):
            raise NoEngine(f"none runs at {self.endpoint}", advice)
        try:
            done = self.run("version", "--format", "{{json .Server}}", timeout=ANSWER_SECONDS)
        except SeatrialError as error:
            raise NoEngine(f"the one at {self.endpoint} does not answer", "restart it") from error
        if "permission denied" in done.stderr.lower():
            raise NoEngine(
                f"this user has no permission on its socket {self.socket_path or self.endpoint}",
                "add the user to the socket's group (usually docker) and log in again, or use become",
            )
        if done.returncode:
            raise NoEngine(f"none answers at {self.endpoint} ({last_lines(done.stderr, 1)})", advice)
        return dict(json.loads(done.stdout))

    def why_no_nodes(self) -> str | None:
        """Why kind cannot work in an engine that answers, as a clause."""
        return None

    def kind_launcher(self, folder: Path) -> list[str]:
        """What goes before the command that creates a cluster. It may write in `folder`."""
        return []

    def mount_filter(self, source: str, destination: str) -> str:
        """Selects the containers with this bind mount."""
        return f"volume={destination}"

    def qualified(self, reference: str) -> str:
        """The name to pull or tag, so that a short one means what it means to Kubernetes."""
        return reference

    def containers(self, *filters: str) -> list[str]:
        return sorted(self.container_states(*filters))

    def container_states(self, *filters: str) -> dict[str, str]:
        """By name: `running`, `exited`, `paused` and so on."""
        flags = [f"--filter={condition}" for condition in filters]
        listed = self.run("ps", "--all", *flags, "--format={{.Names}} {{.State}}", doing="Listing containers").stdout
        return dict(line.split() for line in listed.splitlines())

    def started_at(self, container: str) -> str:
        """In whole seconds, as Kubernetes writes times."""
        done = self.run("inspect", f"--format={self.STARTED_AT}", container, doing=f"Inspecting {container}")
        return f"{done.stdout[:19]}Z"

    def in_order_of_address(self, containers: list[str]) -> list[str]:
        template = "--format={{range .NetworkSettings.Networks}}{{.IPAddress}} {{end}}"
        lines = self.run("inspect", template, *containers, doing="Reading the containers' addresses").stdout
        addresses = [tuple(map(int, re.findall(r"\d+", line))) for line in lines.splitlines()]
        return [name for _, name in sorted(zip(addresses, containers))]

    def image_id(self, reference: str) -> str | None:
        done = self.run("image", "inspect", "--format={{.Id}}", "--", reference)
        return None if done.returncode else done.stdout.strip()

    def load(self, archive: Path) -> None:
        self.run("load", "--input", archive, doing=f"Loading {archive} into the engine")

    def save(self, reference: str, archive: Path) -> Path:
        """For the engine's platform alone: a node refuses an index whose other platforms were never pulled."""
        platform = f"--platform=linux/{self.check()['Arch']}"
        # Engines before version 28 lack the flag, and an image for another platform can still run under emulation.
        if self.run("save", platform, "--output", archive, "--", reference).returncode:
            self.run("save", "--output", archive, "--", reference, doing=f"Saving {reference}")
        return archive

    def can_pull(self, reference: str) -> bool:
        """Has the engine ask the registry, through its own proxy and mirrors, for the manifest alone."""
        if not self.socket_path:
            return True  # the docker command cannot put this question, so only a pull will tell
        with socket.socket(socket.AF_UNIX) as channel, contextlib.suppress(OSError, http.client.HTTPException):
            channel.settimeout(REGISTRY_SECONDS)
            channel.connect(self.socket_path)
            connection = http.client.HTTPConnection("docker")
            connection.sock = channel
            connection.request("GET", f"/distribution/{reference}/json")
            return connection.getresponse().status == http.HTTPStatus.OK
        return False
