# SPDX-License-Identifier: GPL-3.0-or-later
"""Controllers whose pods the API server refuses."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from ..._base.objects import Object, condition, containers_of, dig, labels_of, mapping, name_of
from ..._snapshot.kinds import Key, stub
from ..facts.pod_security import ENFORCE_LABEL, violations
from ..facts.view import View
from ..facts.workloads import Workload
from ..rule import AT_ONCE, LONG_WAIT, ON_CLUSTER, SHORT_WAIT, Cause, rule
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

Explainer = Callable[[View, Workload, str], "Cause | None"]

_PASSING = re.compile(r"status unknown for quota|already exists|being terminated|object has been modified")
_BINDING = "ValidatingAdmissionPolicyBinding"
_MISSING = {
    "ServiceAccount": "error looking up service account",
    "PriorityClass": "no PriorityClass with name",
    "RuntimeClass": 'RuntimeClass "',
}


@rule(ON_CLUSTER)
def refused_pods(view: View) -> Iterator[Cause]:
    for workload in view.active:
        for owner, message in refusals(view, workload):
            # A missing reference has a rule of its own, which also knows when it has been created since.
            is_known = any(sign in message and view.covers(kind, workload.namespace) for kind, sign in _MISSING.items())
            cause = None if is_known or _PASSING.search(message) else _explain(view, workload, message)
            if cause:
                cause.affected = [*cause.affected, workload.obj, owner]
                cause.evidence = [evidence_of(owner, "event", f"FailedCreate: {message}"), *cause.evidence]
                yield cause


def refusals(view: View, workload: Workload) -> Iterator[tuple[Object, str]]:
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
            yield owner, re.sub(r"^(\(combined from similar events\): )?(Error creating: )?", "", message)


def _explain(view: View, workload: Workload, message: str) -> Cause | None:
    explainers: tuple[tuple[str, Explainer], ...] = (
        (r"failed calling webhook", failed_call),
        (
            r"ValidatingAdmissionPolicy.*(failed to configure|resulted in error|compilation (error|failed))",
            _broken_policy,
        ),
        (r"admission webhook .* denied|ValidatingAdmissionPolicy", _denied),
        (r"(exceeded|failed) quota", quota_refusal),
        (r"violates PodSecurity", _pod_security),
        (r"security context constraint", _constraints),
        (r"(usage|ratio) per (Container|Pod|PersistentVolumeClaim)|must be less than or equal to", limit_range_refusal),
    )
    explain = next((explain for pattern, explain in explainers if re.search(pattern, message)), refused_as_invalid)
    return explain(view, workload, message)


def refused_as_invalid(_view: View, workload: Workload, message: str) -> Cause:
    reason = message.partition(" is invalid: ")[2]
    if not reason:
        summary = f"{workload.title} cannot create pods: {quoted(message)}"
        return Cause("pod-refused", workload.obj, summary, "Mend what the API server names.", fail_after=LONG_WAIT)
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


def _broken_policy(view: View, workload: Workload, message: str) -> Cause:
    """The policy could not judge the pods at all, so the fix is not in them."""
    policy, binding = (next(iter(re.findall(rf"{word} '([^']+)'", message)), "") for word in ("Policy", "binding"))
    subject = f"ValidatingAdmissionPolicy {policy} denies the pods of {workload.title}"
    reason = quoted(message.partition("denied request: ")[2])
    at = stub("ValidatingAdmissionPolicy", "", policy)
    summary, fix = (
        f"{subject}, because it fails with an error of its own: {reason}",
        "Correct its paramKind or expression; guard an optional field with has().",
    )
    if "failed to configure binding" in message:
        at = view.get(_BINDING, "", binding) or stub(_BINDING, "", binding)
        ref = mapping(at, "spec", "paramRef")
        wanted = f"{ref.get('namespace') or workload.namespace}/{ref['name']}" if ref.get("name") else "it selects"
        summary = (
            f"{subject}, because the parameter object {wanted}, in the paramRef of {title(at)}, is missing: {reason}"
        )
        fix = "Create the parameter object, correct paramRef, or set parameterNotFoundAction: Allow."
    return Cause("admission-policy-broken", at, summary, fix, fail_after=2 * SHORT_WAIT)


def _denied(view: View, workload: Workload, message: str) -> Cause:
    match = re.search(r"(admission webhook|ValidatingAdmissionPolicy) [\"']([^\"']+)[\"'](.*)", message, re.DOTALL)
    kind, name, reason = match.groups() if match else ("an admission policy", "", message)
    holder = configuration_of(view, name)
    return Cause(
        "admission-denied",
        workload.obj,
        f"{workload.title} cannot create pods because {kind} {name}{f' of {title(holder)}' if holder else ''} "
        f"denies them: {quoted(reason)}",
        f"Change the pod template to meet {name or 'the policy'}, or have the policy exempt it.",
        identity=(workload.namespace, name, reason),
        fail_after=SHORT_WAIT,
    )


def _pod_security(view: View, workload: Workload, message: str) -> Cause | None:
    match = re.search(r'violates PodSecurity "([^"]+)": (.*)', message)
    level, broken = match.groups() if match else ("", message)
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
        hidden = {"PodSecurity" in message for _, message in refusals(view, workload)} == {False}
        namespace = view.snapshot.get(Key("Namespace", "", workload.namespace)) if hidden else None
        level = labels_of(namespace or {}).get(ENFORCE_LABEL, "")
        if broken := violations(workload.spec, level):
            cause = _violation(workload, level, "; ".join(broken))
            cause.confidence = "likely"  # the API server may exempt it
            yield cause


def _constraints(_view: View, workload: Workload, message: str) -> Cause:
    reasons = re.findall(r"([\w.\[\]]+: Invalid value: .*?)(?=, provider |, spec\.|, \.|\]$|$)", message)
    users = (dig(holder, "securityContext", "runAsUser") for holder in (workload.spec, *containers_of(workload.spec)))
    user = next((user for user in users if user is not None), None)
    return Cause(
        "scc-refused",
        workload.obj,
        f"{workload.title} cannot create pods because no SecurityContextConstraints (SCC) that ServiceAccount "
        f"{workload.account} may use admits them: {cut(listed(reasons, '') or message, 600)}",
        (
            f"Remove runAsUser: {user} and fsGroup, so that OpenShift assigns them"
            if user is not None
            else "Drop those settings"
        )
        + f", or let ServiceAccount {workload.account} use a fitting SCC with `oc adm policy add-scc-to-user`.",
        fail_after=AT_ONCE,
    )
