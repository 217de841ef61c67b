# SPDX-License-Identifier: GPL-3.0-or-later
"""When each object of a release exists, given the order in which Helm runs hooks and deletes them."""

from __future__ import annotations

from ..._snapshot.install import INSTALL, Install, Rendered
from ..._snapshot.kinds import CRD, Key
from .view import View


def exists_in_time(view: View, key: Key, user: Rendered, phase: str) -> bool:
    """Whether an object that the release renders is there when Helm creates `user` in this phase."""
    providers = view.install.all_named(key)
    is_uninstalled = phase == "post-delete" and any(provider.is_ordinary for provider in providers)
    if view.before_release(key) and not is_uninstalled:
        return True
    return any(_precedes(view.install, provider, user, phase) for provider in providers)


def outlives_its_phase(hook: Rendered) -> bool:
    return "hook-succeeded" not in hook.delete_policies or hook.kind == CRD


def _precedes(install: Install, provider: Rendered, user: Rendered, phase: str) -> bool:
    first, last = install.hook_phases
    if provider.is_in_crds_folder:
        return True
    if not provider.hooks:
        return provider.is_kept if phase == "post-delete" else phase != first
    if phase in provider.hooks and _runs_before(install, provider, user):
        return True
    earlier = set() if phase == first else {first} if phase in (INSTALL, last) else {first, last}
    if phase.startswith("post-"):
        earlier.add(phase.replace("post-", "pre-"))
    return outlives_its_phase(provider) and bool(earlier & set(provider.hooks))


def _runs_before(install: Install, one: Rendered, other: Rendered) -> bool:
    """By weight, then name, then kind. Helm waits only for Jobs and Pods, so other hooks can wait for later ones."""
    ranks = [(item.weight, item.name, install.objects.index(item)) for item in (one, other)]
    return ranks[0] < ranks[1] or (bool(other.pod_template) and other.kind not in ("Job", "Pod"))
