# SPDX-License-Identifier: GPL-3.0-or-later
"""What the release's own pods may do through the API, which tells what they may create at run time."""

from __future__ import annotations

from collections.abc import Iterator

from .._base.objects import Object, each, labels_of, mapping
from .._base.selectors import selects
from .._snapshot.kinds import Key
from .plan import Entry, Plan, grouped

_EVERYTHING = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}
_BUILT_IN_RULES = {
    "cluster-admin": [_EVERYTHING],
    "admin": [{**_EVERYTHING, "apiGroups": [""]}],
    "edit": [{**_EVERYTHING, "apiGroups": [""]}],
}


def bindings_by_account(plan: Plan) -> dict[tuple[str, str], list[Entry]]:
    return grouped(
        ((str(subject.get("namespace") or binding.namespace), str(subject.get("name"))), binding)
        for binding in plan.of_kind("RoleBinding", "ClusterRoleBinding")
        for subject in each(binding.obj, "subjects")
        if subject.get("kind") == "ServiceAccount"
    )


def role_of(binding: Entry) -> Key:
    role = mapping(binding.obj, "roleRef")
    return Key(str(role.get("kind")), binding.namespace if role.get("kind") == "Role" else "", str(role.get("name")))


def holders(plan: Plan, verbs: str, group: str, resource: str, namespace: str = "", name: str = "") -> list[Entry]:
    """The workloads that have one of the verbs, which are parted by spaces."""
    bindings = bindings_by_account(plan)
    wanted = {"apiGroups": {group}, "resources": {resource}, "verbs": set(verbs.split())}

    def allows(rule: Object) -> bool:
        matches = all((values | {"*"}) & set(_words(rule, part)) for part, values in wanted.items())
        return matches and name in (_words(rule, "resourceNames") or [name])

    return [
        workload
        for workload in plan.workloads
        for held in [bindings.get((workload.namespace, workload.account), [])]
        if any(allows(rule) for b in held if b.namespace in ("", namespace) for rule in rules_of(plan, b))
    ]


def rules_of(plan: Plan, binding: Entry) -> Iterator[Object]:
    key = role_of(binding)
    role = plan.eventual(key)
    yield from each(role, "rules") if role else _BUILT_IN_RULES.get(key.name, ())
    for selector in each(role, "aggregationRule", "clusterRoleSelectors"):
        for part in plan.of_kind("ClusterRole"):
            if selects(selector, labels_of(part.obj)):
                yield from each(part.obj, "rules")


def _words(rule: Object, part: str) -> list[str]:
    words = rule.get(part)
    return [str(word) for word in words] if isinstance(words, list) else []
