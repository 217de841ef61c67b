# SPDX-License-Identifier: GPL-3.0-or-later
"""One run over the hosts: what was asked, and what each phase has returned so far."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import secrets
import shutil
import string
import tempfile
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..._base.errors import SeatrialError
from ..._base.files import write_atomically
from ..sandbox.processes import is_alive, this_machine
from .local_files import LocalFiles
from .model import Data

_PREFIX = "seatrial-hosts-"


@dataclass(frozen=True)
class Member:
    """A host as the inventory describes it."""

    host: str
    role: str
    takes_pods: bool
    reached_at: str
    node_name: str = ""
    node_address: str = ""
    architecture: str = ""
    packages: list[str] = field(default_factory=list)


def _token() -> str:
    letters = "".join(secrets.choice(string.ascii_lowercase + string.digits) for _ in range(22))
    return f"{letters[:6]}.{letters[6:]}"


@dataclass
class Run:
    state: str
    given: Data
    """The settings that the user gave."""
    members: list[Member]
    local_files: dict[str, LocalFiles]
    network_manifest: str = ""
    check_mode: bool = False
    ends_with_run: bool = False
    id: str = ""
    """The Ansible run's process, as JSON. It is the same when that run later removes the cluster."""
    cache_dir: str | None = None
    started: float = field(default_factory=time.time)
    new_id: str = field(default_factory=lambda: secrets.token_hex(6))
    """For the cluster, if it is a new one."""
    token: str = field(default_factory=_token)
    certificate_key: str = field(default_factory=lambda: secrets.token_hex(32))
    judgement: Data = field(default_factory=dict)
    """Preflight's `findings` and `gaps`, and when it `ended`."""
    outcomes: dict[str, dict[str, Data]] = field(default_factory=dict)
    """By phase and host. Each has the controller's times, `asked` and `answered`."""

    @classmethod
    def from_dict(cls, data: Data) -> Run:
        members = [Member(**member) for member in data["members"]]
        local_files = {name: LocalFiles(**local) for name, local in data["local_files"].items()}
        return cls(**{**data, "members": members, "local_files": local_files})

    def outcome(self, phase: str, host: str) -> Data:
        return self.outcomes.get(phase, {}).get(host, {})

    def facts(self, host: str) -> Data:
        return dict(self.outcome("inspect", host).get("facts", {}))

    def member(self, host: str) -> Member:
        return next(member for member in self.members if member.host == host)

    @property
    def secrets(self) -> list[str]:
        return [self.token, self.token.partition(".")[2], self.certificate_key]


class RunFolder:
    """Each task is a process of its own, and results are printed, so a run's state and its secrets are in files."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)

    @classmethod
    def create(cls, ansible_folder: Path) -> RunFolder:
        """In the run's temporary folder. Ansible removes that unless it is killed, so killed runs' are removed here."""
        for path in ansible_folder.parent.glob(f"ansible-local-*/{_PREFIX}*/run.json"):
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
                process = json.loads(json.loads(path.read_bytes())["id"])
                if (
                    path.stat().st_uid == os.geteuid()
                    and process["machine"] == this_machine()
                    and not is_alive(process)
                ):
                    shutil.rmtree(path.parent)
        return cls(tempfile.mkdtemp(prefix=_PREFIX, dir=ansible_folder))

    def save(self, run: Run) -> None:
        write_atomically(self.path / "run.json", json.dumps({**asdict(run), "outcomes": {}}), 0o600)

    def add(self, phase: str, host: str, outcome: Data) -> None:
        name = f"{phase}-{hashlib.sha256(host.encode()).hexdigest()[:16]}.outcome"
        write_atomically(self.path / name, json.dumps([phase, host, outcome]), 0o600)

    def load(self) -> Run:
        try:
            run = Run.from_dict(json.loads((self.path / "run.json").read_bytes()))
        except OSError as error:
            raise SeatrialError("`run` is not that of the step begin; use the role cluster_setup.") from error
        for path in self.path.glob("*.outcome"):
            phase, host, outcome = json.loads(path.read_bytes())
            run.outcomes.setdefault(phase, {})[host] = outcome
        return run
