# SPDX-License-Identifier: GPL-3.0-or-later
"""Custom resources that have no status, or are stale, failing or stuck in deletion, traced to their controller."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from ..._base.findings import Gap, Severity
from ..._base.objects import (
    Object,
    dig,
    each,
    group_of,
    grouped,
    is_terminating,
    labels_of,
    mapping,
    name_of,
    namespace_of,
)
from ..._snapshot.kinds import CRD, Key, is_custom, key_of
from ..facts.controllers import Controllers, controllers_of
from ..facts.links import GATEWAY_GROUP, custom_resources, made_from, makers_of
from ..facts.view import View
from ..facts.workloads import Workload, created
from ..health.declared import how_to_declare
from ..health.state import NO_STATUS, Health
from ..messages.log_lines import RECENT_SECONDS
from ..rule import LONG_WAIT, ON_CLUSTER, SHORT_WAIT, UNEXPLAINED, Cause, rule, still_starting
from ..wording import cut, evidence_of, listed, quoted, title
from .crds import with_missing_api
from .finalizers import is_overdue, stuck_finalizer
from .operator_faults import OperatorCheck, Symptom, has_status_subresource
from .resource_labels import not_selected
from .resource_links import Links
from .storage import PVC, source_of
from .webhooks import blamed_in

CODES = {
    "operator-absent": "No controller for a custom resource is installed.",
    "custom-resource-failing": "A custom resource's status, or its controller, reports that it failed.",
}

REACTION_SECONDS = 25
_PROGRESS_SECONDS = 600


@rule(ON_CLUSTER)
def unreconciled_resources(view: View) -> Iterator[Cause]:
    """Those in the scope, and then those that they depend on, wherever these are."""
    resources = list(filter(view.in_scope, custom_resources(view)))
    resources += filter(None, (source_of(view, pvc) for pvc in view.judged(PVC) if view.in_scope(pvc)))
    seen, unreadable = set(), []
    for resource in resources:  # the list grows
        if id(resource) in seen or not is_custom(key_of(resource).kind):
            continue
        seen.add(id(resource))
        if symptom := _symptom(view, resource, view.health(resource)):
            links = Links(view, resource)
            for cause in _causes(view, resource, symptom, links):
                status = evidence_of(resource, "status", f"{title(resource)} {symptom.text}")
                cause.affected, cause.evidence = [*cause.affected, resource], [*cause.evidence, status]
                resources += links.targets
                yield cause
        elif view.health(resource).state == "unknown" and view.in_scope(resource):
            unreadable.append((resource["kind"], resource))
    for kind, alike in grouped(unreadable).items():
        reason = f"{view.health(alike[0]).message}; {how_to_declare(alike[0])}"
        view.gaps.append(Gap(f"the health of {kind} {listed(map(name_of, alike))}", reason))


def _symptom(view: View, resource: Object, health: Health) -> Symptom | None:
    if is_terminating(resource):
        finalizers = listed(resource["metadata"].get("finalizers") or ())
        stuck = Symptom(f"is stuck in Terminating on finalizer {finalizers}", is_unobserved=True)
        return stuck if is_overdue(view, resource) else None
    if health.state == "suspended" or (not health.ready and _is_superseded(view, resource)):
        return None
    if health == NO_STATUS:
        return Symptom("has no status", is_unobserved=True)
    if health.stale:
        return Symptom(f"has a stale status: {health.message} (observedGeneration is behind)", is_unobserved=True)
    if health.state == "failed":
        return Symptom(f"reports {quoted(health.message)}", is_failed=True, is_terminal=health.terminal)
    if health.state == "progressing":
        return Symptom(f"reports {quoted(health.message)}", is_unobserved=_has_default_status(resource))
    return Symptom("is not being reconciled", is_failed=True) if _fails_repeatedly(view, resource) else None


def _is_superseded(view: View, resource: Object) -> bool:
    """Such as a CertificateRequest that failed, when a later one for the same Certificate succeeded."""
    for maker in (maker for maker in makers_of(view, resource) if view.health(maker).ready):
        attempts = (other for other in made_from(view, maker) if other["kind"] == resource["kind"])
        latest = view.cached(("latest", id(maker), resource["kind"]), partial(max, attempts, key=created))
        is_attempt = resource["kind"].endswith(("Request", "Order", "Revision", "Run", "Backup", "Workflow"))
        if is_attempt and view.health(latest).ready:
            return True
    return False


def _has_default_status(resource: Object) -> bool:
    """Whether the status comes from the CRD's schema, so that no controller wrote it. Gateway API dates it 1970."""
    writers, conditions = each(resource, "metadata", "managedFields"), each(resource, "status", "conditions")
    years = {str(entry.get("lastTransitionTime"))[:4] for entry in conditions}
    return years == {"1970"} or (len(writers) == 1 and not writers[0].get("subresource"))


