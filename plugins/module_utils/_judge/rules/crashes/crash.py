# SPDX-License-Identifier: GPL-3.0-or-later
"""What a finder is given, and what it returns."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...._base.findings import Confidence
from ...._base.objects import Object
from ...._snapshot.questions import QuotedKeys
from ...facts.container_state import Container
from ...facts.mounts import Mount, mount_at, mount_note, mounts_of
from ...facts.pod_references import references_of
from ...facts.settings import Setting, command_line, environment, without_printing
from ...facts.view import View
from ...rule import SHORT_WAIT
from ...wording import cut

_PATH = re.compile(r"(?<![\w:/.])/[\w.@-]+(?:/[\w.@-]+)*")
_REPORTER = re.compile(r"/\S+(:\d+|: line \d+|: \d+:)|\bfrom \S*/\S+")
_PROGRAM_PATH = re.compile(r"(/usr(/local)?)?/s?bin/.*|.*\.(go|py|js|rb|sh)|/dev/(null|std\w+)")


class Hint(NamedTuple):
    code: str
    note: str
    fix: str
    fail_after: float = SHORT_WAIT
    at: Object | None = None
    commands: Sequence[str] = ()
    confidence: Confidence = "proven"
    may_be_remote: bool = False  # a failed call, if the log shows one, explains the crash better


@dataclass
class Crash:
    view: View
    container: Container
    lines: list[str]  # the fatal line of its log, then those that go with it
    reason: str = ""  # the part of them that `says` reads

    @cached_property
    def text(self) -> str:
        return " | ".join(cut(line, 300) for line in self.lines)

    @cached_property
    def settings(self) -> dict[str, Setting]:
        return environment(self.view, self.container.workload, self.container.spec)

    @cached_property
    def command(self) -> str:
        return without_printing(command_line(self.container.spec, self.settings))

    @property
    def message(self) -> str:
        """Its lines without the frames of a traceback, whose paths are no settings."""
        return " ".join(line for line in self.lines if not line.startswith('File "'))

    def quoted_keys(self, config_map: str) -> Mapping[str, int]:
        """The keys of a ConfigMap that hold something which the message repeats, each with its line or 0."""
        question = QuotedKeys(self.container.namespace, config_map, self.message)
        return (self.view.answer(question, essential=False) if self.message else None) or {}

    @cached_property
    def mounts(self) -> list[Mount]:
        return mounts_of(self.container)

    @property
    def paths(self) -> list[str]:
        """The data and configuration paths in the reason, or else in all its lines."""
        named = (_data_paths(text) for text in (self.reason, " ".join(self.lines)))
        return next(filter(None, named), [])

    @property
    def sought_paths(self) -> list[str]:
        """All paths in the fatal line, but for those of the script or module that reports the fault."""
        return [path.rstrip(".") for path in _PATH.findall(_REPORTER.sub("", "".join(self.lines[:1])))]

    @cached_property
    def configured_paths(self) -> list[str]:
        values = [setting.value for name, setting in self.settings.items() if not name.endswith("PATH")]
        return _data_paths(" ".join([self.command, *values, self.container.spec.get("workingDir") or ""]))

    @property
    def mount(self) -> str:
        """A sentence on the volume at a path that the log names, or else at one that the command names."""
        paths = [*self.paths, *_PATH.findall(self.text), *([] if self.paths else _PATH.findall(self.command))]
        return next(filter(None, (mount_note(self.view, self.container, path) for path in paths)), "")

    @property
    def data_mount(self) -> Mount | None:
        """Where it writes. Programs often name a file relative to their data directory, or name none."""
        if self.paths:
            return next(filter(None, (mount_at(self.container, path) for path in self.paths)), None)
        configured = [mount_at(self.container, path) for path in self.configured_paths]
        writable = (mount for mount in self.mounts if mount.is_writable)
        return max(writable, key=lambda mount: (bool(mount.claim), mount in configured), default=None)

    @property
    def sources(self) -> list[str]:
        """The ConfigMaps and Secrets that it reads. Containers with the same sources and error have the same fault."""
        references = references_of(self.container.pod_spec)
        return sorted({ref.name for ref in references if ref.kind in ("ConfigMap", "Secret")})

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.reason, re.IGNORECASE))


def _data_paths(text: str) -> list[str]:
    return [path.rstrip(".") for path in _PATH.findall(text) if not _PROGRAM_PATH.fullmatch(path)]
