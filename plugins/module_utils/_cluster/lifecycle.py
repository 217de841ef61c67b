# SPDX-License-Identifier: GPL-3.0-or-later
"""Creating and removing our clusters, and repairing what an interrupted run left."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._base.errors import SeatrialError, present
from .._base.progress import progress
from .._clients.programs.api import ProgramSettings
from . import loading
from .detached import start_reaper
from .provider import ClusterSpec, Provider
from .records import Record, Records
from .sandbox.processes import is_alive
from .selection import PROVIDERS, choose


@dataclass
class Outcome:
    """In check mode, what would happen."""

    before: dict[str, Any] = field(default_factory=dict)
    after: dict[str, Any] = field(default_factory=dict)
    record: Record | None = None
    created: bool = False
    changed: bool = False


class Clusters:
    """`controller` is the Ansible run: its process (`pid`, `started`), and whether that is `local` to this host."""

    def __init__(self, programs: ProgramSettings, check_mode: bool, controller: Mapping[str, Any] | None) -> None:
        self.records = Records(programs)
        self.warnings: list[str] = []
        self._programs = programs
        self._check_mode = check_mode
        self._controller = dict(controller) if controller else None

    def provider_of(self, record: Record) -> Provider:
        return PROVIDERS[record.provider](self._programs)

    def is_usable(self, record: Record) -> bool:
        return record.ready and self.provider_of(record).is_running(record)

    def present(self, spec: ClusterSpec, asked: str, ends_with_run: bool) -> Outcome:
        with self._lock(spec.name):
            found = self.records.find(spec.name)
            if found and ends_with_run and self.belongs_to_another_run(found):
                raise InUse(f"Cluster {spec.name} belongs to another run that is still going; choose another name.")
            live = found if found and not self._is_leftover(found, ends_with_run) and self.is_usable(found) else None
            provider, reason = self._provider_for(spec, asked, live)
            settings = provider.settings(spec)
            sources = self._image_sources(provider, spec)
            outcome = Outcome(before=_described(found), record=live)
            if not live or _must_be_replaced(live, provider, settings, spec):
                outcome.record = self._new_record(spec, provider, reason, settings, found)
                outcome.record.owner = self._controller if ends_with_run else None
                outcome.created = True
            record = present(outcome.record)
            pending = loading.still_to_load(record, sources)
            outcome.changed = outcome.created or bool(pending)
            if self._check_mode:
                record.images.update({name: one for source in pending for name, one in source.images.items()})
            elif outcome.created:
                self._create(provider, record, spec, pending, replacing=found)
            elif pending:
                loading.load(provider, record, pending)
            outcome.after = _described(record)
            return outcome

    def absent(self, name: str, asked: str) -> Outcome:
        if not self.records.find(name):
            if asked in PROVIDERS and PROVIDERS[asked](self._programs).is_foreign(name):
                self.warnings.append(f"The {asked} cluster {name} was not created by seatrial.k8s, so it stays.")
            return Outcome()
        with self._lock(name):
            record = self.records.find(name)
            if record and not self._check_mode:
                self._remove(record)
            return Outcome(before=_described(record), record=record, changed=bool(record))

    def remove_leftovers(self, sparing: str) -> list[str]:
        """Remove the clusters of dead runs and of creations that were cut short. Returns their names."""
        removed = []
        for name in set(self.records.names()) - {sparing}:
            try:
                # Who holds the lock is alive, and at work on that cluster.
                with contextlib.suppress(BlockingIOError), self._lock(name, wait=False):
                    record = self.records.find(name)
                    if record and self._is_leftover(record, ends_with_run=False):
                        if not self._check_mode:
                            self._remove(record)
                        removed.append(name)
            except (SeatrialError, OSError) as error:
                self.warnings.append(f"Cluster {name} could not be checked or removed: {error}")
        return sorted(removed)

    def belongs_to_this_run(self, record: Record) -> bool:
        return bool(record.owner and record.owner == self._controller)

    def belongs_to_another_run(self, record: Record) -> bool:
        owner = record.owner
        return bool(owner and owner != self._controller and owner["local"] and is_alive(owner))

    def _is_leftover(self, record: Record, ends_with_run: bool) -> bool:
        if not record.ready:
            return True
        if not record.owner or record.owner == self._controller:
            return False
        # A run on another machine cannot be watched, so its cluster lasts until a later run asks for the same name.
        return not is_alive(record.owner) if record.owner["local"] else ends_with_run

    def _lock(self, name: str, wait: bool = True) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext() if self._check_mode else self.records.lock(name, wait)

    def _provider_for(self, spec: ClusterSpec, asked: str, live: Record | None) -> tuple[Provider, str]:
        if live and asked in ("auto", live.provider):
            return self.provider_of(live), live.provider_reason
        return choose(asked, spec, self._programs, bool(self._controller and not self._controller["local"]))

    def _image_sources(self, provider: Provider, spec: ClusterSpec) -> list[loading.ImageSource]:
        archives = spec.options.get("image_archives") or []
        if self._check_mode:
            absent = [archive for archive in archives if not Path(archive).exists()]
            self.warnings += [f"The image archive {archive} does not exist yet." for archive in absent]
            archives = [archive for archive in archives if archive not in absent]
        return loading.read_sources(provider, archives, spec.options.get("images") or [])

    def _new_record(
        self, spec: ClusterSpec, provider: Provider, reason: str, settings: dict[str, Any], found: Record | None
    ) -> Record:
        if not (found and found.provider == provider.name) and provider.is_foreign(spec.name):
            raise SeatrialError(
                f"A {provider.name} cluster {spec.name} exists that seatrial.k8s did not create; "
                "choose another name, or use it through the provider existing."
            )
        if found and found.ready and not found.owner and not self.is_usable(found):
            self.warnings.append(f"Cluster {spec.name} had stopped, so a new, empty one takes its place.")
        if found:
            folder = found.folder
        else:
            folder = (self.records.likely_folder if self._check_mode else self.records.new_folder)(spec.name)
        settings = {**provider.defaults, **settings}
        return Record(folder, provider.name, reason, settings, no_pods_reason=provider.no_pods_reason())

    def _create(
        self,
        provider: Provider,
        record: Record,
        spec: ClusterSpec,
        images: list[loading.ImageSource],
        replacing: Record | None,
    ) -> None:
        if replacing:
            self._remove(replacing)
        record.save()
        try:
            if record.owner and record.owner["local"]:
                start_reaper(record.folder, record.id, record.owner, provider.removal_commands(record))
            provider.create(record, spec)
            loading.load(provider, record, images)
            record.ready = True
            record.save()
        except BaseException:
            # The first error is the one to tell. If this fails too, the record stays for the next run.
            with contextlib.suppress(SeatrialError, OSError):
                self._remove(record)
            raise

    def _remove(self, record: Record) -> None:
        progress(f"removing cluster {record.name}")
        if record.ready:
            record.ready = False
            record.save()
        self.provider_of(record).delete(record)
        record.forget()


class InUse(SeatrialError):
    """The name is taken by a cluster that ends with another run."""


def _must_be_replaced(live: Record, provider: Provider, settings: Mapping[str, Any], spec: ClusterSpec) -> bool:
    """Only what the user asked for is compared. Raises if it differs and `replace` is not set."""
    has, wanted = {"provider": live.provider, **live.settings}, {"provider": provider.name, **settings}
    differences = [
        f"{key} is {json.dumps(has.get(key))}, not {json.dumps(value)}"
        for key, value in wanted.items()
        if has.get(key) != json.loads(json.dumps(value))
    ]
    if differences and not spec.options.get("replace"):
        raise SeatrialError(
            f"Cluster {spec.name} exists with other settings ({'; '.join(differences)}); "
            "set replace to make it anew, or choose another name."
        )
    return bool(differences)


def _described(record: Record | None) -> dict[str, Any]:
    """A cluster as a diff shows it."""
    if not record:
        return {}
    images = {name: identity.removeprefix("sha256:")[:12] for name, identity in record.images.items()}
    return {"name": record.name, "provider": record.provider, **record.settings, "images": images}