def _fails_repeatedly(view: View, resource: Object) -> bool:
    """A controller that fails may leave an earlier, good status. Only logs that are read anyway are searched."""

    def recent_errors() -> list[str]:
        lines = (line for container in view.healthy_containers for line in view.log(container)[-20:])
        recent = (line.text for line in lines if view.now - (line.time or view.now) < RECENT_SECONDS / 3)
        return [text for text in recent if "Reconciler error" in text and "has been modified" not in text]

    about = re.compile(rf'["/= ]{re.escape(name_of(resource))}(?![\w.-])')
    errors = [text for text in view.cached("reconciler errors", recent_errors) if about.search(text)]
    if sum(resource["kind"].lower() in text.lower() for text in errors) < 2:
        return False
    return any(line.text == errors[-1] for container in view.healthy_containers for line in view.log(container)[-3:])


def _causes(view: View, resource: Object, symptom: Symptom, links: Links) -> list[Cause]:
    kind, namespace, _ = key_of(resource)
    crd = view.get(CRD, "", view.snapshot.definitions[kind]) if kind in view.snapshot.definitions else None
    has_state = bool(resource.get("status")) or is_terminating(resource)
    if crd and (has_state or _declares_status(crd)):
        controllers = view.cached(("controllers", kind, namespace), lambda: controllers_of(view, crd, namespace))
        return _trace(view, resource, crd, symptom, controllers, links)
    if not has_state:
        return []  # it is plain configuration; a CRD that could not be read has left a gap
    if is_terminating(resource):
        return [stuck_finalizer(view, resource)]
    return _missing(view, resource, symptom, links) or [_own_fault(view, resource, symptom, "", links)]


def _missing(view: View, resource: Object, symptom: Symptom, links: Links) -> list[Cause]:
    has_waited = symptom.is_failed or _unchanged_for(view, resource) > REACTION_SECONDS
    return list(links.missing(symptom.text, has_waited))


def _declares_status(crd: Object) -> bool:
    has_field = any("status" in mapping(version, "fields") for version in each(crd, "spec", "versions"))
    return has_field or has_status_subresource(crd)


def _trace(
    view: View, resource: Object, crd: Object, symptom: Symptom, found: Controllers, links: Links
) -> list[Cause]:
    checks = [OperatorCheck(view, resource, crd, workload, symptom) for workload in found.workloads]
    faults = [check.causes() for check in checks]
    if faults and all(faults):
        return faults[0]
    working = [check for check, causes in zip(checks, faults) if not causes]
    logged = next(filter(None, (check.logged_error() for check in working)), "")
    was_removed = found.searched and found.grants and not symptom.is_failed  # its RBAC is there, and no pod uses it
    if is_terminating(resource):
        cause = stuck_finalizer(view, resource)
        if logged:
            cause.summary += f" Its operator logs {quoted(logged)}."
        elif found.searched and not working:
            cause.summary += " No operator or controller for it is running."
    elif not working and (was_removed or (symptom.is_unobserved and not _has_outside_controller(view, crd))):
        cause = _no_operator(view, resource, crd, symptom, found)
    elif missing := _missing(view, resource, symptom, links):
        return missing
    elif not working and symptom.is_unobserved:
        cause = _no_operator(view, resource, crd, symptom, found)
        cause.caused_by = list(map(key_of, links.targets))
    else:
        cause = _own_fault(view, resource, symptom, logged, links)
        if working:
            cause.summary += f" Its operator is {working[0].operator.title} in {working[0].operator.namespace}."
        if cause.code == UNEXPLAINED and not resource.get("status"):
            cause = not_selected(view, resource) or cause
        filters = listed((setting for check in working for setting in check.unmatched_filters()), "")
        if filters and cause.code == UNEXPLAINED and symptom.is_unobserved and not _children(view, resource):
            cause.severity = "error"
            spec = cut(resource.get("spec"))
            cause.summary += f" The operator has {filters}, which this object does not name. Its spec is {spec}."
    cause.caused_by = [*cause.caused_by, *(check.operator.key for check in working if not check.operator.is_serving)]
    return [cause]


def _has_outside_controller(view: View, crd: Object) -> bool:
    """A cloud's controllers run where no pod shows them, but other objects of the API group have a status."""

    def groups() -> set[str]:
        written = (obj for obj in custom_resources(view) if obj.get("status") and not _has_default_status(obj))
        return {group_of(obj.get("apiVersion")) for obj in written}

    return dig(crd, "spec", "group") in view.cached("groups with a status", groups)


def _unchanged_for(view: View, resource: Object) -> float:
    edits = (entry for entry in each(resource, "metadata", "managedFields") if not entry.get("subresource"))
    return min([view.age(resource), *(view.since(entry.get("time")) for entry in edits)])


