# SPDX-License-Identifier: GPL-3.0-or-later
"""What preflight must know about the install that would follow."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from .._base.objects import Object
from .._clients.helm.rendered import RenderedRelease


@dataclass(frozen=True)
class InstallContext:
    helm_major: int = 3
    render: Callable[[str, bool], RenderedRelease] | None = None  # (chart folder, as an upgrade), with the same values
    prerequisites: tuple[Object, ...] = ()  # objects that go in first
    may_upgrade: bool = True  # false where a release that is already there must not be taken over
    repairs_release: bool = False  # the failed or pending release is our own, and the install will repair it
