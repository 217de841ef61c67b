# SPDX-License-Identifier: GPL-3.0-or-later
"""What a sandbox runs, as handed to its supervisor."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

ALIVE_FILE = "alive.lock"
SUPERVISOR_FILE = "supervisor.json"
CGROUPS_FILE = "cgroups.json"
EXITS_FILE = "logs/exits"


@dataclass
class Service:
    """A program that is kept running. Its output goes to logs/NAME.log."""

    name: str
    argv: list[str]
    after: list[str] = field(default_factory=list)
    """Paths in the sandbox that must exist before it starts."""
    environment: dict[str, str] = field(default_factory=dict)
    inherits: list[str] = field(default_factory=list)
    """Variables that it takes from the supervisor's environment."""


@dataclass
class Plan:
    """With `isolated`, the folder's root/ becomes / in new namespaces and cgroups; without, services just run."""

    services: list[Service]
    isolated: bool = True
    hostname: str = "sandbox"
    cgroup: str = "seatrial"
    """The name of the sandbox's cgroup, which must be unique on the host."""
    search_path: list[str] = field(default_factory=list)
    read_only: list[str] = field(default_factory=list)
    """Paths of the host to show inside, beside its programs and libraries."""
    writable: list[str] = field(default_factory=list)
    setup: list[list[str]] = field(default_factory=list)
    """Commands that run inside before any service."""
    inbound: list[tuple[int, int]] = field(default_factory=list)
    """Listening sockets, by inherited file descriptor, each with the loopback port inside that it leads to."""
    outbound: list[int] = field(default_factory=list)
    """Loopback ports inside that lead to the same ports of the host."""
    slirp4netns: str | None = None
    """The program that provides egress. Without it the sandbox reaches no other machine."""
    image_mirror_port: int | None = None
    volume_folder: str | None = None
    """A folder whose new subfolders are made writable for every user."""

    def save(self, folder: Path) -> None:
        (folder / "plan.json").write_text(json.dumps(asdict(self), indent=1))

    @classmethod
    def load(cls, folder: Path) -> Plan:
        fields = json.loads((folder / "plan.json").read_text())
        return cls(**{**fields, "services": [Service(**service) for service in fields["services"]]})
