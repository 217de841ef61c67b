# SPDX-License-Identifier: GPL-3.0-or-later
"""Creating, restarting and removing our clusters, while other runs may be doing the same."""

from __future__ import annotations

import contextlib
import itertools
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from .._base.errors import SeatrialError
from .._base.progress import progress
from .._clients.programs.api import ProgramSettings
from .._judge.ownership import Origin, why_not_ours
from . import loading
from .detached import start_reaper
from .options import DEFAULT_NAME
from .provider import ClusterSpec, Provider
from .readiness import api_is_ready, client_for
from .records import Record, Records
from .result import ClusterResult, inspect_cluster
from .runs import Run, Runs
from .selection import PROVIDERS, choose

Action = Literal["created", "restarted", "updated", "removed"]
_REMEMBERED_USERS = 20


class InUse(SeatrialError):
    """The name is taken by a throwaway cluster of another run."""


@dataclass
class Change:
    """What happened to a cluster; in check mode, what would happen."""

    record: Record | None = None
    action: Action | None = None
    before: dict[str, Any] = field(default_factory=dict)
    after: dict[str, Any] = field(default_factory=dict)


class Clusters:
    """The clusters in one cache, as the run that `controller` describes may change them."""

    def __init__(
        self, programs: ProgramSettings, check_mode: bool, controller: Mapping[str, Any] | None, warnings: list[str]
    ) -> None:
        self.records = Records(programs)
        self._programs = programs
        self._check_mode = check_mode
        self._runs = Runs(controller)
        self._warnings = warnings

    def name_for_this_run(self, name: str) -> str:
        """A run that was given seatrial-2 in place of the default name goes on meaning that cluster."""
        for other in self.records.names() if name == DEFAULT_NAME and self._runs.current else ():
            with contextlib.suppress(SeatrialError):
                record = self.records.find(other)
                owners = (record.owner, record.details.get("former_owner")) if record else ()
                if record and record.details.get("asked_name") == name and self._runs.current in owners:
                    return other
        return name

    def status(self, record: Record | None, planned: Action | None = None) -> ClusterResult:
        if not record:
            return {}
        result = {
            "name": record.name,
            "provider": record.provider,
            "provider_reason": record.provider_reason,
            "lifetime": "run" if record.owner else "kept",
            "throwaway": bool(record.owner) and record.owner == self._runs.current,
            "kubeconfig": str(record.kubeconfig),
            "images": sorted(record.images),
            "no_pods_reason": record.no_pods_reason,
        }
        if planned in ("created", "restarted"):
            state = "absent" if planned == "created" else "stopped"
            return {**result, "state": state, "runs_pods": not record.no_pods_reason}
        if not record.ready or self._provider_of(record).condition(record) != "running":
            return {**result, "state": "stopped"}
        return {**result, **inspect_cluster(client_for(record))}

    def present(self, spec: ClusterSpec) -> Change:
        """Runs that each want a throwaway cluster, and give it no name, count up from the default one."""
        name = spec.name
        for number in itertools.count(2):
            try:
                with self._lock(name):
                    return self._present(replace(spec, name=name))
            except InUse as error:
                if spec.name != DEFAULT_NAME:
                    raise
                progress(str(error))
                name = f"{DEFAULT_NAME}-{number}"
        raise AssertionError

    def absent(self, spec: ClusterSpec) -> Change:
        name, asked = spec.name, spec.options["provider"]
        if not self.records.find(name):
            if asked in PROVIDERS and PROVIDERS[asked](self._programs).is_foreign(name):
                self._warnings.append(f"The {asked} cluster {name} stays, because {why_not_ours(Origin(False))}.")
            return Change()
        with self._lock(name):
            record = self.records.find(name)
            if not record:
                return Change()
            if not spec.options["force"] and (reason := self._leave(record)):
                self._warnings.append(f"Cluster {name} stays, because {reason}. Set force to remove it now.")
                return Change(record, None, _described(record), _described(record))
            self._remove(record)
            return Change(record, "removed", _described(record))

    def load_archives(self, name: str, archives: list[Path]) -> None:
        """Loads more images into a running cluster."""
        with self._lock(name):
            if archives and (record := self.records.find(name)):
                provider = self._provider_of(record)
                self._load(provider, record, loading.read_sources(provider, {"image_archives": archives}))

    def remove_leftovers(self, sparing: str) -> list[str]:
        """Removes the clusters of runs that have ended and of creations that were cut short. Returns their names."""
        removed = []
        for name in sorted(set(self.records.names()) - {sparing}):
            try:
                # A run that holds the lock is at work on that cluster.
                if self._check_mode and self.records.is_being_changed(name):
                    continue
                with contextlib.suppress(BlockingIOError), self._lock(name, wait=False):
                    record = self.records.find(name)
                    if record and self._is_leftover(record):
                        self._remove(record)
                        removed.append(name)
                    elif record and record.owner and self._runs.is_going(record.owner) is None:
                        self._warnings.append(f"Cluster {name} stays, because {self._why_not_ours(record)}.")
            except (SeatrialError, OSError) as error:
                self._warnings.append(f"Cluster {name} could not be checked or removed: {error}")
        return removed

    def _present(self, spec: ClusterSpec) -> Change:
        found = self.records.find(spec.name)
        before, existing = _described(found), self._worth_keeping(found)
        is_anothers = bool(existing and existing.owner and self._runs.current not in _runs_of(existing))
        if existing and is_anothers and spec.options["lifetime"] == "run":
            raise InUse(
                f"Cluster {spec.name} cannot be used, because {self._why_not_ours(existing)}; choose another name."
            )
        provider, reason = self._provider_for(spec, existing)
        settings = provider.settings(spec)
        missing: list[str] = []
        sources = loading.read_sources(provider, spec.options, missing if self._check_mode else None)
        self._warnings += [f"The {what} does not exist yet." for what in missing]
        # Another run's throwaway is taken over only if it is the cluster that would be created now.
        wanted = {"provider": provider.name, **(provider.defaults if is_anothers else {}), **settings}
        if not existing or self._must_be_replaced(existing, wanted, spec):
            record = self._new_record(spec, provider, reason, settings, found)
            self._create(provider, record, spec, sources, replacing=found)
            return Change(record, "created", before, _described(record))
        action: Action | None = "updated" if is_anothers or missing else None
        self._join(existing, keep=is_anothers)
        if existing.details.get("starting") or provider.condition(existing) != "running" or not api_is_ready(existing):
            self._restart(provider, existing, spec)
            action = "restarted"
        if pending := loading.still_to_load(existing, sources):
            self._load(provider, existing, pending)
            action = action or "updated"
        return Change(existing, action, before, _described(existing))

    def _worth_keeping(self, record: Record | None) -> Record | None:
        if not record or self._is_leftover(record):
            return None
        if self._provider_of(record).condition(record) == "gone":
            self._warnings.append(f"The nodes of cluster {record.name} were deleted, so a new cluster takes its place.")
            return None
        return record

    def _is_leftover(self, record: Record) -> bool:
        if not record.ready:
            return True
        if not record.owner or any(map(self._runs.is_going, _runs_of(record))):
            return False
        if self._runs.is_going(record.owner) is None:
            return self._provider_of(record).condition(record) in ("stopped", "gone")
        return True

    def _other_run(self, record: Record) -> Run | None:
        """The run that would lose its cluster. An owner counts until it is known to have ended."""
        if self._is_leftover(record):
            return None
        for run in _runs_of(record):
            going = self._runs.is_going(run)
            if run != self._runs.current and (going or (going is None and run == record.owner)):
                return run
        return None

    def _why_not_ours(self, record: Record) -> str | None:
        other = self._other_run(record)
        return why_not_ours(Origin(recorded=True, other_owner=self._runs.describe(other) if other else ""))

    def _must_be_replaced(self, record: Record, wanted: Mapping[str, Any], spec: ClusterSpec) -> bool:
        """Raises if `wanted` differs from the cluster's settings, and the cluster may not be replaced."""
        has = {"provider": record.provider, **record.settings}
        differences = "; ".join(
            f"{key} is {json.dumps(has.get(key))}, not {json.dumps(value)}"
            for key, value in wanted.items()
            if has.get(key) != json.loads(json.dumps(value))
        )
        reason = self._why_not_ours(record)
        if not differences:
            return spec.options["replace"] and not reason and self._provider_of(record).condition(record) != "running"
        if spec.options["replace"] and not reason:
            return True
        advice = f" and {reason}; wait for that run" if reason else "; set replace to create it again without its data"
        raise SeatrialError(
            f"Cluster {spec.name} exists with other settings ({differences}){advice}, or choose another name."
        )

    def _join(self, record: Record, keep: bool) -> None:
        """Notes that this run uses the cluster. With `keep`, another run's throwaway becomes a kept cluster."""
        current = self._runs.current
        if not keep and (not current or current in _runs_of(record)):
            return
        users = [run for run in (*_runs_of(record), current) if run and self._runs.is_going(run) is not False]
        record.details["users"] = users[-_REMEMBERED_USERS:]
        if keep:
            record.details["former_owner"], record.owner = record.owner, None
        self._save(record)

    def _leave(self, record: Record) -> str | None:
        """This run is done with the cluster. Returns why it stays; it then ends with the runs that still use it."""
        current, other = self._runs.current, self._other_run(record)
        if record.ready and not record.owner and current and current == record.details.get("former_owner"):
            return "another run has asked to keep it"
        reason = self._why_not_ours(record)
        if other and other != record.owner:
            record.details["users"] = [run for run in _runs_of(record) if run != current and self._runs.is_going(run)]
            record.owner = other
            self._save(record)
            self._watch_owner(record)
            return f"{reason}; it is removed when that run has ended"
        return reason

    def _provider_of(self, record: Record) -> Provider:
        return PROVIDERS[record.provider](self._programs)

    def _provider_for(self, spec: ClusterSpec, existing: Record | None) -> tuple[Provider, str]:
        asked, current = spec.options["provider"], self._runs.current
        if existing and asked in ("auto", existing.provider):
            return self._provider_of(existing), existing.provider_reason
        return choose(asked, spec, self._programs, on_remote_host=bool(current and not current["local"]))

    def _new_record(
        self, spec: ClusterSpec, provider: Provider, reason: str, settings: dict[str, Any], found: Record | None
    ) -> Record:
        if not (found and found.provider == provider.name) and provider.is_foreign(spec.name):
            raise SeatrialError(
                f"A {provider.name} cluster {spec.name} exists that seatrial.k8s did not create; "
                "choose another name, or use it through the provider existing."
            )
        if found:
            folder = found.folder
        else:
            folder = (self.records.likely_folder if self._check_mode else self.records.new_folder)(spec.name)
        return Record(
            folder,
            provider.name,
            reason,
            {**provider.defaults, **settings},
            owner=self._runs.current if spec.options["lifetime"] == "run" else None,
            no_pods_reason=provider.no_pods_reason(spec),
            details={"asked_name": spec.options["name"], "users": [self._runs.current] if self._runs.current else []},
        )

    # The methods below make the changes, and make none in check mode.

    def _create(
        self,
        provider: Provider,
        record: Record,
        spec: ClusterSpec,
        sources: list[loading.ImageSource],
        replacing: Record | None,
    ) -> None:
        if self._check_mode:
            self._load(provider, record, sources)
            return
        if replacing:
            self._remove(replacing)
        record.save()
        try:
            self._watch_owner(record)
            provider.create(record, spec)
            self._load(provider, record, loading.still_to_load(record, sources))
            record.ready = True
            record.save()
        except BaseException:
            # The first error is the one to report. If this fails too, the record stays for the next run.
            with contextlib.suppress(SeatrialError, OSError):
                self._remove(record)
            raise

    def _restart(self, provider: Provider, record: Record, spec: ClusterSpec) -> None:
        if self._check_mode:
            return
        progress(f"starting cluster {record.name} again")
        record.details["starting"] = True  # so that the next run finishes a start that was cut short
        record.save()
        try:
            provider.start(record, spec)
        except (SeatrialError, OSError) as error:
            raise SeatrialError(
                f"Cluster {record.name} had stopped and could not be started again: {str(error).rstrip('.')}. "
                "Nothing was removed. Try again, or take the cluster down to give up its data."
            ) from error
        del record.details["starting"]
        record.save()

    def _load(self, provider: Provider, record: Record, sources: list[loading.ImageSource]) -> None:
        if not self._check_mode:
            loading.load(provider, record, sources)
        elif not record.no_pods_reason:
            record.images.update({name: one for source in sources for name, one in source.images.items()})

    def _remove(self, record: Record) -> None:
        if self._check_mode:
            return
        progress(f"removing cluster {record.name}")
        if record.ready:
            record.ready = False
            record.save()
        self._provider_of(record).delete(record)
        record.forget()

    def _watch_owner(self, record: Record) -> None:
        if record.owner and record.owner["local"] and not self._check_mode:
            start_reaper(record.folder, record.id, self._provider_of(record).removal_commands(record))

    def _save(self, record: Record) -> None:
        if not self._check_mode:
            record.save()

    def _lock(self, name: str, wait: bool = True) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext() if self._check_mode else self.records.lock(name, wait)


def _runs_of(record: Record) -> list[Run]:
    """The owner, if there is one, and then the other runs that were given the cluster."""
    users = [run for run in record.details.get("users", ()) if run != record.owner]
    return [record.owner, *users] if record.owner else users


def _described(record: Record | None) -> dict[str, Any]:
    """A cluster as a diff shows it."""
    if not record:
        return {}
    images = {name: identity.removeprefix("sha256:")[:12] for name, identity in record.images.items()}
    lifetime = "run" if record.owner else "kept"
    return {"name": record.name, "provider": record.provider, "lifetime": lifetime, **record.settings, "images": images}
