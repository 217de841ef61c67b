# SPDX-License-Identifier: GPL-3.0-or-later
"""Roles and their bindings. They show where a permission belongs; only an access review says whether it is held."""

from __future__ import annotations

from typing import NamedTuple

from ..._base.objects import Object, dig, each, name_of, namespace_of
from ..._snapshot.needs import Access
from .view import View

_BUILT_IN_ROLES = ("admin", "edit", "view", "cluster-admin")


class Grant(NamedTuple):
    binding: Object
    role: Object | None  # None when roleRef names nothing that we can see

    @property
    def accounts(self) -> list[tuple[str, str]]:
        """The namespace and name of each ServiceAccount among the subjects."""
        subjects = (subject for subject in each(self.binding, "subjects") if subject.get("kind") == "ServiceAccount")
        return [(str(s.get("namespace") or namespace_of(self.binding)), str(s.get("name"))) for s in subjects]

    @property
    def rules(self) -> list[Object]:
        return each(self.role, "rules")

    @property
    def is_editable(self) -> bool:
        name = name_of(self.role or {})
        return (
            bool(name)
            and name not in _BUILT_IN_ROLES
            and not name.startswith("system:")
            and not dig(self.role, "aggregationRule")
        )

    def reaches(self, access: Access) -> bool:
        return namespace_of(self.binding) in ("", access.namespace)

    def permits(self, access: Access) -> bool:
        """Whether the role has a rule for the request, whatever the binding's subjects and namespace are."""
        return any(
            covers(rule, access.group, access.resource)
            and {"*", access.verb} & set(rule.get("verbs") or ())
            and (not rule.get("resourceNames") or access.name in rule["resourceNames"])
            for rule in self.rules
        )


def covers(rule: Object, group: str, resource: str) -> bool:
    return bool({"*", group} & set(rule.get("apiGroups") or ()) and {"*", resource} & set(rule.get("resources") or ()))


def grants(view: View, *namespaces: str) -> list[Grant]:
    """The cluster's bindings and those of some namespaces, each with its role. The empty name means all namespaces."""
    bindings = view.all("ClusterRoleBinding")
    for namespace in dict.fromkeys(namespaces):
        view.covers("Role", namespace)
        bindings = bindings + view.all("RoleBinding", namespace)
    view.covers("ClusterRole")
    return [Grant(binding, view.get(*role_of(binding))) for binding in {id(b): b for b in bindings}.values()]


def role_of(binding: Object) -> tuple[str, str, str]:
    kind = "Role" if dig(binding, "roleRef", "kind") == "Role" else "ClusterRole"
    return kind, namespace_of(binding) if kind == "Role" else "", str(dig(binding, "roleRef", "name"))
