# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading what the cluster holds of a release's objects, and of those that they name."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from .._base.findings import Gap
from .._clients.helm.history import read_history
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import Resource
from .._clients.kube.errors import ApiError
from .._judge.facts.pod_references import references_of
from .._judge.wording import listed
from .._snapshot.kinds import KNOWN, Key, key_of, kind_name
from .dialled import own_calls
from .links import issuer_of
from .plan import CERTIFICATE, Plan, grouped, guarded, namespace_key
from .trust import callers

_PARALLEL_REQUESTS = 12
_QUOTAS = Resource("v1", "ResourceQuota", "resourcequotas")
_T = TypeVar("_T")
_R = TypeVar("_R")


def in_parallel(work: Callable[[_T], _R], inputs: Iterable[_T]) -> list[_R]:
    pool = ThreadPoolExecutor(_PARALLEL_REQUESTS)
    try:
        return list(pool.map(work, inputs))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def survey(client: KubeClient, plan: Plan) -> list[Gap]:
    """Fills the plan's `live` and `history`."""
    resources = {kind_name(item.api_version, item.kind): item for item in client.discovery().preferred()}
    wanted = list(guarded("the objects that the release names", _wanted(plan)))
    keys = {key for key in wanted if isinstance(key, Key)}
    namespaces = {namespace_key(name) for name in (plan.release.namespace, *(key.namespace for key in keys)) if name}
    refused: dict[Key, str] = {}

    def read(key: Key) -> None:
        resource = resources.get(key.kind)
        try:
            nowhere = resource is None or plan.is_absent(namespace_key(key.namespace)) or "/" in key.name
            plan.live[key] = None if nowhere or not resource else client.get(resource, key.name, key.namespace)
        except ApiError as error:
            refused[key] = error.message

    in_parallel(read, namespaces)
    in_parallel(read, keys - namespaces)
    in_parallel(
        lambda key: _read_quotas(client, plan, key.name), (key for key in namespaces if not plan.is_absent(key))
    )
    unread = grouped((key.kind, key) for key in sorted(refused) if plan.providers(key))
    gaps = [gap for gap in wanted if isinstance(gap, Gap)] + [
        Gap(f"whether {kind} {listed(key.name for key in keys)} exists already", refused[keys[0]])
        for kind, keys in unread.items()
    ]
    return gaps + (_read_history(client, plan) if plan.is_chart else [])


def _wanted(plan: Plan) -> Iterator[Key]:
    yield from (entry.key for entry in plan.entries if entry.item.name)
    for entry in plan.workloads:
        for reference in references_of(entry.pod_spec):
            yield Key(reference.kind, entry.namespace if KNOWN[reference.kind].namespaced else "", reference.name)
    yield from (caller.certificate for caller in callers(plan) if caller.certificate)
    yield from (call.service for call in own_calls(plan))
    yield from filter(None, map(issuer_of, plan.of_kind(CERTIFICATE)))


def _read_quotas(client: KubeClient, plan: Plan, namespace: str) -> None:
    # The shared rules list them too, and report the gap.
    with contextlib.suppress(ApiError):
        plan.live.update({key_of(quota): quota for quota in client.list(_QUOTAS, namespace)})


def _read_history(client: KubeClient, plan: Plan) -> list[Gap]:
    try:
        plan.history = read_history(client, plan.release.name, plan.release.namespace)
    except ApiError as error:
        return [Gap("earlier revisions of the release", error.message)]
    return []
