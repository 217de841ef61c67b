# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether the installer may make every request that the install takes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .._base.findings import Finding, Fix, Gap
from .._base.objects import dig, group_of
from .._clients.helm.history import release_store
from .._clients.kube.client import KubeClient
from .._clients.kube.errors import ApiError
from .plan import Entry, Plan, grouped, namespace_key
from .survey import in_parallel
from .timeline import moments_of, severity_at


class _Request(NamedTuple):
    group: str
    resource: str
    namespace: str
    verb: str

    @property
    def subject(self) -> str:
        place = f"in namespace {self.namespace}" if self.namespace else "in the cluster"
        return f"{self.resource}{'.' * bool(self.group)}{self.group} {place}"


def installer_permissions(client: KubeClient, plan: Plan) -> Iterator[Finding | Gap]:
    needs = grouped(_requests(plan))

    def is_allowed(request: _Request) -> bool:
        names = [entry.name for entry in needs[request] if entry and request.verb in ("get", "patch", "delete")]
        asked = request._asdict()
        return client.can_i(asked) or (bool(names) and all(client.can_i({**asked, "name": name}) for name in names))

    try:
        if client.can_i({"verb": "*", "group": "*", "resource": "*"}):
            return
        denied = [request for request, allowed in zip(needs, in_parallel(is_allowed, needs)) if not allowed]
    except ApiError as error:
        yield Gap("the installer's permissions", error.message)
        return
    if denied:
        verbs = grouped((request.subject, request.verb) for request in denied)
        entries = [entry for request in denied for entry in needs[request] if entry]
        yield Finding(
            "installer-forbidden",
            "error",
            entries[0].ref if entries else plan.ref,
            f"The installer may not {'; '.join(', '.join(words) + ' ' + what for what, words in verbs.items())}.",
            Fix("Grant these permissions, install as another user, or switch off the objects that need them."),
            affected=tuple(dict.fromkeys(entry.ref for entry in entries if entry.ref != entries[0].ref)),
            source=plan.locator.locate(entries[0].item) if entries else plan.whole_chart,
        )


def _requests(plan: Plan) -> Iterator[tuple[_Request, Entry | None]]:
    namespace = plan.release.namespace
    for entry in plan.entries:
        plural = (
            entry.resource.plural if entry.resource else dig(plan.definition_of(entry.item), "spec", "names", "plural")
        )
        if plural and severity_at(moments_of(plan, entry), plan.is_upgrade) == "error":
            group = group_of(entry.item.api_version)
            yield from ((_Request(group, str(plural), entry.namespace, verb), entry) for verb in _verbs(plan, entry))
    if plan.is_chart:
        store = release_store()
        yield from ((_Request("", store.plural, namespace, verb), None) for verb in ("list", "create", "update"))
    if plan.is_chart and plan.is_absent(namespace_key(namespace)):
        yield _Request("", "namespaces", "", "create"), None


def _verbs(plan: Plan, entry: Entry) -> list[str]:
    exists = entry.is_ordinary and bool(plan.live.get(entry.key))
    verbs = ["get"] * entry.is_ordinary + ["create"] * (not exists) + ["patch"] * (exists or plan.applies_server_side)
    if entry.hooks and {"before-hook-creation", "hook-succeeded"} & set(entry.item.delete_policies):
        verbs.append("delete")
    return verbs + ["list", "watch"] * (bool(entry.hooks) and entry.kind in ("Job", "Pod"))
