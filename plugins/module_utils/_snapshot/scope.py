# SPDX-License-Identifier: GPL-3.0-or-later
"""What a diagnosis is about."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from .._base.findings import ObjectRef
from .._base.objects import Object


@dataclass(frozen=True)
class Scope:
    """A cause is reported, wherever it lies, when it touches something in the scope.

    `label_selector`, `release_name` and `objects` narrow the namespaces to what matches any of them, with all it owns.
    """

    namespaces: tuple[str, ...] = ()
    all_namespaces: bool = False
    label_selector: str | None = None
    release_name: str | None = None
    objects: tuple[ObjectRef, ...] = ()
    custom_health: Sequence[Object] = field(default=(), compare=False)  # how the user's own kinds are read
    with_old_hooks: bool = True  # whether `release_name` takes in hooks and tests that are not among `objects`

    @property
    def narrowed(self) -> bool:
        return bool(self.label_selector or self.release_name or self.objects)

    @property
    def places(self) -> tuple[str, ...]:
        """The namespaces to read; the empty name stands for all."""
        if self.all_namespaces:
            return ("",)
        return tuple(sorted({*self.namespaces, *(ref.namespace for ref in self.objects)} - {""}))

    def describe(self) -> str:
        plural = "s" if len(self.places) > 1 else ""
        place = "all namespaces" if self.all_namespaces else f"namespace{plural} {', '.join(self.places)}"
        release = f"release {self.release_name} in " if self.release_name else ""
        return release + place + (f" ({self.label_selector})" if self.label_selector else "")
