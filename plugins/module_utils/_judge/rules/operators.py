# SPDX-License-Identifier: GPL-3.0-or-later
"""Custom resources that are untouched, stale, failing or stuck in deletion, traced to their controller."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..._base.objects import Object, annotations_of, dig, each, is_terminating, mapping, name_of, namespace_of
from ..._snapshot.kinds import Key, is_custom, key_of
from ..facts.controllers import Controllers, controllers_of
from ..facts.view import View
from ..health.assess import assess
from ..health.state import NO_STATUS
from ..messages.log_lines import RECENT_SECONDS
from ..rule import LONG_WAIT, ON_CLUSTER, STARTING, UNEXPLAINED, Cause, rule
from ..wording import cut, evidence_of, listed, quoted, title
from .crds import DEFINITION
from .finalizers import is_overdue, stuck_finalizer
from .operator_faults import Neglect, has_status_subresource
from .webhooks import blamed_in

CODES = {
    "operator-absent": "No controller for a custom resource is installed.",
    "custom-resource-failing": "A custom resource's status, or its controller, reports that it failed.",
}

REACTION_SECONDS = 25
_PROGRESS_SECONDS = 600
_BAD_WHEN_TRUE = re.compile(r"Degraded|Fail|Error|Stalled|Invalid|NotReady")
_GOOD_WHEN_TRUE = re.compile(r"(Ready|Available|Sync\w*|Success|Succeeded|Healthy|Installed|Deployed|Applied)$")
_BAD_WHEN_FALSE = ("Synced", "Reconciled", "Valid", "Accepted", "ResolvedRefs")
_IDLE_ON_PURPOSE = re.compile(r"=False \w*(Suspend|Paused|Stopped|Hibernat|ScaledTo|ScaledDown|Disabled)")
_FAILURE_WORDS = re.compile(
    r"fail|error|invalid|not ?found|missing|denied|forbidden|cannot|could not|unable|unsupported|not supported|exist"
    r"|reject|exceed|must |unknown|refused|conflict",
    re.IGNORECASE,
)


class _Ailment(NamedTuple):
    state: str  # completes "KIND NAME ..."
    unseen: bool = False  # its controller has not reacted to the present spec
    failing: bool = False


@rule(ON_CLUSTER)
def unreconciled_resources(view: View) -> Iterator[Cause]:
    found: dict[tuple[str, str], Controllers] = {}
    for kind in filter(is_custom, view.snapshot.kinds()):
        for resource in filter(view.in_scope, view.loaded(kind)):
            ailment = _ailment(view, resource)
            definition = _definition_of(view, resource) if ailment else None
            if ailment and definition and _expects_a_controller(definition, resource, ailment):
                place = (kind, namespace_of(resource))
                found[place] = found.get(place) or controllers_of(view, definition, namespace_of(resource))
                for cause in _trace(view, resource, definition, ailment, found[place]):
                    cause.affected = [*cause.affected, resource]
                    cause.evidence = [
                        *cause.evidence,
                        evidence_of(resource, "status", f"{title(resource)} {ailment.state}"),
                    ]
                    yield cause
            elif ailment and not definition:
                yield from _without_definition(view, resource, ailment)


def _ailment(view: View, resource: Object) -> _Ailment | None:
    if is_terminating(resource):
        finalizers = listed(resource["metadata"].get("finalizers") or ())
        return (
            _Ailment(f"is stuck in Terminating on finalizer {finalizers}", True) if is_overdue(view, resource) else None
        )
    paused = (key for key, value in annotations_of(resource).items() if "pause" in key and value != "false")
    if any(paused) or any(dig(resource, "spec", field) is True for field in ("paused", "suspend")):
        return None
    health, conditions = assess(resource), each(resource, "status", "conditions")
    if health == NO_STATUS or (conditions and all(_is_placeholder(entry) for entry in conditions)):
        return _Ailment("has no status", unseen=True)
    if health.stale:
        return _Ailment(f"is stale, as {health.message} (observedGeneration is behind)", unseen=True)
    bad = [entry for entry in conditions if _is_bad(entry)]
    if health.state in ("ready", "unknown", "suspended") and (not bad or health.message == "ready"):
        return _Ailment("is not being reconciled", failing=True) if _fails_repeatedly(view, resource) else None
    said = "; ".join(f"{c.get('type')}={c.get('status')} {c.get('reason', '')}: {c.get('message', '')}" for c in bad)
    details = [dig(resource, "status", field) for field in ("reason", "message", "error", "lastError")]
    said = cut(" ".join(map(str, filter(None, [said or health.message, *details]))))
    failing = health.state == "failed" or bool(_FAILURE_WORDS.search(said) or "Degraded=True" in said)
    if _IDLE_ON_PURPOSE.search(said) and not failing:
        return None
    writers = each(resource, "metadata", "managedFields")
    is_default = len(writers) == 1 and not writers[0].get("subresource")  # of the schema: nobody wrote this status
    return _Ailment(f'reports "{said}"', is_default and not failing, failing)


def _fails_repeatedly(view: View, resource: Object) -> bool:
    """Its status may be from better days. Only logs that are read anyway are searched."""

    def recent_errors() -> list[str]:
        lines = (line for container in view.healthy_containers for line in view.log(container)[-20:])
        recent = (line.text for line in lines if view.now - (line.time or view.now) < RECENT_SECONDS / 3)
        return [text for text in recent if "Reconciler error" in text and "has been modified" not in text]

    about = re.compile(rf'["/= ]{re.escape(name_of(resource))}(?![\w.-])')
    errors = [text for text in view.cached("reconciler errors", recent_errors) if about.search(text)]
    said = [line.text for container in view.healthy_containers for line in view.log(container)[-3:]] if errors else []
    return sum(resource["kind"].lower() in text.lower() for text in errors) >= 2 and errors[-1] in said


def _is_placeholder(entry: Object) -> bool:
    """A schema's default for the status, as the Gateway API has it."""
    return str(entry.get("lastTransitionTime")).startswith("1970-")


