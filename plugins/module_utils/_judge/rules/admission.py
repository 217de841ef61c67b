# SPDX-License-Identifier: GPL-3.0-or-later
"""Controllers whose pods the API server refuses."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from ..._base.objects import Object, condition, containers_of, dig, labels_of, mapping, name_of
from ..._snapshot.kinds import Key, namespace_key, stub
from ..facts.pod_security import ENFORCE_LABEL, violations
from ..facts.view import View
from ..facts.workloads import Workload
from ..messages.refusals import TEMPORARY, Reason, Refusal, parse_refusal
from ..rule import AT_ONCE, BEFORE_INSTALL, LONG_WAIT, ON_CLUSTER, SHORT_WAIT, Cause, rule
from ..wording import cut, evidence_of, listed, quoted, title
from .quotas import limit_range_refusal, quota_refusal
from .webhooks import configuration_of, failed_call

CODES = {
    "pod-security": "The pods violate the Pod Security level of their namespace.",
    "scc-refused": "No OpenShift SecurityContextConstraints admit the pods.",
    "admission-denied": "An admission webhook or policy denies the request.",
    "admission-policy-broken": "An admission policy denies requests because of its own missing parameters or error.",
    "generated-object-invalid": (
        "A workload was accepted, but the pods or PersistentVolumeClaims made from it are invalid."
    ),
    "pod-refused": "The API server refuses a workload's pods for a reason that has no code of its own.",
}

_EVENT_PREFIX = re.compile(r"^(\(combined from similar events\): )?(Error creating: )?")
_BINDING = "ValidatingAdmissionPolicyBinding"
_MISSING_KINDS = {
    Reason.SERVICE_ACCOUNT_MISSING: "ServiceAccount",
    Reason.PRIORITY_CLASS_MISSING: "PriorityClass",
    Reason.RUNTIME_CLASS_MISSING: "RuntimeClass",
}


@rule(ON_CLUSTER)
def refused_pods(view: View) -> Iterator[Cause]:
    for workload in view.active:
        for owner, refusal in refusals(view, workload):
            # A missing reference has a rule of its own, which also knows when it has been created since.
            missing_kind = _MISSING_KINDS.get(refusal.reason)
            if refusal.reason in TEMPORARY or (missing_kind and view.covers(missing_kind, workload.namespace)):
                continue
            if cause := _EXPLAINERS.get(refusal.reason, _refused_otherwise)(view, workload, refusal):
                cause.affected = [*cause.affected, workload.obj, owner]
                cause.evidence = [evidence_of(owner, "event", f"FailedCreate: {refusal.message}"), *cause.evidence]
                yield cause


def refusals(view: View, workload: Workload) -> Iterator[tuple[Object, Refusal]]:
    """The last refusal, for each owner that is short of pods now: the events of one that is not are history."""
    owners = list(workload.owners_missing_pods)
    if workload.kind == "CronJob" or (workload.kind == "Deployment" and not workload.pod_owners):
        owners.append(workload.obj)
    for owner in owners:
        events = view.events(owner, "FailedCreate", "ReplicaSetCreateError", "SuccessfulCreate")
        failed = [event for event in events if event.get("type") == "Warning"]
        recovered = workload.kind == "CronJob" and owner is workload.obj and events[:1] != failed[:1]
        message = failed[0].get("message") if failed else condition(owner, "ReplicaFailure").get("message")
        if message and not recovered:
            yield owner, parse_refusal(_EVENT_PREFIX.sub("", message))


def _refused_otherwise(_view: View, workload: Workload, refusal: Refusal) -> Cause:
    summary = f"{workload.title} cannot create pods: {quoted(refusal.message)}"
    return Cause("pod-refused", workload.obj, summary, "Correct what the API server names.", fail_after=LONG_WAIT)


def _invalid(_view: View, workload: Workload, refusal: Refusal) -> Cause:
    reason = refusal.complaint
    summary = f"{workload.title} was accepted, but what it creates is invalid: {cut(reason, 600)}"
    fix = "Correct that field in the template."
    if re.search(r"no more than 63|more than 63", reason):
        summary += (
            f". Labels and host names are made from its name, which at {len(workload.name)} characters is too long."
        )
        fix = f"Shorten the name of the {workload.kind} to at most 52 characters, or the value that the message quotes."
    elif mount := re.search(r'volumeMounts\[\d+\]\.name: Not found: "([^"]+)"', reason):
        volumes = [volume.get("name") for volume in workload.spec.get("volumes") or ()]
        volumes += map(name_of, dig(workload.obj, "spec", "volumeClaimTemplates") or ())
        fix = f"Make volumeMount {mount[1]} name one of its volumes or volumeClaimTemplates ({listed(volumes)})."
    return Cause("generated-object-invalid", workload.obj, summary, fix, fail_after=AT_ONCE)


def _broken_policy(view: View, workload: Workload, refusal: Refusal) -> Cause:
    """The policy could not judge the pods at all, so the fix is not in them."""
    policy, binding = refusal["by"], refusal["binding"]
    subject = f"ValidatingAdmissionPolicy {policy} denies the pods of {workload.title}"
    reason = quoted(refusal.why)
    at = stub("ValidatingAdmissionPolicy", "", policy)
    summary, fix = (
        f"{subject}, because it fails with an error of its own: {reason}",
        "Correct its paramKind or expression; guard an optional field with has().",
    )
    if refusal["part"] == "binding":
        at = view.get(_BINDING, "", binding) or stub(_BINDING, "", binding)
        ref = mapping(at, "spec", "paramRef")
        wanted = f"{ref.get('namespace') or workload.namespace}/{ref['name']}" if ref.get("name") else "it selects"
        summary = (
            f"{subject}, because the parameter object {wanted}, in the paramRef of {title(at)}, is missing: {reason}"
        )
        fix = "Create the parameter object, correct paramRef, or set parameterNotFoundAction: Allow."
    return Cause("admission-policy-broken", at, summary, fix, fail_after=2 * SHORT_WAIT)


def _denied(view: View, workload: Workload, refusal: Refusal) -> Cause:
    kind = "admission webhook" if refusal.reason is Reason.WEBHOOK_DENIED else "ValidatingAdmissionPolicy"
    name, reason = refusal["by"], refusal.why
    binding = f" with binding {refusal['binding']}" if refusal["binding"] else ""
    holder = configuration_of(view, name)
    return Cause(
        "admission-denied",
        workload.obj,
        f"{workload.title} cannot create pods because {kind} {name}{f' of {title(holder)}' if holder else binding} "
        f"denies them: {quoted(reason)}",
        f"Change the pod template to meet {name}, or have the policy exempt it.",
        identity=(workload.namespace, name, reason),
        fail_after=SHORT_WAIT,
    )


def _pod_security(view: View, workload: Workload, refusal: Refusal) -> Cause | None:
    level, broken = refusal["by"], refusal.why
    namespace = view.get("Namespace", "", workload.namespace)
    label = labels_of(namespace or {}).get(ENFORCE_LABEL)
    if label and not level.startswith(label):
        return None  # the namespace has been given another level since
    return _violation(workload, level, broken, labelled=bool(label) or namespace is None)


def _violation(workload: Workload, level: str, broken: str, labelled: bool = True) -> Cause:
    origin = f"namespace {workload.namespace} enforces" if labelled else "the API server's default enforces"
    return Cause(
        "pod-security",
        workload.obj,
        f"{workload.title} cannot create pods because {origin} the Pod Security level {level}, "
        f"which they violate: {cut(broken, 900)}",
        f"Correct those fields in the pod template and its securityContext, or set the label {ENFORCE_LABEL} "
        "of the namespace to a level that admits them.",
        affected=[workload.obj],
        fail_after=AT_ONCE,
        identity=(workload.namespace, re.sub(r"\(.*?\)", "", broken)),
    )


@rule(ON_CLUSTER)
def waiting_pod_security(view: View) -> Iterator[Cause]:
    """A violation that another refusal hides for now."""
    for workload in view.active:
        hidden = {refusal.reason is Reason.POD_SECURITY for _, refusal in refusals(view, workload)} == {False}
        namespace = view.snapshot.get(Key("Namespace", "", workload.namespace)) if hidden else None
        level = labels_of(namespace or {}).get(ENFORCE_LABEL, "")
        if broken := violations(workload.spec, level):
            cause = _violation(workload, level, "; ".join(broken))
            cause.confidence = "likely"  # the API server may exempt it
            yield cause


@rule(BEFORE_INSTALL)
def pod_security_of_own_namespace(view: View) -> Iterator[Cause]:
    """No dry run meets a level that the release itself gives to the namespace."""
    for workload in view.install.workloads:
        level = level_set_by_release(view, workload.namespace)
        if broken := violations(workload.pod_spec, level):
            yield Cause(
                "pod-security",
                workload.obj,
                f"The release gives namespace {workload.namespace} the Pod Security level {level}, which refuses the "
                f"pods of {workload.title}: {listed(broken)}.",
                f"Change those fields, or lower the namespace's label {ENFORCE_LABEL}.",
                field=(*workload.pod_spec_field, "containers", 0, "securityContext"),
            )


def level_set_by_release(view: View, namespace: str) -> str:
    key = namespace_key(namespace)
    planned = view.snapshot.get(key) if key in view.snapshot.planned else None
    return str(labels_of(planned or {}).get(ENFORCE_LABEL) or "")


def _constraints(_view: View, workload: Workload, refusal: Refusal) -> Cause:
    reasons = re.findall(r"([\w.\[\]]+: Invalid value: .*?)(?=, provider |, spec\.|, \.|\]$|$)", refusal.message)
    users = (dig(holder, "securityContext", "runAsUser") for holder in (workload.spec, *containers_of(workload.spec)))
    user = next((user for user in users if user is not None), None)
    return Cause(
        "scc-refused",
        workload.obj,
        f"{workload.title} cannot create pods because no SecurityContextConstraints (SCC) that ServiceAccount "
        f"{workload.account} may use admits them: {cut(listed(reasons, '') or refusal.message, 600)}",
        (
            f"Remove runAsUser: {user} and fsGroup, so that OpenShift assigns them"
            if user is not None
            else "Drop those settings"
        )
        + f", or let ServiceAccount {workload.account} use a fitting SCC with `oc adm policy add-scc-to-user`.",
        fail_after=AT_ONCE,
    )


_EXPLAINERS: dict[Reason, Callable[[View, Workload, Refusal], Cause | None]] = {
    Reason.WEBHOOK_FAILED: lambda view, workload, refusal: failed_call(view, workload, refusal.message),
    Reason.WEBHOOK_DENIED: _denied,
    Reason.POLICY_DENIED: _denied,
    Reason.POLICY_BROKEN: _broken_policy,
    Reason.QUOTA_EXCEEDED: quota_refusal,
    Reason.QUOTA_NEEDS_RESOURCES: quota_refusal,
    Reason.POD_SECURITY: _pod_security,
    Reason.SECURITY_CONTEXT_CONSTRAINTS: _constraints,
    Reason.LIMIT_RANGE: limit_range_refusal,
    Reason.REQUEST_ABOVE_LIMIT: limit_range_refusal,
    Reason.INVALID: _invalid,
    Reason.TOO_LARGE: _invalid,
}
