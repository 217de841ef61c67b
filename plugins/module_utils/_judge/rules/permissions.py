# SPDX-License-Identifier: GPL-3.0-or-later
"""Denied requests, traced to the role, binding or pod template that is wrong."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..._base.objects import Object, each, name_of, namespace_of
from ..._base.suggest import nearest
from ..._snapshot.kinds import BUILT_IN_GROUPS, stub
from ..._snapshot.needs import Access
from ..facts.container_state import Container, unready_containers
from ..facts.denials import Denial, denials_in, is_stopped_by_denial
from ..facts.rbac import Grant, covers, grants, role_of
from ..facts.view import View
from ..facts.workloads import Workload
from ..messages.log_lines import RECENT_SECONDS
from ..rule import LONG_WAIT, NEVER, ON_CLUSTER, SHORT_WAIT, Cause, rule
from ..wording import evidence_of, kubectl, listed, patch, title
from ..wording import replace as replace_field
from .bindings import dangling_role

CODES = {
    "permission-denied": "A user or ServiceAccount lacks an RBAC permission; the finding gives the rule to add.",
    "wrong-service-account": "The permissions were given to a ServiceAccount that the pods do not run as.",
}


@rule(ON_CLUSTER)
def denied_requests(view: View) -> Iterator[Cause]:
    for workload in view.active:
        for container in unready_containers(workload):
            is_unhealthy = container.has_crashed or (
                container.running_for is not None and not container.status.get("ready")
            )
            if is_unhealthy and (denials := denials_in(view, container)):
                cause = denial_cause(view, container, denials)
                stopped = is_stopped_by_denial(view, container)
                cause.severity, cause.affected = ("error", container.pods) if stopped else ("warning", [workload.obj])
                cause.fail_after = 2 * SHORT_WAIT if container.has_crashed else LONG_WAIT
                yield cause
    for container in view.healthy_containers:
        if denials := denials_in(view, container):
            cause = denial_cause(view, container, denials)
            cause.severity = "error" if _keeps_it_from_working(view, container, denials) else "warning"
            yield cause


def _keeps_it_from_working(view: View, container: Container, denials: list[Denial]) -> bool:
    """For a Ready pod. An operator's custom resources show whether it works, so the rule for those decides."""
    recent = [d for d in denials if view.now - (d.lines[-1].time or view.now) < RECENT_SECONDS]
    recent = [denial for denial in recent if denial.access.resource != "events"]
    if any(denial.access.resource == "leases" for denial in recent):
        return True
    account = (container.namespace, container.workload.account)
    rules = (rule for grant in grants(view, container.namespace) if account in grant.accounts for rule in grant.rules)
    is_operator = any({*(rule.get("apiGroups") or ())} - BUILT_IN_GROUPS - {"*"} for rule in rules)
    last = view.log(container)[-3:]
    return not is_operator and any(len(d.lines) > 1 or d.lines[-1] in last for d in recent)


def denial_cause(view: View, container: Container, denials: Sequence[Denial]) -> Cause:
    cause = permission_cause(view, container.workload, [denial.access for denial in denials])
    cause.evidence = [
        *(evidence_of(container.pod, "log", denial.lines[-1].text) for denial in denials[:2]),
        *cause.evidence,
    ]
    if not all(denial.confirmed for denial in denials):
        cause.confidence, cause.evidence = "likely", cause.evidence[:-1]
    return cause


@dataclass
class _MissingAccess:
    """The requests that one ServiceAccount is denied, with the bindings that could allow them."""

    view: View
    workload: Workload
    requests: list[Access]
    grants: list[Grant]

    @property
    def account(self) -> tuple[str, str]:
        return self.requests[0].account_namespace, self.requests[0].account

    @property
    def own(self) -> list[Grant]:
        return [grant for grant in self.grants if self.account in grant.accounts]

    @property
    def subject(self) -> str:
        what = "; ".join(
            f"{listed(verbs)} {_qualified(resource, group)} "
            + (f"in namespace {place}" if place else "at the cluster scope")
            for (group, resource, place), verbs in self.verbs_by_resource().items()
        )
        return f"{self.workload.title}, as ServiceAccount {self.account[1]}, is forbidden by RBAC to {what}"

    def verbs_by_resource(self) -> dict[tuple[str, str, str], list[str]]:
        verbs: dict[tuple[str, str, str], list[str]] = {}
        for access in self.requests:
            known = verbs.setdefault((access.group, access.resource, access.namespace), [])
            known += [] if access.verb in known else [access.verb]
        return verbs

    def rules(self) -> list[Object]:
        return [
            {"apiGroups": [g], "resources": [r], "verbs": verbs}
            for (g, r, _), verbs in self.verbs_by_resource().items()
        ]


