# SPDX-License-Identifier: GPL-3.0-or-later
"""When each object exists, given the order in which Helm runs hooks and removes them."""

from __future__ import annotations

from collections.abc import Iterable

from .._base.findings import Severity
from .._clients.helm.rendered import is_kept
from .._snapshot.kinds import Key
from .plan import CRD, Entry, Plan

INSTALL = "install"  # the moment at which ordinary objects are created or updated
_SOON = (INSTALL, "pre-install", "post-install", "test")


def moments_of(plan: Plan, entry: Entry) -> list[str]:
    """The moments still to come at which an object is created."""
    past = ("pre-install", "post-install") if plan.is_upgrade else ()
    return [phase for phase in entry.hooks if phase not in past] if entry.hooks else [INSTALL]


def severity_at(moments: Iterable[str], upgrading: bool = False) -> Severity:
    """A fault in a hook that this install does not run is a risk, and nothing is broken yet."""
    soon = (*_SOON, "pre-upgrade", "post-upgrade") if upgrading else _SOON
    return "error" if any(moment in soon for moment in moments) else "warning"


def is_in_time(plan: Plan, key: Key, user: Entry, moment: str) -> bool:
    """Whether an object that the release renders is there when `user` is created at this moment."""
    providers = plan.providers(key)
    removed_with_release = moment == "post-delete" and any(provider.is_ordinary for provider in providers)
    if plan.already(key) and not removed_with_release:
        return True
    return any(_precedes(plan, provider, user, moment) for provider in providers)


def outlives_its_phase(hook: Entry) -> bool:
    return "hook-succeeded" not in hook.item.delete_policies or hook.kind == CRD


def _precedes(plan: Plan, provider: Entry, user: Entry, moment: str) -> bool:
    first, last = ("pre-upgrade", "post-upgrade") if plan.is_upgrade else ("pre-install", "post-install")
    if provider.goes_first:
        return True
    if not provider.hooks:
        return is_kept(provider.obj) if moment == "post-delete" else moment != first
    if moment in provider.hooks and _runs_before(plan, provider, user):
        return True
    earlier = set() if moment == first else {first} if moment in (INSTALL, last) else {first, last}
    if moment.startswith("post-"):
        earlier.add(moment.replace("post-", "pre-"))
    return outlives_its_phase(provider) and bool(earlier & set(provider.hooks))


def _runs_before(plan: Plan, one: Entry, other: Entry) -> bool:
    """By weight, then name, then kind. Helm waits only for Jobs and Pods, so other hooks can wait for later ones."""
    ranks = [(entry.item.weight, entry.item.name) for entry in (one, other)]
    in_order = ranks[0] < ranks[1] or (ranks[0] == ranks[1] and plan.entries.index(one) < plan.entries.index(other))
    return in_order or (bool(other.template) and other.kind not in ("Job", "Pod"))
