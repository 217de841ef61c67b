# SPDX-License-Identifier: GPL-3.0-or-later
"""What the API server says to a dry run of each object, and of one Pod for each pod template.

Every refusal becomes a finding or a gap, unless it comes only from the circumstances of the dry run.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._base.fields import FieldPath, format_field, parse_field
from ..._base.findings import Gap
from ..._base.objects import grouped
from ..._snapshot.install import Install, Rendered
from ..._snapshot.kinds import Key
from ..._snapshot.questions import DryRun, DryRunAnswer, SchemaCheck
from ..facts.crd_schemas import served_version
from ..facts.rbac import role_of
from ..facts.service_users import WEBHOOK_KINDS
from ..facts.view import View
from ..messages.refusals import TEMPORARY, UNREADABLE, Reason, Refusal, find_refusals, parse_refusal
from ..rule import BEFORE_INSTALL, Cause, rule
from ..wording import cut, evidence_of, listed
from .admission import level_set_by_release

CODES = {
    "api-deprecated": "An object uses an API version that the cluster marks as deprecated.",
    "duplicate-list-entry": "A variable or port is listed twice, which server-side apply refuses.",
    "unknown-field": "An object has a field that its kind does not have.",
}

_DENIED = ("admission-denied", "Change the object to meet that policy, or have the policy exempt it.")
_OUT_OF_RANGE = ("limit-range", "Bring the resources within the namespace's LimitRange.")
_INVALID = ("object-invalid", "Correct the field that the message names.")
_CODES_AND_FIXES = {
    Reason.WEBHOOK_DENIED: _DENIED,
    Reason.POLICY_DENIED: _DENIED,
    Reason.ADMISSION_PLUGIN: _DENIED,
    Reason.POLICY_BROKEN: ("admission-denied", "Correct the policy, which fails with an error of its own."),
    Reason.SECURITY_CONTEXT_CONSTRAINTS: _DENIED,
    Reason.LIMIT_RANGE: _OUT_OF_RANGE,
    Reason.ESCALATION: (
        "installer-forbidden",
        "Install as a user who holds these permissions, or may escalate and bind.",
    ),
    Reason.WEBHOOK_FAILED: ("webhook-unreachable", "Repair the webhook's back end, or delete a left-over webhook."),
    Reason.POD_SECURITY: (
        "pod-security",
        "Set the fields that the message names, or use a namespace with a lower level.",
    ),
    Reason.QUOTA_NEEDS_RESOURCES: ("quota-needs-resources", "Set the resources that it counts, or add a LimitRange."),
    Reason.QUOTA_EXCEEDED: ("quota-exceeded", "Ask for less, or raise the ResourceQuota."),
    Reason.TOO_LARGE: ("object-too-large", "Shorten it, or split it into several objects."),
    Reason.IMMUTABLE: ("field-immutable", "Keep the value that the cluster has, or delete the object first."),
    Reason.SERVICE_ACCOUNT_MISSING: ("service-account-missing", "Create the ServiceAccount, or correct its name."),
    Reason.PRIORITY_CLASS_MISSING: ("priority-class-missing", "Create the PriorityClass, or correct its name."),
    Reason.RUNTIME_CLASS_MISSING: ("runtime-class-missing", "Create the RuntimeClass, or correct its name."),
}
_QUOTAS = (Reason.QUOTA_EXCEEDED, Reason.QUOTA_NEEDS_RESOURCES)
_BY_POLICY = (Reason.WEBHOOK_DENIED, Reason.POLICY_DENIED, Reason.ADMISSION_PLUGIN, Reason.POD_SECURITY)
_NEEDS_QUOTES = re.compile("cannot unmarshal (number|bool) .* of type string|expected string")
_DUPLICATE = re.compile(r"hides previous definition|duplicate (port definition|name)")


@rule(BEFORE_INSTALL)
def refused_objects(view: View) -> Iterator[Cause]:
    unchecked = []
    for item in view.install.objects:
        for run, answer in _dry_runs(view, item):
            if run.request != "pod":
                yield from _warnings(view.install, item, answer)
            refusal = parse_refusal(answer.refusal)
            if not answer.refusal or _is_circumstantial(view, run, answer, refusal):
                continue
            if reason := _why_unchecked(run, answer, refusal):
                unchecked.append((reason, run.subject))
                continue
            yield _refused(run, answer, refusal)
            if answer.status in (400, 422) or refusal.reason in UNREADABLE:
                break  # a Pod made from an invalid template would only repeat the fault
    view.gaps += [Gap(f"the dry run of {listed(names)}", reason) for reason, names in grouped(unchecked).items()]


def _dry_runs(view: View, item: Rendered) -> list[tuple[DryRun, DryRunAnswer]]:
    if not item.is_served or not view.was_looked_up(item.key):
        return []
    is_update = item.is_ordinary and view.live(item.key) and not view.install.starts_afresh
    runs = [DryRun(item, "update" if is_update else "create")]
    if item.pod_template and item.kind != "Pod":
        runs.append(DryRun(item, "pod"))
    return [(run, answer) for run in runs if (answer := view.answer(run))]


def _is_circumstantial(view: View, run: DryRun, answer: DryRunAnswer, refusal: Refusal) -> bool:
    """Whether the real request will not meet this refusal. Quotas are asked last, so all else has passed then."""
    item, reason = run.item, refusal.reason
    if answer.in_stand_in and reason in _QUOTAS:
        return True
    if reason in (Reason.QUOTA_EXCEEDED, Reason.ALREADY_ALLOCATED):
        return run.request != "update" and view.live(item.key) is not None  # it competes with the one that it replaces
    if reason is Reason.POD_SECURITY:
        return bool(level_set_by_release(view, item.namespace))
    is_binding = item.kind in ("RoleBinding", "ClusterRoleBinding")
    return answer.status == 404 and is_binding and Key(*role_of(item.obj)) in view.snapshot.planned


def _why_unchecked(run: DryRun, answer: DryRunAnswer, refusal: Refusal) -> str:
    reason = refusal.reason
    if reason is Reason.FORBIDDEN:
        return f"the installer may not {refusal['verb']} {refusal['resource']}"
    if answer.stand_ins_differ or (answer.in_stand_in and reason is Reason.LIMIT_RANGE):
        return f"namespace {run.item.namespace} does not exist yet, and the namespaces tried in its place refuse it"
    lacks_default_account = reason is Reason.SERVICE_ACCOUNT_MISSING and refusal["by"] == "default"
    is_verdict = answer.status in (400, 403, 413, 422) or reason in (*_CODES_AND_FIXES, *UNREADABLE)
    if lacks_default_account or reason in (Reason.NO_DRY_RUN, *TEMPORARY) or not is_verdict:
        return cut(refusal.complaint)
    return ""


def _refused(run: DryRun, answer: DryRunAnswer, refusal: Refusal) -> Cause:
    item, reason, complaint = run.item, refusal.reason, cut(refusal.complaint, 700)
    code, fix = _CODES_AND_FIXES.get(reason, _INVALID)
    if _NEEDS_QUOTES.search(complaint):
        fix = "Quote the value in the template, with `| quote`."
    cause = Cause(code, item.obj, f"The API server refuses {run.subject}: {complaint}", fix, affected=[item.obj])
    cause.evidence = [evidence_of(item.obj, "dry-run", complaint)]
    cause.field = _field_of(run, answer, refusal)
    # These identities are also those of the rules that work out the same faults, so the engine reports each once.
    cause.identity = {
        Reason.WEBHOOK_FAILED: ("webhook", refusal["by"]),
        Reason.QUOTA_EXCEEDED: ("quota", item.namespace, refusal["by"]),
        Reason.QUOTA_NEEDS_RESOURCES: ("unset", item.namespace, refusal["by"]),
    }.get(reason, ("limit-range" if reason is Reason.REQUEST_ABOVE_LIMIT else code, item.key))
    if answer.in_stand_in and reason in _BY_POLICY:
        cause.confidence = "likely"
        if "namespace" in refusal.why.lower() and reason is not Reason.POD_SECURITY:
            cause.severity = "warning"
            cause.summary += f" This was tried in another namespace, because {item.namespace} does not exist yet."
    return cause


def _field_of(run: DryRun, answer: DryRunAnswer, refusal: Refusal) -> FieldPath:
    in_pod_spec = run.item.pod_spec_field if run.item.pod_template else ()
    if in_pod_spec and refusal.reason in (Reason.POD_SECURITY, Reason.LIMIT_RANGE, *_QUOTAS):
        part = "securityContext" if refusal.reason is Reason.POD_SECURITY else "resources"
        return (*in_pod_spec, "containers", 0, part)
    blamed = [refusal["field"]] if refusal.reason is Reason.IMMUTABLE else [*answer.fields, refusal["field"]]
    return (*(in_pod_spec[:-1] if run.request == "pod" else ()), *parse_field(blamed[0]))


def _warnings(install: Install, item: Rendered, answer: DryRunAnswer) -> Iterator[Cause]:
    unknown = [found["field"] for text in answer.warnings for found in find_refusals(text, Reason.UNKNOWN_FIELD)]
    if unknown:
        yield _unknown_fields(install, item, unknown)
    if repeated := [text for text in answer.warnings if item.pod_template and _is_repeated_in_one_list(text)]:
        yield Cause(
            "duplicate-list-entry",
            item.obj,
            f"{item.title} repeats an entry, which Helm 4 and server-side apply refuse: {cut('; '.join(repeated))}.",
            "Keep one of the two.",
            severity="error" if install.applies_server_side else "warning",
            field=parse_field(repeated[0].partition(":")[0]),
        )
    for text in answer.warnings:
        if re.search(r"^\S+ \w+ is deprecated in v", text):
            cause = Cause(
                "api-deprecated", item.obj, f"{item.title}: {text}.", "Move to the API that the message names."
            )
            cause.severity, cause.field = "warning" if "unavailable in" in text else "info", ("apiVersion",)
            yield cause
    if answer.conflict:
        yield Cause(
            "field-shared" if install.forces_conflicts else "field-conflict",
            item.obj,
            f"Another manager has changed fields of {item.title} that the chart sets: {cut(answer.conflict)}",
            "Leave those fields out of the chart, or upgrade with force_conflicts.",
            severity="warning" if install.forces_conflicts else "error",
            field=parse_field(answer.conflict.rpartition(" .")[2]),
        )


def _is_repeated_in_one_list(warning: str) -> bool:
    """The server also warns of a port that two containers share, which server-side apply accepts."""
    return bool(_DUPLICATE.search(warning)) and len(set(re.findall(r"(\S+)\[\d+\](?=:|$)", warning))) == 1


def _unknown_fields(install: Install, item: Rendered, fields: list[str]) -> Cause:
    outcome = "Helm 3 drops it silently, and Helm 4 refuses the object" if install.is_chart else "kubectl refuses it"
    return Cause(
        "unknown-field",
        item.obj,
        f"{item.title} has the unknown field {listed(fields)}: {outcome}.",
        "Correct the field's name or its indentation, or remove it.",
        severity="warning" if install.helm_major == 3 else "error",
        field=parse_field(fields[0]),
    )


@rule(BEFORE_INSTALL)
def invalid_custom_resources(view: View) -> Iterator[Cause]:
    """No dry run is possible before the CRD is installed, so the CRD's schema takes its place."""
    install, partly_checked = view.install, []
    for item in install.objects:
        if item.is_served or not item.crd or not served_version(view.snapshot.get(item.crd), item.api_version):
            continue
        answer = view.answer(SchemaCheck(item))
        if answer and answer.unknown_fields:
            yield _unknown_fields(install, item, list(map(format_field, answer.unknown_fields)))
        if answer and answer.problems:
            problems = listed(f"{format_field(field)} {problem}" for field, problem in answer.problems)
            summary = f"{item.title} does not meet CRD {item.crd.name}: {problems}."
            fix = "Correct the field, or the CRD's schema."
            yield Cause("object-invalid", item.obj, summary, fix, field=answer.problems[0][0])
        if answer and answer.left_to_server:
            partly_checked.append(item.title)
    if partly_checked and not install.will_run:
        reason = "only the API server can apply them, and the CRD is not installed"
        view.gaps.append(Gap(f"the CEL rules and formats for {listed(partly_checked)}", reason))


@rule(BEFORE_INSTALL)
def admission_that_comes_later(view: View) -> list[Cause]:
    """A dry run does not meet the webhooks and policies of a prerequisite that is not installed yet."""
    kinds = (*WEBHOOK_KINDS, "ValidatingAdmissionPolicyBinding")
    later = [f"{key.kind} {key.name}" for key in view.install.prerequisites if key.kind in kinds and view.is_new(key)]
    if later and not view.install.will_run:
        view.gaps.append(Gap(f"admission by {listed(later)}", "the prerequisite that brings it is not installed"))
    return []