def _is_bad(entry: Object) -> bool:
    kind, status = str(entry.get("type")), entry.get("status")
    if _BAD_WHEN_TRUE.search(kind):
        return status == "True" and not kind.startswith(("NoErr", "NoFail"))
    if _GOOD_WHEN_TRUE.search(kind) and re.search("Fail|Error|Invalid|NotFound", str(entry.get("reason"))):
        return status == "False"
    return status == "False" and kind in (*_BAD_WHEN_FALSE, "Ready", "Available")


def _definition_of(view: View, resource: Object) -> Object | None:
    name = view.snapshot.definitions.get(key_of(resource).kind)
    return view.get(DEFINITION, "", name) if name else None


def _expects_a_controller(definition: Object, resource: Object, ailment: _Ailment) -> bool:
    """Many custom resources are plain configuration."""
    has_field = any("status" in mapping(version, "fields") for version in each(definition, "spec", "versions"))
    return not ailment.unseen or is_terminating(resource) or has_field or has_status_subresource(definition)


def _without_definition(view: View, resource: Object, ailment: _Ailment) -> Iterator[Cause]:
    """With no right to read CRDs, or for a kind that has none, only the object itself can tell."""
    if is_terminating(resource):
        yield stuck_finalizer(view, resource)
    elif not ailment.unseen:
        yield _on_its_own(view, resource, ailment, "")


def _trace(view: View, resource: Object, definition: Object, ailment: _Ailment, found: Controllers) -> list[Cause]:
    neglects = [Neglect(view, resource, definition, w, *ailment) for w in found.workloads]
    faults = [neglect.causes() for neglect in neglects]
    if faults and all(faults):
        return faults[0]
    able = [neglect for neglect, causes in zip(neglects, faults) if not causes]
    complaint = next(filter(None, (neglect.complaint() for neglect in able)), "")
    if is_terminating(resource):
        cause = stuck_finalizer(view, resource)
        cause.summary += f" Its operator says {quoted(complaint)}." if complaint else ""
        cause.summary += " No operator or controller for it is running." * (found.searched and not able)
    elif able or not ailment.unseen:
        cause = _on_its_own(view, resource, ailment, complaint)
        cause.summary += "".join(f" Its operator is {n.operator.title} in {n.operator.namespace}." for n in able[:1])
        choosers = listed((text for neglect in able for text in neglect.choosers()), "")
        if choosers and cause.code == UNEXPLAINED and ailment.unseen and not _children(view, resource):
            cause.severity = "error"
            cause.summary += (
                f" That has {choosers}, which this object does not name; its spec is {cut(resource.get('spec'))}."
            )
        if found.searched and not able and not ailment.failing and found.grants:
            cause = _absent(view, resource, definition, ailment, found)
    else:
        cause = _absent(view, resource, definition, ailment, found)
    cause.caused_by = [*cause.caused_by, *(neglect.operator.key for neglect in able if not neglect.operator.is_serving)]
    return [cause]