def _no_operator(view: View, resource: Object, crd: Object, symptom: Symptom, found: Controllers) -> Cause:
    if not found.searched:
        return still_starting(resource, f"it {symptom.text}, and this user may not look for its controller")
    has_status = bool(resource.get("status"))
    is_only_read = bool(found.readers) and not found.grants
    may_be_configuration = not has_status and (is_only_read or not has_status_subresource(crd))
    # A test cluster often has only the Gateway API's CRDs, on purpose.
    has_only_crds = dig(crd, "spec", "group") == GATEWAY_GROUP and not view.names(f"GatewayClass.{GATEWAY_GROUP}")
    if _unchanged_for(view, resource) < REACTION_SECONDS and not may_be_configuration and not has_only_crds:
        return still_starting(resource, "its controller has not acted on it yet")
    accounts = listed((f"{place}/{name}" for grant in found.grants for place, name in grant.accounts), "")
    why = f"no pod runs as ServiceAccount {accounts}, which has" if accounts else "no workload has"
    severity: Severity = "warning" if has_only_crds else "error"
    if may_be_configuration or (not has_status and _was_handled(view, resource)):
        severity = "info"
    return Cause(
        "operator-absent",
        resource,
        f"{title(resource)} {symptom.text}, and no operator or controller for {resource['kind']} is installed and "
        f"running in the cluster: {why} permission to manage {name_of(crd)}.",
        f"Install or start the operator for API group {dig(crd, 'spec', 'group')}. The CRD alone does nothing.",
        severity=severity,
        confidence="likely",
        fail_after=LONG_WAIT / 3,
        identity=("no operator", dig(crd, "spec", "group")),
    )


def _was_handled(view: View, resource: Object) -> bool:
    """An operator that runs outside the cluster leaves events, owned workloads or a finalizer."""
    has_second_writer = len(each(resource, "metadata", "managedFields")) > 1
    finalizer_added = has_second_writer and resource["metadata"].get("finalizers")
    return bool(finalizer_added or view.events(resource) or _children(view, resource, owned=True))


def _own_fault(view: View, resource: Object, symptom: Symptom, logged: str, links: Links) -> Cause:
    """Nothing is wrong with the controller, so the fault is in the object or in one that it needs, or there is none."""
    # A warning that a normal event followed is history, unless the status says that the resource failed.
    events = view.events(resource) if symptom.is_failed else view.events(resource)[:1]
    warning = next((event.get("message") for event in events if event.get("type") == "Warning"), "")
    summary = f"{title(resource)} {symptom.text}."
    if logged:
        summary += f" Its operator logs {quoted(logged)}."
    elif warning:
        summary += f" An event says {quoted(warning)}."
    caused_by = [key_of(resource), *map(key_of, links.targets), *_children(view, resource), *blamed_in(view, summary)]
    if symptom.is_failed or logged or warning:
        fix = f"Correct the spec of {title(resource)}, or provide what its operator asks for."
        fail_after = SHORT_WAIT if symptom.is_terminal else 3 * LONG_WAIT
        cause = Cause("custom-resource-failing", resource, summary, fix, caused_by=caused_by, fail_after=fail_after)
        return links.explained(with_missing_api(view, cause, links.said))
    if _unchanged_for(view, resource) < (REACTION_SECONDS if symptom.is_unobserved else _PROGRESS_SECONDS):
        return still_starting(resource, f"it {symptom.text}, and its controller may still be working on it", caused_by)
    kind_has_no_status = not any(other.get("status") for other in view.loaded(key_of(resource).kind))
    cause = Cause(
        UNEXPLAINED,
        resource,
        f"{summary} No rule explains why.",
        "Read its operator's log, and check any class, label or annotation by which the operator selects objects.",
        severity="info" if kind_has_no_status else "error",
        confidence="likely",
        caused_by=caused_by,
    )
    return links.explained(cause)


def _children(view: View, resource: Object, owned: bool = False) -> list[Key]:
    """The workloads that it owns, or that are named or labelled after it."""
    name = name_of(resource)
    deploys_to = dig(resource, "spec", "targetNamespace") or dig(resource, "spec", "destination", "namespace")
    places = dict.fromkeys(place for place in (namespace_of(resource), deploys_to) if place and isinstance(place, str))

    def is_named_after(workload: Workload) -> bool:
        labels = (*workload.labels.values(), *labels_of(workload.obj).values())
        return f"{workload.name}-".startswith(f"{name}-") or name in labels

    return [
        workload.key
        for place in places
        for workload in view.workloads_in(place)
        if any(owner is resource for owner in view.owners(workload.obj)) or (not owned and is_named_after(workload))
    ]