def permission_cause(view: View, workload: Workload, denied: list[Access]) -> Cause:
    """One cause for all that an account is denied."""
    places = [workload.namespace, *filter(None, (access.namespace for access in denied))]
    missing = _MissingAccess(view, workload, [*denied, *_next_denials(view, denied)], grants(view, *places))
    cause = _wrong_subject(missing) or _missing_role(missing) or _too_narrow(missing) or _missing_rule(missing)
    cause.affected, cause.identity, cause.fail_after = [workload.obj], ("permissions", missing.account), NEVER
    cause.evidence = [
        evidence_of(workload.obj, "access-review", f"{denied[0].user} may not {denied[0].verb} {denied[0].resource}")
    ]
    return cause


def _next_denials(view: View, denied: list[Access]) -> list[Access]:
    """What the client will be denied next: it watches after a list, gets after a watch, and writes a Lease it reads."""
    following = {("list", False): ("watch",), ("watch", False): ("get",), ("get", True): ("create", "update")}
    ahead = (
        replace(access, verb=verb, name=access.name if verb == "update" else "")
        for access in denied
        for verb in following.get((access.verb, access.resource == "leases"), ())
    )
    return [access for access in ahead if view.allowed(access, essential=False) is False]


def _wrong_subject(missing: _MissingAccess) -> Cause | None:
    """A binding that grants the permission, but to a subject that no pod runs as."""
    view, (home, account), first = missing.view, missing.account, missing.requests[0]
    in_use = {workload.account for workload in view.workloads_in(home)}
    for grant in (
        grant for grant in missing.grants if grant.permits(first) and grant.reaches(first) and grant not in missing.own
    ):
        for index, subject in enumerate(each(grant.binding, "subjects")):
            place, name = subject.get("namespace") or namespace_of(grant.binding), subject.get("name", "")
            if subject.get("kind") != "ServiceAccount":
                misnamed = subject.get("kind") == "User" and name == account
            elif place != home:
                misnamed = name == account and (name != "default" or bool(namespace_of(grant.binding)))
                misnamed = misnamed and not _runs_there(view, place, name)
            elif view.absent("ServiceAccount", home, name):
                misnamed = account == "default" or bool(nearest(name, [account], 0.5)) or not missing.own
            elif name not in in_use and not missing.own:
                return _wrong_account(missing, grant, name)
            else:
                misnamed = False
            if misnamed:
                return _misnamed(missing, grant, index, f"{subject.get('kind')} {name} in namespace {place}")
    return None


def _runs_there(view: View, namespace: str, account: str) -> bool:
    return any(workload.account == account for workload in view.workloads_in(namespace))


def _misnamed(missing: _MissingAccess, grant: Grant, index: int, named: str) -> Cause:
    home, account = missing.account
    right = {"kind": "ServiceAccount", "name": account, "namespace": home}
    return Cause(
        "binding-wrong",
        grant.binding,
        f"{missing.subject}. {title(grant.role or {})} allows that, "
        f"but the subject of {title(grant.binding)} is {named}.",
        f"Make the binding's subject ServiceAccount {account} in namespace {home}.",
        commands=[replace_field(grant.binding, f"/subjects/{index}", right)],
    )


def _wrong_account(missing: _MissingAccess, grant: Grant, name: str) -> Cause:
    return Cause(
        "wrong-service-account",
        missing.workload.obj,
        f"{missing.subject}. {title(grant.binding)} grants that permission to ServiceAccount {name}, "
        "which no pod uses.",
        f"Set serviceAccountName: {name} in the pod template.",
        commands=missing.workload.patch_pods({"serviceAccountName": name}),
    )


def _missing_role(missing: _MissingAccess) -> Cause | None:
    for grant in missing.own:
        if missing.view.absent(*role_of(grant.binding)):
            cause = dangling_role(missing.view, grant.binding)
            cause.summary = f"{missing.subject}. {cause.summary}"
            cause.fix += f" It needs {_format(missing.rules())}."
            return cause
    return None


