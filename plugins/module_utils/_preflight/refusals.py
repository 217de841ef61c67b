# SPDX-License-Identifier: GPL-3.0-or-later
"""What the answers to the dry runs mean."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._base.errors import present
from .._base.fields import parse_field
from .._base.findings import Finding, Gap, Severity
from .._base.objects import each
from .._clients.helm.set_syntax import ValuePath
from .._clients.kube.errors import ApiError
from .._judge.wording import cut, listed
from .dry_run import DryRun, is_forbidden
from .plan import Entry, Plan, grouped
from .pod_security import planned_level
from .timeline import moments_of, severity_at

_IMMUTABLE = re.compile(r"immutable|updates to .* are forbidden|may not change|cannot change|can not be less than")
_UNKNOWN_FIELD = re.compile(r'unknown field "(.*)"')
_DUPLICATE = re.compile(r"hides previous definition|duplicate (port definition|name)")
_UNDECODABLE = re.compile(r"Go struct field \w*\.(\S+) of type")
# The code, the pattern of the server's message, and the fix. The first that matches wins.
_REFUSALS = (
    (
        "installer-forbidden",
        "attempting to grant RBAC",
        "Install as a user who holds these permissions, or who may escalate and bind.",
    ),
    (
        "webhook-unreachable",
        "failed calling webhook",
        "Repair that webhook's back end, or remove its configuration if it is a leftover.",
    ),
    (
        "pod-security",
        "violates PodSecurity",
        "Set the fields that the message names, or use a namespace with a lower level.",
    ),
    (
        "quota-needs-resources",
        "failed quota",
        "Set the requests and limits that the quota counts, or add a LimitRange.",
    ),
    ("quota-exceeded", "exceeded quota", "Ask for less, or raise the ResourceQuota."),
    (
        "limit-range",
        "(maximum|minimum) .* per |limit to request ratio",
        "Bring the resources within the namespace's LimitRange.",
    ),
    (
        "admission-denied",
        "denied (the )?request|forbidden: (?!.*is invalid)",
        "Change the object to meet that policy, or have the policy exempt it.",
    ),
    ("object-too-large", "[Tt]oo (long: .* bytes|large)", "Shorten it, or split it into several objects."),
)
_FIELDS = {
    "pod-security": ("spec", "containers", 0, "securityContext"),
    **dict.fromkeys(("quota-needs-resources", "quota-exceeded", "limit-range"), ("spec", "containers", 0, "resources")),
}


def judge_dry_runs(plan: Plan, runs: list[DryRun]) -> Iterator[Finding | Gap]:
    invalid = {run.entry for run in runs if not run.of_pod and run.error and run.error.status in (400, 422)}
    unchecked, refused = [], []
    for run in runs:
        error = run.error
        if run.as_update:
            yield from _update_faults(plan, run)
        elif not run.of_pod:
            yield from _warnings(plan, run)
        if error is None or run.as_update or _is_no_fault(plan, run, error) or (run.of_pod and run.entry in invalid):
            continue
        if reason := _why_unchecked(run, error):
            unchecked.append((reason, f"a Pod of {run.entry.title}" if run.of_pod else run.entry.title))
        else:
            refused.append((_cause_of(run, error), run))
    yield from (Gap(f"the dry run of {listed(names)}", reason) for reason, names in grouped(unchecked).items())
    yield from (_refusal(plan, code, alike) for (code, _), alike in grouped(refused).items())


def _is_no_fault(plan: Plan, run: DryRun, error: ApiError) -> bool:
    """Refusals that come from the dry run's circumstances, and would not meet the install."""
    message, entry = error.message, run.entry
    counted_already = bool(plan.live.get(entry.key)) and re.search("exceeded quota|already allocated", message)
    role_not_yet_there = error.status == 404 and entry.kind.endswith("RoleBinding")
    level_is_the_charts = "violates PodSecurity" in message and planned_level(plan, entry.namespace)
    stand_in_quota = run.elsewhere and re.search("(exceeded|failed) quota", message)
    return bool(counted_already or role_not_yet_there or level_is_the_charts or stand_in_quota)


def _why_unchecked(run: DryRun, error: ApiError) -> str:
    if is_forbidden(error):
        return "the installer may not create pods there" if run.of_pod else "the installer may not create it"
    if "does not support dry run" in error.message or re.search(r'serviceaccount "default" not found', error.message):
        return cut(error.message.rpartition("forbidden: ")[2])
    understood = error.status in (400, 403, 413, 422) or re.search("webhook|typed patch object", error.message)
    return "" if understood else cut(error.message)


def _cause_of(run: DryRun, error: ApiError) -> tuple[str, object]:
    """The code, and what tells one cause from another: a dead webhook is one fault, however much it refuses."""
    code = next((code for code, pattern, _ in _REFUSALS if re.search(pattern, error.message)), "object-invalid")
    webhook = re.search(r'failed calling webhook "[^"]*"', error.message)
    return code, webhook[0] if webhook else run.entry