def _unchanged_for(view: View, resource: Object) -> float:
    edits = (entry for entry in each(resource, "metadata", "managedFields") if not entry.get("subresource"))
    return min([view.age(resource), *(view.since(entry.get("time")) for entry in edits)])


def _absent(view: View, resource: Object, definition: Object, ailment: _Ailment, found: Controllers) -> Cause:
    kind, group = resource["kind"], dig(definition, "spec", "group")
    if not found.searched:
        return Cause(
            STARTING, resource, f"it {ailment.state}, and we may not look for its controller", "", severity="info"
        )
    accounts = listed((f"{place}/{name}" for grant in found.grants for place, name in grant.accounts), "")
    why = f"no pod runs as ServiceAccount {accounts}, which has" if accounts else "no workload has"
    may_be_configuration = (found.readers and not found.grants) or not has_status_subresource(definition)
    is_tended = not dig(resource, "status") and bool(view.events(resource) or _children(view, resource, owned=True))
    if _unchanged_for(view, resource) < REACTION_SECONDS and not may_be_configuration:
        return Cause(STARTING, resource, "its controller has yet to act on it", "", severity="info")
    return Cause(
        "operator-absent",
        resource,
        f"{title(resource)} {ailment.state}, because no operator or controller for {kind} is installed and running: "
        f"{why} the rights to manage {name_of(definition)}.",
        f"Install the operator for API group {group}; the CRD alone does nothing.",
        severity="info" if may_be_configuration or is_tended else "error",
        confidence="likely",  # it could run outside the cluster
        fail_after=LONG_WAIT / 3,
        identity=(name_of(definition), namespace_of(resource)),
    )


def _on_its_own(view: View, resource: Object, ailment: _Ailment, complaint: str) -> Cause:
    """Its controller seems able, so the fault is in the object, in what it owns, or not there yet."""
    warning = next((str(event.get("message")) for event in view.warnings(resource)), "")
    said = (
        f" Its operator's log says {quoted(complaint)}."
        if complaint
        else f" An event says {quoted(warning)}." * bool(warning)
    )
    summary = f"{title(resource)} {ailment.state}.{said}"
    caused_by = [key_of(resource), *_children(view, resource), *blamed_in(view, summary)]
    if ailment.failing or said:
        fix = f"Correct the spec of {title(resource)}, or provide what its operator asks for."
        return Cause("custom-resource-failing", resource, summary, fix, caused_by=caused_by, fail_after=3 * LONG_WAIT)
    waited = _unchanged_for(view, resource)
    if waited < (REACTION_SECONDS if ailment.unseen else _PROGRESS_SECONDS):
        return Cause(
            STARTING,
            resource,
            f"it {ailment.state}, and its controller may still be at work",
            "",
            severity="info",
            caused_by=caused_by,
        )
    siblings = view.loaded(key_of(resource).kind)
    never_reports = not dig(resource, "status") and not any(sibling.get("status") for sibling in siblings)
    return Cause(
        UNEXPLAINED,
        resource,
        f"{summary} No rule explains why.",
        "Read its operator's log, and check any class, label or annotation by which the operator chooses objects.",
        severity="info" if never_reports else "error",
        confidence="likely",
        caused_by=caused_by,
    )


def _children(view: View, resource: Object, owned: bool = False) -> list[Key]:
    """What it owns, or what is named or labelled after it."""
    name = name_of(resource)
    return [
        workload.key
        for workload in view.workloads_in(namespace_of(resource))
        if any(owner is resource for owner in view.owners(workload.obj))
        or (not owned and (f"{workload.name}-".startswith(f"{name}-") or name in workload.labels.values()))
    ]
