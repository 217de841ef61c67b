# SPDX-License-Identifier: GPL-3.0-or-later
"""Custom resources that have no status, or are stale, failing or stuck in deletion, traced to their controller."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._base.findings import Gap
from ..._base.objects import Object, dig, each, is_terminating, mapping, name_of, namespace_of
from ..._snapshot.kinds import Key, is_custom, key_of
from ..facts.controllers import Controllers, controllers_of
from ..facts.view import View
from ..health.assess import assess
from ..health.state import NO_STATUS, Health
from ..messages.log_lines import RECENT_SECONDS
from ..rule import LONG_WAIT, ON_CLUSTER, SHORT_WAIT, UNEXPLAINED, Cause, rule, still_starting
from ..wording import cut, evidence_of, listed, quoted, title
from .crds import DEFINITION
from .finalizers import is_overdue, stuck_finalizer
from .operator_faults import OperatorCheck, Symptom, has_status_subresource
from .webhooks import blamed_in

CODES = {
    "operator-absent": "No controller for a custom resource is installed.",
    "custom-resource-failing": "A custom resource's status, or its controller, reports that it failed.",
}

REACTION_SECONDS = 25
_PROGRESS_SECONDS = 600


@rule(ON_CLUSTER)
def unreconciled_resources(view: View) -> Iterator[Cause]:
    for kind in filter(is_custom, view.snapshot.kinds()):
        unreadable = []
        for resource in filter(view.in_scope, view.loaded(kind)):
            health = assess(resource)
            if symptom := _symptom(view, resource, health):
                for cause in _causes(view, resource, symptom):
                    status = evidence_of(resource, "status", f"{title(resource)} {symptom.text}")
                    cause.affected, cause.evidence = [*cause.affected, resource], [*cause.evidence, status]
                    yield cause
            elif health.state == "unknown":
                unreadable.append(resource)
        if unreadable:
            what = f"the health of {unreadable[0]['kind']} {listed(map(name_of, unreadable))}"
            view.gaps.append(Gap(what, assess(unreadable[0]).message))


def _symptom(view: View, resource: Object, health: Health) -> Symptom | None:
    if is_terminating(resource):
        finalizers = listed(resource["metadata"].get("finalizers") or ())
        stuck = Symptom(f"is stuck in Terminating on finalizer {finalizers}", is_unobserved=True)
        return stuck if is_overdue(view, resource) else None
    if health.state == "suspended":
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


def _causes(view: View, resource: Object, symptom: Symptom) -> list[Cause]:
    kind, namespace, _ = key_of(resource)
    crd = view.get(DEFINITION, "", view.snapshot.definitions[kind]) if kind in view.snapshot.definitions else None
    has_state = bool(resource.get("status")) or is_terminating(resource)
    if crd and (has_state or _declares_status(crd)):
        controllers = view.cached(("controllers", kind, namespace), lambda: controllers_of(view, crd, namespace))
        return _trace(view, resource, crd, symptom, controllers)
    if not has_state:
        return []  # it is plain configuration; a CRD that could not be read has left a gap
    return [stuck_finalizer(view, resource) if is_terminating(resource) else _own_fault(view, resource, symptom, "")]


def _declares_status(crd: Object) -> bool:
    has_field = any("status" in mapping(version, "fields") for version in each(crd, "spec", "versions"))
    return has_field or has_status_subresource(crd)


def _trace(view: View, resource: Object, crd: Object, symptom: Symptom, found: Controllers) -> list[Cause]:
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
    elif not working and (symptom.is_unobserved or was_removed):
        cause = _no_operator(view, resource, crd, symptom, found)
    else:
        cause = _own_fault(view, resource, symptom, logged)
        if working:
            cause.summary += f" Its operator is {working[0].operator.title} in {working[0].operator.namespace}."
        filters = listed((setting for check in working for setting in check.unmatched_filters()), "")
        if filters and cause.code == UNEXPLAINED and symptom.is_unobserved and not _children(view, resource):
            cause.severity = "error"
            spec = cut(resource.get("spec"))
            cause.summary += f" The operator has {filters}, which this object does not name. Its spec is {spec}."
    cause.caused_by = [*cause.caused_by, *(check.operator.key for check in working if not check.operator.is_serving)]
    return [cause]


def _unchanged_for(view: View, resource: Object) -> float:
    edits = (entry for entry in each(resource, "metadata", "managedFields") if not entry.get("subresource"))
    return min([view.age(resource), *(view.since(entry.get("time")) for entry in edits)])


def _no_operator(view: View, resource: Object, crd: Object, symptom: Symptom, found: Controllers) -> Cause:
    if not found.searched:
        return still_starting(resource, f"it {symptom.text}, and this user may not look for its controller")
    has_status = bool(resource.get("status"))
    is_only_read = bool(found.readers) and not found.grants
    may_be_configuration = not has_status and (is_only_read or not has_status_subresource(crd))
    if _unchanged_for(view, resource) < REACTION_SECONDS and not may_be_configuration:
        return still_starting(resource, "its controller has not acted on it yet")
    accounts = listed((f"{place}/{name}" for grant in found.grants for place, name in grant.accounts), "")
    why = f"no pod runs as ServiceAccount {accounts}, which has" if accounts else "no workload has"
    return Cause(
        "operator-absent",
        resource,
        f"{title(resource)} {symptom.text}, and no operator or controller for {resource['kind']} is installed and "
        f"running in the cluster: {why} permission to manage {name_of(crd)}.",
        f"Install or start the operator for API group {dig(crd, 'spec', 'group')}. The CRD alone does nothing.",
        severity="info" if may_be_configuration or (not has_status and _was_handled(view, resource)) else "error",
        confidence="likely",
        fail_after=LONG_WAIT / 3,
        identity=(name_of(crd), namespace_of(resource)),
    )


def _was_handled(view: View, resource: Object) -> bool:
    """An operator that runs outside the cluster leaves events, owned workloads or a finalizer."""
    has_second_writer = len(each(resource, "metadata", "managedFields")) > 1
    finalizer_added = has_second_writer and resource["metadata"].get("finalizers")
    return bool(finalizer_added or view.events(resource) or _children(view, resource, owned=True))


def _own_fault(view: View, resource: Object, symptom: Symptom, logged: str) -> Cause:
    """Nothing is wrong with the controller, so the fault is in the object or in what it owns, or there is none yet."""
    # A warning that a normal event followed is history, unless the status says that the resource failed.
    events = view.events(resource) if symptom.is_failed else view.events(resource)[:1]
    warning = next((event.get("message") for event in events if event.get("type") == "Warning"), "")
    summary = f"{title(resource)} {symptom.text}."
    if logged:
        summary += f" Its operator logs {quoted(logged)}."
    elif warning:
        summary += f" An event says {quoted(warning)}."
    caused_by = [key_of(resource), *_children(view, resource), *blamed_in(view, summary)]
    if symptom.is_failed or logged or warning:
        fix = f"Correct the spec of {title(resource)}, or provide what its operator asks for."
        fail_after = SHORT_WAIT if symptom.is_terminal else 3 * LONG_WAIT
        return Cause("custom-resource-failing", resource, summary, fix, caused_by=caused_by, fail_after=fail_after)
    if _unchanged_for(view, resource) < (REACTION_SECONDS if symptom.is_unobserved else _PROGRESS_SECONDS):
        return still_starting(resource, f"it {symptom.text}, and its controller may still be working on it", caused_by)
    kind_has_no_status = not any(other.get("status") for other in view.loaded(key_of(resource).kind))
    return Cause(
        UNEXPLAINED,
        resource,
        f"{summary} No rule explains why.",
        "Read its operator's log, and check any class, label or annotation by which the operator selects objects.",
        severity="info" if kind_has_no_status else "error",
        confidence="likely",
        caused_by=caused_by,
    )


def _children(view: View, resource: Object, owned: bool = False) -> list[Key]:
    """The workloads that it owns, or that are named or labelled after it."""
    name = name_of(resource)
    return [
        workload.key
        for workload in view.workloads_in(namespace_of(resource))
        if any(owner is resource for owner in view.owners(workload.obj))
        or (not owned and (f"{workload.name}-".startswith(f"{name}-") or name in workload.labels.values()))
    ]
