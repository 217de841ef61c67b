# SPDX-License-Identifier: GPL-3.0-or-later
"""Admission webhooks, conversion webhooks and aggregated APIs whose back end does not answer."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._base.objects import Object, condition, dig, each, labels_of, mapping, name_of
from ..._base.selectors import selects
from ..._snapshot.kinds import NAMESPACE_NAME_LABEL, Key, key_of, stub
from ..._snapshot.needs import Listing
from ..facts.service_users import WEBHOOK_KINDS, ServiceUse, api_extensions
from ..facts.view import View
from ..facts.workloads import Workload
from ..messages.refusals import Reason, find_refusals, parse_refusal
from ..rule import BEFORE_INSTALL, LONG_WAIT, NEVER, ON_CLUSTER, SHORT_WAIT, Cause, rule
from ..wording import evidence_of, kubectl, listed, quoted, target, title
from .services import format_ports, port_named

CODES = {
    "webhook-unreachable": "The API server cannot call an admission or conversion webhook.",
    "webhook-blocks-itself": "A fail-closed webhook covers the pods that serve it.",
    "api-service-unavailable": "An aggregated API does not answer, which breaks discovery.",
}


@rule(BEFORE_INSTALL, ON_CLUSTER)
def broken_api_extensions(view: View) -> Iterator[Cause]:
    if not view.before_install:
        _ask_for_definitions(view)
    for use in api_extensions(view):
        if view.before_install and not view.is_judged(use.user):
            continue
        reached = _namespaces_reached(view, use)
        if not (reached or view.in_scope(use.user) or view.in_scope(stub(*use.service))):
            continue
        cause = _unavailable_api(view, use) if use.user["kind"] == "APIService" else _back_end_fault(view, use)
        if cause:
            cause.affected = [*cause.affected, use.user, stub(*use.service), *reached]
            if not use.essential:
                cause.severity = "warning"
                cause.summary += " With failurePolicy: Ignore, requests pass without it."
            yield cause


def _namespaces_reached(view: View, use: ServiceUse) -> list[Object]:
    """The namespaces that are affected when the back end is down, even where no event shows it yet."""
    namespaces = [] if view.before_install else list(filter(view.in_scope, view.loaded("Namespace")))
    if use.webhook:
        selector = mapping(use.webhook, "namespaceSelector")
        is_aimed = covers_creation(use.webhook, "", "pods") or selector.get("matchLabels")
        applies = use.essential and is_aimed and not any(map(use.webhook.get, ("objectSelector", "matchConditions")))
        return [namespace for namespace in namespaces if applies and selects(selector, labels_of(namespace))]
    if use.user["kind"] == "APIService":
        group = f"{dig(use.user, 'spec', 'group')}/{dig(use.user, 'spec', 'version')}"
        return [ns for ns in namespaces if group in str(condition(ns, "NamespaceDeletionDiscoveryFailure"))]
    kind = f"{dig(use.user, 'spec', 'names', 'kind')}.{dig(use.user, 'spec', 'group')}"
    return [
        ns for ns in namespaces if view.snapshot.of_kind(kind, name_of(ns)) or _unconverted(view, kind, name_of(ns))
    ]


def _unconverted(view: View, kind: str, namespace: str) -> bool:
    return "conversion webhook" in view.snapshot.refused.get(Listing(kind, namespace), "")


def _ask_for_definitions(view: View) -> None:
    """CRDs are too large to list, so only those of kinds in use are read."""
    unread = (need.kind for need, why in view.snapshot.refused.items() if isinstance(need, Listing) and "conver" in why)
    for kind in {*view.snapshot.kinds(), *unread} & set(view.snapshot.definitions):
        view.get("CustomResourceDefinition", "", view.snapshot.definitions[kind])


def _unavailable_api(view: View, use: ServiceUse) -> Cause | None:
    available = condition(use.user, "Available")
    if available.get("status") != "False" and not view.before_install:
        return None
    cause = _back_end_fault(view, use)
    if cause is None and not view.before_install:
        cause = Cause(
            "api-service-unavailable",
            use.user,
            f"{title(use.user)} is not available from Service {use.service.namespace}/{use.service.name}: "
            f"{quoted(available.get('message'))}",
            "Make that Service answer the API server over TLS, or delete the APIService if it is left over.",
            caused_by=[use.service],
        )
    if cause:
        cause.code = "api-service-unavailable"
        cause.summary += " Discovery fails for the whole cluster, which stops namespaces from being deleted."
        if available:
            cause.evidence = [evidence_of(use.user, "status", f"{available.get('reason')}: {available.get('message')}")]
    return cause


def _back_end_fault(view: View, use: ServiceUse) -> Cause | None:
    _, namespace, name = use.service
    subject = f"{title(use.user)}: {use.field} calls Service {namespace}/{name}"
    effect = _effect(use)
    service = view.get(*use.service)
    if view.absent(*use.service):
        spaces = view.namespaces_with("Service", name)
        return Cause(
            "webhook-unreachable",
            use.user,
            f"{subject}, which does not exist.{effect}"
            + (f" A Service of that name is in {listed(spaces)}." if spaces else ""),
            f"If its owner was uninstalled, delete this left-over {use.user['kind']}; "
            f"otherwise restore Service {name} or correct the reference.",
            commands=[] if spaces or use.user["kind"] == "CustomResourceDefinition" else [_delete(use.user)],
            fail_after=2 * SHORT_WAIT,
            missing=use.service,
        )
    if service is None or dig(service, "spec", "type") == "ExternalName":
        return None
    if not port_named(service, use.port):
        summary = f"{subject} on port {use.port}, but the Service has only {format_ports(service)}.{effect}"
        return Cause(
            "webhook-unreachable", use.user, summary, "Name a port that the Service has.", fail_after=SHORT_WAIT
        )
    backends = view.backends(service)
    if cause := _blocks_own_pods(view, use, backends):
        return cause
    if backends and not any(backend.desired_replicas for backend in backends):
        return Cause(
            "webhook-unreachable",
            backends[0].obj,
            f"{subject}, which has no endpoints because {backends[0].title} is scaled to 0 replicas.{effect}",
            f"Scale {backends[0].title} up, or delete {title(use.user)} while it is not wanted.",
            fail_after=LONG_WAIT,
        )
    return None


def _delete(obj: Object) -> str:
    return kubectl("", "delete", target(obj))


def _effect(use: ServiceUse) -> str:
    if not (use.webhook and use.essential):
        return ""
    resources = listed(name for rule in each(use.webhook, "rules") for name in rule.get("resources") or ())
    return f" With failurePolicy: Fail, the API server refuses the requests for {resources} that it covers."


def _blocks_own_pods(view: View, use: ServiceUse, backends: list[Workload]) -> Cause | None:
    webhook = use.webhook
    if not (webhook and use.essential) or (not view.before_install and any(backend.pods for backend in backends)):
        return None
    for backend in backends:
        if backend.desired_replicas and intercepts_pods(view, webhook, backend):
            label = _exempting_label(webhook)
            return Cause(
                "webhook-blocks-itself",
                use.user,
                f"{title(use.user)} deadlocks: {use.field} has failurePolicy: Fail and covers the creation of the pods "
                f"of {backend.title}, its own back end behind Service {use.service.name}. While none runs, none "
                "can be created, nor any other pod that the webhook covers."
                + (f" Namespace {backend.namespace} lacks the label {label}, which would exempt it." if label else ""),
                (f"Label namespace {backend.namespace} with {label}, or exclude " if label else "Exclude ")
                + "the webhook's own pods with a namespaceSelector or objectSelector. "
                "To get out of the deadlock, set failurePolicy: Ignore until they run.",
                affected=[backend.obj],
                # Helm creates webhooks last, so the first pods are usually created before it.
                severity="warning" if view.before_install or each(webhook, "matchConditions") else "error",
                fail_after=SHORT_WAIT,
            )
    return None


def covers_creation(webhook: Object, group: str, resource: str) -> bool:
    def has(rule: Object, field: str, *wanted: str) -> bool:
        listing = rule.get(field)
        return isinstance(listing, list) and any(word in listing for word in ("*", *wanted))

    return any(
        has(rule, "apiGroups", group) and has(rule, "operations", "CREATE") and has(rule, "resources", resource, "*/*")
        for rule in each(webhook, "rules")
    )


def intercepts_pods(view: View, webhook: Object, workload: Workload) -> bool:
    labels = {
        **labels_of(view.get("Namespace", "", workload.namespace) or {}),
        NAMESPACE_NAME_LABEL: workload.namespace,
    }
    return (
        covers_creation(webhook, "", "pods")
        and selects(mapping(webhook, "namespaceSelector"), labels)
        and selects(mapping(webhook, "objectSelector"), workload.labels)
    )


def _exempting_label(webhook: Object) -> str:
    """A namespace label that would keep the webhook away, as key=value."""
    for term in each(webhook, "namespaceSelector", "matchExpressions"):
        if term.get("key") != NAMESPACE_NAME_LABEL and term.get("operator") in ("NotIn", "DoesNotExist"):
            return f"{term.get('key')}={next(iter(term.get('values') or ()), 'true')}"
    return ""


def configuration_of(view: View, webhook: str) -> Object | None:
    configurations = (obj for kind in WEBHOOK_KINDS for obj in view.loaded(kind))
    return next((obj for obj in configurations if any(w.get("name") == webhook for w in each(obj, "webhooks"))), None)


def failed_call(view: View, workload: Workload, message: str) -> Cause | None:
    """Why a request that a workload depends on failed at a webhook. None when that has been fixed since."""
    refusal = parse_refusal(message)
    name, reason = refusal["by"], refusal.why
    uses = [use for use in api_extensions(view) if use.webhook and use.webhook.get("name") == name]
    use = next((use for use in uses if f"{use.service.name}.{use.service.namespace}." in reason), None)
    use = use or next(iter(uses), None)
    holder = use.user if use else configuration_of(view, name)
    if (holder is None and all(map(view.covers, WEBHOOK_KINDS))) or (use and not use.essential):
        return None
    if use and (cause := _back_end_fault(view, use)):
        cause.severity, cause.affected = "error", [*cause.affected, use.user, stub(*use.service)]
        return cause
    service = view.get(*use.service) if use else None
    if service and "no endpoints" in reason and any(backend.ready_pods for backend in view.backends(service)):
        return None
    is_trust = bool(re.search("x509|certificate|tls:|HTTP response to HTTPS", reason))
    return Cause(
        "webhook-unreachable",
        holder or stub(WEBHOOK_KINDS[0], "", name),
        f"The API server cannot call webhook {name}, whose failurePolicy is Fail, and so refuses requests of "
        f"{workload.title}: {quoted(reason)}",
        "Serve the webhook over TLS with a valid certificate for the Service's name, and put its CA in caBundle."
        if is_trust
        else "Make the webhook's back end answer on that address, or remove the webhook if it is left over.",
        fail_after=LONG_WAIT * 2 if is_trust else NEVER,
        caused_by=[use.service] if use else [],
    )


def blamed_in(view: View, text: str) -> list[Key]:
    """The webhooks and aggregated APIs that an error message names as its cause."""
    holders = (configuration_of(view, found["by"]) for found in find_refusals(text, Reason.WEBHOOK_FAILED))
    apis = [
        api
        for api in view.loaded("APIService")
        if condition(api, "Available").get("status") == "False" and str(dig(api, "spec", "group")) in text
    ]
    return [key_of(obj) for obj in (*filter(None, holders), *apis) if name_of(obj)]