def _refusal(plan: Plan, code: str, runs: list[DryRun]) -> Finding:
    run, entry = runs[0], runs[0].entry
    error = present(run.error)
    said = _complaint(error, entry)
    fix = next((fix for known, _, fix in _REFUSALS if known == code), "Correct the field that the message names.")
    if re.search("cannot unmarshal (number|bool) .* of type string|expected string", said):
        fix = "Quote the value in the template, with `| quote`."
    field = _field_of(error) or (_FIELDS.get(code, ()) if entry.template else ())
    subject = f"the pods of {entry.title}" if run.of_pod else entry.title
    return plan.finding(
        code,
        _severity(plan, [run.entry for run in runs]),
        entry,
        f"The API server refuses {subject}: {said}",
        fix,
        field=(*entry.template_field, *field) if run.of_pod else field,
        affected=[run.entry for run in runs],
        likely=run.elsewhere and code.startswith(("admission", "pod-security", "limit-range")),
        said=said,
    )


def _severity(plan: Plan, entries: list[Entry]) -> Severity:
    return severity_at((moment for entry in entries for moment in moments_of(plan, entry)), plan.is_upgrade)


def _complaint(error: ApiError, entry: Entry) -> str:
    """Without the opening that repeats the object's name, and without what a Secret holds."""
    said = re.sub(r'^[\w.]+ "[^"]*" is (invalid|forbidden): ', "", error.message)
    if entry.kind == "Secret":
        said = re.sub(r"Value:.*|(?<=Invalid value: )(?!\"\")(\".*?\"|\{.*\})(?=:)", "...", said)
    return cut(said, 700)


def _field_of(error: ApiError) -> ValuePath:
    named = [str(cause["field"]) for cause in each(error.body, "details", "causes") if cause.get("field")]
    found = _UNDECODABLE.search(error.message) or re.search(r"\): (?:errors:\s+)?\.([\w.]+)", error.message)
    return parse_field(named[0] if named else found[1] if found else "")


def _warnings(plan: Plan, run: DryRun) -> Iterator[Finding]:
    entry = run.entry
    strict = plan.applies_server_side or not plan.is_chart
    if unknown := [match[1] for match in map(_UNKNOWN_FIELD.fullmatch, run.warnings) if match]:
        yield unknown_fields(plan, entry, unknown)
    if doubled := [text for text in run.warnings if _DUPLICATE.search(text) and _breaks_apply(entry, text)]:
        yield plan.finding(
            "duplicate-list-entry",
            _severity(plan, [entry]) if strict and plan.is_chart else "warning",
            entry,
            f"{entry.title} repeats an entry, which Helm 4 and server-side apply refuse: {cut('; '.join(doubled))}.",
            "Keep one of the two.",
            field=parse_field(doubled[0].partition(":")[0]),
        )
    for text in run.warnings:
        if re.search(r"^\S+ \w+ is deprecated in v", text):
            severity: Severity = "warning" if "unavailable in" in text else "info"
            fix = "Move to the API that the message names."
            yield plan.finding("api-deprecated", severity, entry, f"{entry.title}: {text}.", fix, field=("apiVersion",))


def _breaks_apply(entry: Entry, warning: str) -> bool:
    """Entries clash only within one list; the server also warns of a port that two containers share."""
    places = re.findall(r"(\S+)\[\d+\](?=:|$)", warning)
    return len(set(places)) == 1 and bool(entry.template)


def unknown_fields(plan: Plan, entry: Entry, fields: list[str]) -> Finding:
    strict = plan.applies_server_side or not plan.is_chart
    outcome = "Helm 3 drops it without a word, and Helm 4 refuses the object" if plan.is_chart else "kubectl refuses it"
    return plan.finding(
        "unknown-field",
        _severity(plan, [entry]) if strict else "warning",
        entry,
        f"{entry.title} has the unknown field {listed(fields)}: {outcome}.",
        "Correct the field's name or its indentation, or remove it.",
        field=parse_field(fields[0]),
    )


def _update_faults(plan: Plan, run: DryRun) -> Iterator[Finding | Gap]:
    entry, error = run.entry, run.error
    if error and _IMMUTABLE.search(error.message):
        causes = [c for c in each(error.body, "details", "causes") if _IMMUTABLE.search(str(c.get("message")))]
        fields = listed((cause.get("field") for cause in causes), "a field")
        yield plan.finding(
            "field-immutable",
            "error",
            entry,
            f"{entry.title} is on the cluster with another {fields}, which cannot be changed.",
            "Keep the value that the cluster has, or delete the object first and accept the outage.",
            field=parse_field(str(causes[0].get("field"))) if causes else (),
            said=_complaint(error, entry),
        )
    elif error and (is_forbidden(error) or error.status > 500):
        yield Gap(f"the dry run of updating {entry.title}", cut(error.message))
    if run.conflict and re.search(r'with "(?!helm)', run.conflict) and plan.is_upgrade:
        yield plan.finding(
            "field-shared",
            "warning",
            entry,
            f"Another manager has changed fields of {entry.title} that the chart sets: {cut(run.conflict)}",
            "Leave those fields out of the chart, or upgrade with --force-conflicts.",
            field=parse_field(run.conflict.rpartition(" .")[2]),
        )
