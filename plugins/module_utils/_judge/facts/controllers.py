# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding the workloads that act on a kind of custom resource, in whichever namespace they run."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ..._base.objects import Object, containers_of, dig, name_of, namespace_of
from .container_state import Container, serving_containers, unready_containers
from .rbac import Grant, grants
from .view import View
from .workloads import Workload

_WRITES = {"*", "update", "patch"}
_ROLE_WORDS = re.compile(r"operator|controller|manager|reconciler")
_COMMON_WORDS = {"io", "com", "org", "dev", "k8s", "apps", "cluster", "example", "operator", "controller", "set"}
_MOST_NAMESPACES = 8


@dataclass
class Controllers:
    workloads: list[Workload] = field(default_factory=list)
    readers: list[Workload] = field(default_factory=list)  # may only read the kind, and do not look like its operator
    grants: list[Grant] = field(default_factory=list)  # whose role may write the kind
    searched: bool = False  # everything could be read, so an empty result means that there is none


def controllers_of(view: View, definition: Object, home: str) -> Controllers:
    """Finds them by their RBAC permissions on the kind, or else by a name or a log that mentions it."""
    group, plural = str(dig(definition, "spec", "group")), str(dig(definition, "spec", "names", "plural"))
    all_grants = grants(view, "", home)
    named = {id(grant): verbs for grant in all_grants if (verbs := _verbs_on(grant, group, plural))}
    found = Controllers(grants=[grant for grant in all_grants if named.get(id(grant), set()) & _WRITES])
    holders = [grant for grant in all_grants if id(grant) in named]
    places = list(dict.fromkeys(place for grant in holders for place, _ in grant.accounts))[:_MOST_NAMESPACES]
    entered = [view.load_namespace(place) for place in places]
    for grant in holders:
        for workload in _running_as(view, grant, home):
            acts = grant in found.grants or _resembles(workload, definition)
            (found.workloads if acts else found.readers).append(workload)
    found.workloads = list(dict.fromkeys(found.workloads)) or _by_resemblance(view, definition, home, all_grants)
    lists = ("ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding")
    found.searched = bool(found.workloads) or (all(entered) and all(map(view.covers, (*lists, "Deployment"))))
    return found


def _verbs_on(grant: Grant, group: str, plural: str) -> set[str]:
    return {
        verb
        for rule in grant.rules
        if group in (rule.get("apiGroups") or ())
        and {"*", plural, f"{plural}/status"} & set(rule.get("resources") or ())
        for verb in rule.get("verbs") or ()
    }


def _running_as(view: View, grant: Grant, home: str) -> list[Workload]:
    long_running = [workload for workload in view.workloads if not workload.is_batch and workload.template]
    exact = [workload for workload in long_running if (workload.namespace, workload.account) in grant.accounts]
    names = {name for _, name in grant.accounts} - {"default"}
    # A subject with the wrong namespace still shows which workload was meant.
    return exact or [workload for workload in long_running if workload.account in names and workload.namespace == home]


def _by_resemblance(view: View, definition: Object, home: str, all_grants: list[Grant]) -> list[Workload]:
    group = str(dig(definition, "spec", "group"))
    admins = {account for grant in all_grants if _verbs_on(grant, "*", "*") & _WRITES for account in grant.accounts}
    alike = [obj for obj in view.all("Deployment") if _shares_word(name_of(obj), definition)]
    for place in list(dict.fromkeys([*map(namespace_of, alike), *(place for place, _ in admins)]))[:_MOST_NAMESPACES]:
        view.load_namespace(place)
    found = []
    for workload in (workload for workload in view.workloads if not workload.is_batch and workload.template):
        is_near = workload.namespace == home or (workload.namespace, workload.account) in admins
        resembles = _resembles(workload, definition)
        has_account = workload.account != "default" or _ROLE_WORDS.search(workload.name)
        if (is_near and resembles) or ((resembles or (is_near and has_account)) and _mentions(view, workload, group)):
            found.append(workload)
    return found


def _resembles(workload: Workload, definition: Object) -> bool:
    images = (str(container.get("image")).rpartition("/")[2] for container in containers_of(workload.spec))
    return any(_shares_word(name, definition) for name in (workload.name, *images))


def _shares_word(name: str, definition: Object) -> bool:
    kind, group = str(dig(definition, "spec", "names", "kind")), str(dig(definition, "spec", "group"))
    words = {kind.lower(), group.split(".")[0], *(word.lower() for word in re.findall("[A-Z][a-z]+", kind)[:1])}
    return bool(_ROLE_WORDS.search(name)) and any(word in name for word in words - _COMMON_WORDS if len(word) > 2)


def _mentions(view: View, workload: Workload, group: str) -> bool:
    return any(group in line.text for container in containers_with_logs(workload) for line in view.log(container))


def containers_with_logs(workload: Workload) -> list[Container]:
    """The containers whose logs show what a controller does."""
    return [*serving_containers(workload), *unready_containers(workload)]
