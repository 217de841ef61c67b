# SPDX-License-Identifier: GPL-3.0-or-later
"""The record on a host of all that we did to it. Each change is written down before it is made."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ...._base.files import write_atomically
from ...._base.records import RecordFormat

_FORMAT = RecordFormat("host record", "restore it, or run `kubeadm reset` and delete it")
HOME = Path("/var/lib/seatrial")
RECORD = HOME / "host.json"
AUTHORITY = Path("/etc/kubernetes/pki/ca.crt")
# Podman and others write to these too, so what appears there is the cluster's only until the node has joined.
PLUGIN_FOLDERS = ("/etc/cni/net.d", "/opt/cni/bin", "/var/lib/cni")


@dataclass
class HostRecord:
    id: str
    settings: dict[str, Any] = field(default_factory=dict)
    node: dict[str, Any] = field(default_factory=dict)
    peers: dict[str, str] = field(default_factory=dict)
    """The address of each node, by its part of the pod network."""
    version: str = ""
    socket: str = ""
    own_runtime: bool = False
    started: bool = False
    """Whether kubeadm was started. `joined` says whether it finished."""
    joined: bool = False
    authority: str = ""
    """A digest of the certificate authority of the cluster that it joined."""
    removing: bool = False
    files: dict[str, str] = field(default_factory=dict)
    """Where the file that was there before is kept, if there was one."""
    folders: list[str] = field(default_factory=list)
    claimed: dict[str, list[str]] = field(default_factory=dict)
    """The earlier entries of each folder that Kubernetes writes to. Removal deletes the others."""
    plugin_files: list[str] = field(default_factory=list)
    """What a network plugin wrote to PLUGIN_FOLDERS while the node joined."""
    sysctls: dict[str, str] = field(default_factory=dict)
    """The earlier value of each kernel setting that was changed."""
    chains: list[str] = field(default_factory=list)
    """The iptables chains that were there before."""
    units: dict[str, dict[str, bool]] = field(default_factory=dict)
    """Whether each was `enabled` and `active` before."""
    stale_units: list[str] = field(default_factory=list)
    """The systemd units whose files have changed since they started."""
    packages: list[str] = field(default_factory=list)
    openings: list[list[str]] = field(default_factory=list)
    """The commands with which the firewall was opened."""
    images: dict[str, str] = field(default_factory=dict)
    """An archive's ID for the image, `assembled` or `pulled`, by reference."""
    kept_images: list[str] = field(default_factory=list)
    """Those of `images` that the runtime had before, under that name."""
    built_for_run: str = ""
    """The Ansible run that built the cluster as a throwaway."""
    used_by_others: bool = False

    def __post_init__(self) -> None:
        self.changed = False

    @classmethod
    def load(cls) -> HostRecord | None:
        try:
            record = _FORMAT.loads(RECORD.read_bytes(), RECORD, lambda fields: cls(**fields))
        except FileNotFoundError:
            return None
        record.joined = record.joined and AUTHORITY.exists()  # somebody may have run `kubeadm reset`
        return record

    def save(self) -> None:
        write_atomically(RECORD, _FORMAT.dumps(asdict(self), indent=1), 0o600)
        self.changed = True

    def update(self, **values: Any) -> None:
        if any(getattr(self, name) != value for name, value in values.items()):
            vars(self).update(values)
            self.save()

    def make_folder(self, folder: Path) -> None:
        missing = [str(one) for one in (folder, *folder.parents) if not one.exists()]
        self.update(folders=sorted({*self.folders, *missing}))
        folder.mkdir(parents=True, exist_ok=True)

    def write(self, path: str, text: str, mode: int = 0o644, unit: str = "") -> None:
        """`unit` is the service that reads the file when it starts."""
        target = Path(path)
        if not target.is_file() or target.read_bytes() != text.encode():
            self.stale_units = sorted({*self.stale_units, unit} - {""})
            self._own(target)
            write_atomically(target, text, mode)

    def copy_program(self, source: str, path: str) -> None:
        target, draft = Path(path), Path(f"{path}.seatrial-new")
        self.files[str(draft)] = ""
        self._own(target)
        shutil.copyfile(source, draft)
        draft.chmod(0o755)
        draft.replace(target)
        del self.files[str(draft)]
        self.save()

    def track_folder(self, folder: str) -> None:
        """Whatever appears in the folder from now on is the cluster's."""
        if folder not in self.claimed:
            self.make_folder(Path(folder))
            self.update(claimed={**self.claimed, folder: sorted(os.listdir(folder))})

    def track_plugin_folders(self) -> None:
        for folder in PLUGIN_FOLDERS:
            self.claimed.pop(folder, None)  # from an interrupted run, which may be long ago
            self.track_folder(folder)

    def note_plugin_files(self) -> None:
        """Ends what `track_plugin_folders` began."""
        for folder in self.claimed.keys() & PLUGIN_FOLDERS:
            before = self.claimed.pop(folder)
            new = [path for path in Path(folder).rglob("*") if path.relative_to(folder).parts[0] not in before]
            self.plugin_files = sorted({*self.plugin_files, *map(str, new)})
            self.save()

    def expect_sysctl(self, name: str, wanted: str) -> bool:
        """Notes the value of a kernel setting that is going to change. False if it is as wanted."""
        now = Path("/proc/sys", name).read_text().strip()
        if now != wanted:
            self.update(sysctls={name: now, **self.sysctls})
        return now != wanted

    def _own(self, target: Path) -> None:
        self.make_folder(target.parent)
        if str(target) not in self.files:
            earlier = HOME / "earlier" / target.relative_to("/")
            if os.path.lexists(target):
                earlier.parent.mkdir(parents=True, exist_ok=True)
                earlier.unlink(missing_ok=True)
                shutil.copy2(target, earlier, follow_symlinks=False)
            self.files[str(target)] = str(earlier) if os.path.lexists(target) else ""
        self.save()


def authority_digest() -> str:
    return hashlib.sha256(AUTHORITY.read_bytes()).hexdigest()


@contextlib.contextmanager
def exclusively() -> Iterator[None]:
    """Waits for what an interrupted run still has running here: its module, or a kubeadm that inherited the lock."""
    if not HOME.is_dir():
        yield
        return
    handle = os.open(HOME, os.O_RDONLY)
    try:
        os.set_inheritable(handle, True)
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)
