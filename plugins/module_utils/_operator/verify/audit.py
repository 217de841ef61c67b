# SPDX-License-Identifier: GPL-3.0-or-later
"""What the audit log of our own clusters shows: who handles the copies, and the verbs that are never used."""

from __future__ import annotations

from ..._base.errors import SeatrialError
from ..._base.findings import Finding, Fix, Gap, ObjectRef, some_of
from ..._base.objects import Object, dig, labels_of, name_of
from ..._clients.kube.errors import ApiError
from ..._judge.facts.rbac import Grant, role_of
from ..._judge.operators.faults import FAULTS
from ..._judge.operators.permissions import WRITES, grants_permissions, unused_verbs, uses_in
from ..._judge.wording import title
from .controller import Controller
from .results import Verification
from .session import Session

_CODE = "operator-unused-permissions"
_RBAC = "rbac.authorization.k8s.io/v1"


def requests_by(session: Session, controller: Controller) -> list[Object]:
    """Empty where the log cannot be read, also if the kubelet that serves it does not answer."""
    try:
        return session.audit_log.requests_of(controller.user)
    except SeatrialError:
        return []


def has_written_a_copy(session: Session, controller: Controller) -> bool:
    """Or a child that is named after one."""
    names = [name_of(copy.original) for copy in session.copies if copy.original]
    writes = (event for event in requests_by(session, controller) if event["verb"] in WRITES)
    return any(name in (dig(event, "objectRef", "name") or "") for event in writes for name in names)


def compare_roles(session: Session, result: Verification) -> None:
    for controller in {controller.user: controller for controller in session.controllers}.values():
        try:
            uses = uses_in(requests_by(session, controller))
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
                if grants_permissions(uses):
                    summary += " It writes roles or bindings, and must keep the verbs that it grants in them."
                result.findings.append(Finding(_CODE, "info", ObjectRef.of(role), summary, Fix(FAULTS[_CODE].fix)))


def _roles_of(session: Session, controller: Controller) -> list[Object]:
    client, account = session.client, (controller.ref.namespace, controller.account)
    bindings = [
        obj for kind in ("ClusterRole", "Role") for obj in client.list(client.resource(_RBAC, f"{kind}Binding"))
    ]
    places = dict.fromkeys(role_of(binding) for binding in bindings if account in Grant(binding, None).accounts)
    roles = (client.get(client.resource(_RBAC, kind), name, namespace) for kind, namespace, name in places)
    # Kubernetes' own roles, such as view, are not the author's to change.
    return [role for role in roles if role and "kubernetes.io/bootstrapping" not in labels_of(role)]
