# SPDX-License-Identifier: GPL-3.0-or-later
"""The verbs that the operator's roles allow and that it never used, on a cluster that has our audit log."""

from __future__ import annotations

from ..._base.findings import Finding, Fix, Gap, ObjectRef, some_of
from ..._base.objects import Object, name_of
from ..._clients.kube.errors import ApiError
from ..._cluster.audit import requests_of
from ..._judge.facts.rbac import Grant, role_of
from ..._judge.operators.faults import FAULTS
from ..._judge.operators.permissions import unused_verbs, uses_in
from ..._judge.wording import title
from .controller import Controller
from .results import Verification
from .session import Session

_CODE = "operator-unused-permissions"
_RBAC = "rbac.authorization.k8s.io/v1"


def compare_roles(session: Session, result: Verification) -> None:
    for controller in session.controllers:
        try:
            uses = uses_in(requests_of(session.client, controller.user))
            roles = _roles_of(session, controller) if uses else []
        except ApiError:
            uses, roles = set(), []
        if not uses:
            reason = "the cluster has no audit log of ours that can be read"
            result.not_covered.append(Gap("whether the operator uses all of its permissions", reason))
        for role in roles:
            if unused := unused_verbs(role, uses):
                entries = [{"role": title(role), "resource": name, "verbs": verbs} for name, verbs in unused.items()]
                result.unused_permissions += entries
                listed = some_of([f"{name} ({', '.join(verbs)})" for name, verbs in unused.items()])
                summary = f"{title(role)} allows requests that the operator never made: {listed}."
                result.findings.append(Finding(_CODE, "info", ObjectRef.of(role), summary, Fix(FAULTS[_CODE].fix)))


def _roles_of(session: Session, controller: Controller) -> list[Object]:
    client, account = session.client, (controller.ref.namespace, controller.account)
    bindings = [
        obj for kind in ("ClusterRole", "Role") for obj in client.list(client.resource(_RBAC, f"{kind}Binding"))
    ]
    places = dict.fromkeys(role_of(binding) for binding in bindings if account in Grant(binding, None).accounts)
    roles = (client.get(client.resource(_RBAC, kind), name, namespace) for kind, namespace, name in places)
    return [role for role in roles if role and not name_of(role).startswith("system:")]
