# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether the user who installs may make every request that the install takes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._base.objects import group_of, grouped
from ..._snapshot.install import Rendered
from ..._snapshot.kinds import namespace_key
from ..._snapshot.questions import InstallerMay
from ..facts.view import View
from ..rule import BEFORE_INSTALL, Cause, rule

CODES = {"installer-forbidden": "The installing user lacks a permission that the install takes."}


@rule(BEFORE_INSTALL)
def installer_permissions(view: View) -> Iterator[Cause]:
    if view.install.apis is None or view.answer(InstallerMay("*", "*", "*")) is not False:
        return
    denied = {request: items for request, items in grouped(_requests(view)).items() if _is_denied(view, request, items)}
    if denied:
        verbs = grouped((_describe(request), request.verb) for request in denied)
        objects = [item.obj for items in denied.values() for item in items if item]
        yield Cause(
            "installer-forbidden",
            objects[0] if objects else view.install.release,
            f"The installer may not {'; '.join(', '.join(words) + ' ' + what for what, words in verbs.items())}.",
            "Grant these permissions, install as another user, or switch off the objects that need them.",
            affected=objects,
            identity="installer permissions",
        )


def _is_denied(view: View, request: InstallerMay, items: list[Rendered | None]) -> bool:
    """A role may grant a verb for some names only."""
    if view.answer(request) is not False:
        return False
    names = [item.name for item in items if item and request.verb in ("get", "patch", "delete")]
    return not names or False in [view.answer(replace(request, name=name)) for name in names]


def _describe(request: InstallerMay) -> str:
    resource = f"{request.resource}.{request.group}" if request.group else request.resource
    return f"{resource} in namespace {request.namespace}" if request.namespace else f"{resource} in the cluster"


def _requests(view: View) -> Iterator[tuple[InstallerMay, Rendered | None]]:
    install = view.install
    for item in install.objects:
        if item.plural and any(map(install.runs_now, install.phases_of(item))):
            for verb in _verbs(view, item):
                yield InstallerMay(verb, group_of(item.api_version), item.plural, item.namespace), item
    if install.is_chart:
        for verb in ("list", "create", "update"):
            yield InstallerMay(verb, "", install.record_resource, install.namespace), None
        if view.is_new(namespace_key(install.namespace)):
            yield InstallerMay("create", "", "namespaces"), None


def _verbs(view: View, item: Rendered) -> Iterator[str]:
    exists = item.is_ordinary and view.live(item.key) is not None
    if item.is_ordinary:
        yield "get"
    if not exists:
        yield "create"
    if exists or view.install.applies_server_side:
        yield "patch"
    if item.hooks and {"before-hook-creation", "hook-succeeded"} & set(item.delete_policies):
        yield "delete"
    if item.hooks and item.kind in ("Job", "Pod"):
        yield from ("list", "watch")