def _too_narrow(missing: _MissingAccess) -> Cause | None:
    first = missing.requests[0]
    grant = next((grant for grant in missing.own if grant.permits(first) and not grant.reaches(first)), None)
    if grant is None:
        return None
    needed = (
        f"a Role and RoleBinding in namespace {first.namespace}"
        if first.namespace
        else "a ClusterRole and ClusterRoleBinding"
    )
    return Cause(
        "binding-wrong",
        grant.binding if role_of(grant.binding)[0] == "ClusterRole" else stub("ServiceAccount", *missing.account),
        f"{missing.subject}. {title(grant.role or {})} has the rule, but {title(grant.binding)} grants that permission "
        f"only within namespace {namespace_of(grant.binding)}.",
        f"Grant it with {needed}: {_format(missing.rules())}. Or limit the program to its own namespace.",
        commands=_new_role(missing),
    )


def _missing_rule(missing: _MissingAccess) -> Cause:
    first = missing.requests[0]
    usable = [grant for grant in missing.own if grant.is_editable and all(map(grant.reaches, missing.requests))]
    grant = max(usable, key=lambda grant: _similarity(grant, first), default=None)
    if grant is None or grant.role is None:
        unbound = [r for r in missing.view.all("Role", missing.account[0]) if Grant({}, r).permits(first)]
        hint = "".join(
            f" {title(role)} has the rule, but no RoleBinding binds it to this account." for role in unbound[:1]
        )
        kind = (
            "Role and RoleBinding"
            if all(a.namespace for a in missing.requests)
            else "ClusterRole and ClusterRoleBinding"
        )
        return Cause(
            "permission-denied",
            stub("ServiceAccount", *missing.account),
            f"{missing.subject}: no role that is bound to it grants this permission.{hint}",
            f"Create a {kind} for ServiceAccount {missing.account[1]} with {_format(missing.rules())}.",
            commands=_new_role(missing),
        )
    additions = [{"op": "add", "path": "/rules/-", "value": rule} for rule in missing.rules()]
    return Cause(
        "permission-denied",
        grant.role,
        f"{missing.subject}: {title(grant.role)} lacks this permission.{_near_rule(grant, first)}",
        f"Add to {title(grant.role)}: {_format(missing.rules())}.",
        commands=[
            patch(grant.role, additions, "json")
            if grant.rules
            else replace_field(grant.role, "/rules", missing.rules())
        ],
    )


def _similarity(grant: Grant, access: Access) -> tuple[int, ...]:
    resources = {resource for rule in grant.rules for resource in rule.get("resources") or ()}
    groups = {group for rule in grant.rules for group in rule.get("apiGroups") or ()}
    for_leases = "leader" in name_of(grant.binding)
    stem = access.resource.partition("/")[0]
    return stem in resources, for_leases == (stem == "leases"), access.group in groups, len(grant.rules)


def _near_rule(grant: Grant, access: Access) -> str:
    for entry in grant.rules:
        resources = entry.get("resources") or ()
        if covers(entry, access.group, access.resource):
            names = f", for resourceNames {listed(entry['resourceNames'])}" if entry.get("resourceNames") else ""
            return f" It allows only the verbs {listed(entry.get('verbs') or ())}{names}."
        if access.resource in resources:
            groups = json.dumps(entry.get("apiGroups"))
            return f' It names {access.resource} under apiGroups {groups}, not "{access.group}".'
        if "/" in access.resource and access.resource.partition("/")[0] in resources:
            return f" A subresource such as {access.resource} needs a rule of its own."
    return ""


def _qualified(resource: str, group: str) -> str:
    return f"{resource}.{group}" if group else resource


def _format(rules: list[Object]) -> str:
    return " and ".join("{" + ", ".join(f"{k}: {json.dumps(v)}" for k, v in rule.items()) + "}" for rule in rules)


def _new_role(missing: _MissingAccess) -> list[str]:
    home, account = missing.account
    commands = []
    for (group, resource, place), verbs in missing.verbs_by_resource().items():
        plural, slash, subresource = resource.partition("/")
        kind = "role" if place else "clusterrole"
        owner = account if place == home else f"{home}-{account}"
        name = "-".join([owner, *verbs, resource.replace("/", "-")])
        full = f"{_qualified(plural, group)}{slash}{subresource}"
        commands += [
            kubectl(place, "create", kind, name, f"--verb={','.join(verbs)}", f"--resource={full}"),
            kubectl(place, "create", f"{kind}binding", name, f"--{kind}={name}", f"--serviceaccount={home}:{account}"),
        ]
    return commands
