# SPDX-License-Identifier: GPL-3.0-or-later
"""This host's kernel and systemd."""

from __future__ import annotations

import contextlib
import os
import re
from pathlib import Path

from ...._base.process import run
from ..model import Data, Settings
from ..programs import installed
from .record import HostRecord

UNIT_FOLDER = "/etc/systemd/system"
_SYS_RESOURCE = 1 << 24


def text_of(path: str | Path) -> str:
    """Empty where the kernel or the distribution has no such file."""
    with contextlib.suppress(OSError):
        return Path(path).read_text(errors="replace")
    return ""


def is_confined() -> bool:
    """Whether this host is a container, which shares its kernel."""
    held = re.search(r"^CapEff:\s*(\w+)", text_of("/proc/self/status"), re.MULTILINE)
    return bool(text_of("/run/systemd/container")) or not (held and int(held[1], 16) & _SYS_RESOURCE)


def cgroups() -> Data:
    if os.path.exists("/sys/fs/cgroup/cgroup.controllers"):
        return {"version": 2, "controllers": text_of("/sys/fs/cgroup/cgroup.controllers").split()}
    mounts = [line.split() for line in text_of("/proc/mounts").splitlines()]
    options = {option for mount in mounts if mount[2] == "cgroup" for option in mount[3].split(",")}
    known = {line.split()[0] for line in text_of("/proc/cgroups").splitlines()}
    return {"version": 1, "controllers": sorted(options & known)}


def cgroup_driver(settings: Settings, own_runtime: bool) -> str:
    if settings.cgroup_driver:
        return settings.cgroup_driver
    if own_runtime:
        return "cgroupfs" if is_confined() else "systemd"
    return "systemd" if settings.runtime == "crio" else "cgroupfs"  # their defaults


def kernel_modules(settings: Settings) -> dict[str, str]:
    """Each that the cluster needs: `present`, `loadable`, `missing`, or `unknown` on a kernel with no list of them."""
    signs = {
        "overlay": "overlay" in text_of("/proc/filesystems"),
        "nf_conntrack": os.path.exists("/proc/sys/net/netfilter/nf_conntrack_max"),
        "veth": False,
        **(
            {"vxlan": False}
            if settings.has_built_in_network
            else {"br_netfilter": os.path.isdir("/proc/sys/net/bridge")}
        ),
    }
    folder = Path("/lib/modules", os.uname().release)
    built_in, loadable = text_of(folder / "modules.builtin"), text_of(folder / "modules.dep")

    def state(name: str) -> str:
        if signs[name] or os.path.isdir(f"/sys/module/{name}") or f"/{name}.ko" in built_in:
            return "present"
        if f"/{name}.ko" in loadable and installed("modprobe"):
            return "loadable"
        return "missing" if loadable or built_in else _by_trying(name)

    return {name: state(name) for name in signs}


def _by_trying(module: str) -> str:
    """A kernel that cannot load modules is asked for such a device, in a network namespace that ends at once."""
    if os.path.exists("/proc/modules"):
        return "unknown"
    if module not in ("veth", "vxlan"):
        return "missing"
    if not (installed("unshare") and installed("ip")):
        return "unknown"
    options = ["id", "1", "dstport", "1"] if module == "vxlan" else []
    done = run(["unshare", "--net", "ip", "link", "add", "trial", "type", module, *options])
    return "present" if not done.returncode else "missing" if "Unknown device type" in done.stderr else "unknown"


def unit_is(state: str, unit: str) -> bool:
    """`state` is `active` or `enabled`."""
    return bool(installed("systemctl")) and not run(["systemctl", f"is-{state}", "--quiet", unit]).returncode


def note_unit(record: HostRecord, unit: str) -> None:
    if unit not in record.units:
        record.update(units={**record.units, unit: {state: unit_is(state, unit) for state in ("enabled", "active")}})


def keep_running(record: HostRecord, unit: str, start: bool = True) -> None:
    """Enables the unit, and restarts it if it is stopped or its files have changed."""
    note_unit(record, unit)
    stale = unit in record.stale_units
    if stale or not unit_is("enabled", unit):
        run(["systemctl", "enable", unit], doing=f"Enabling {unit}")  # which reloads systemd too
        record.changed = True
    if start and (stale or not unit_is("active", unit)):
        run(["systemctl", "restart", unit], doing=f"Starting {unit}", timeout=120)
        record.changed = True
    record.update(stale_units=[name for name in record.stale_units if name != unit])
