# SPDX-License-Identifier: GPL-3.0-or-later
"""The Ansible runs that own or use a cluster, and whether they are still going.

A run is named by its ansible-playbook process. The cluster's host can look that process up only if it is the
controller. So a controller also remembers its runs on other hosts, and tells each later run which of them have ended.
"""

from __future__ import annotations

import contextlib
import json
import time
from collections.abc import Mapping
from typing import Any

from .._base.errors import SeatrialError
from .._base.files import write_atomically
from .._clients.programs.cache import ProgramSettings, cache_roots, entry_name, writable_cache
from .sandbox.processes import identify, is_alive, this_machine

Run = dict[str, Any]
"""The process, as `identify` names it, and whether it is `local` to the cluster's host."""

_FOLDER = "remote-runs"
_REMEMBERED_RUNS = 200


def describe_controller(pid: int, local: bool, remember: bool) -> dict[str, Any]:
    """The option `controller` of k8s_cluster. Call it on the controller, with the ID of the run's process."""
    run, settings = {**identify(pid), "local": local}, ProgramSettings()
    earlier = []
    for root in cache_roots(settings):
        with contextlib.suppress(OSError):
            for age, path in enumerate(sorted((root / _FOLDER).glob("[0-9]*.json"), reverse=True)):
                with contextlib.suppress(ValueError):
                    earlier.append(json.loads(path.read_bytes()))
                if remember and age >= _REMEMBERED_RUNS:
                    path.unlink()
    if remember and not local and run not in earlier:
        # Without this note the run's state is unknown to later ones, and they leave its cluster alone.
        with contextlib.suppress(SeatrialError):
            name = entry_name([str(int(time.time())), json.dumps(run)])
            write_atomically(writable_cache(settings) / _FOLDER / f"{name}.json", json.dumps(run))
    return {**run, "remote_runs": [[one, is_alive(one)] for one in earlier if one["machine"] == this_machine()]}


class Runs:
    """What the current run knows about itself and the others."""

    def __init__(self, controller: Mapping[str, Any] | None) -> None:
        described = dict(controller or {})
        self._remote: list[tuple[Run, bool]] = described.pop("remote_runs", [])
        self.current: Run | None = described or None

    def is_going(self, run: Run) -> bool | None:
        """None where that cannot be found out from here."""
        if run == self.current:
            return True
        if run["local"]:
            # A cache may be shared with another machine or container, where process IDs mean something else.
            return is_alive(run) if run.get("machine", this_machine()) == this_machine() else None
        return next((going for known, going in self._remote if known == run), None)

    def describe(self, run: Run) -> str:
        place = f" on {run['machine'].partition('/')[0]}" if "machine" in run else ""
        state = "is still going" if self.is_going(run) else "may still be going"
        return f"another run that {state} (process {run['pid']}{place})"
