# SPDX-License-Identifier: GPL-3.0-or-later
"""Objects that the release's own webhook intercepts before its back end can be running."""

from __future__ import annotations

from collections.abc import Iterator

from .._base.findings import Finding
from .._base.objects import Object, dig, each, group_of, labels_of, mapping
from .._base.selectors import selects
from .._judge.rules.webhooks import NAME_LABEL, covers_creation
from .._snapshot.kinds import Key
from .plan import WEBHOOK_CONFIGURATIONS, Entry, Plan, namespace_key, numbered
from .timeline import outlives_its_phase


def early_interceptions(plan: Plan) -> Iterator[Finding]:
    order = _creation_order(plan)
    for position, configuration in enumerate(order):
        if configuration.kind not in WEBHOOK_CONFIGURATIONS:
            continue
        lasts = not configuration.hooks or outlives_its_phase(configuration)
        later = [entry for entry in order[position + 1 :] if lasts or entry.hooks]
        for index, webhook in numbered(configuration.obj, "webhooks"):
            caught = [entry for entry in later if _intercepts(plan, webhook, entry)] if _is_down(plan, webhook) else []
            if caught:
                yield plan.finding(
                    "webhook-not-ready-in-time",
                    "error",
                    configuration,
                    f"Webhook {webhook.get('name')} of {configuration.title} has failurePolicy Fail and intercepts "
                    f"{caught[0].title}, which is created right after it, while its back end is not running yet.",
                    f"Create {caught[0].title} once the back end is ready, such as in a post-install hook, or exempt "
                    "it from the webhook, or set failurePolicy: Ignore.",
                    field=("webhooks", index, "failurePolicy"),
                    affected=caught,
                    likely=True,
                )
                break


def _creation_order(plan: Plan) -> list[Entry]:
    """Up to the point at which Helm waits for the pods."""
    hooks = (entry for entry in plan.entries if "pre-install" in entry.hooks and not plan.is_upgrade)
    first = sorted(hooks, key=lambda entry: (entry.item.weight, entry.item.name))
    return first + [entry for entry in plan.entries if entry.is_ordinary and not plan.live.get(entry.key)]


def _is_down(plan: Plan, webhook: Object) -> bool:
    service = mapping(webhook, "clientConfig", "service")
    key = Key("Service", str(service.get("namespace")), str(service.get("name")))
    backends = plan.backends(plan.eventual(key))
    is_new = bool(backends) and not any(backend.hooks or plan.already(backend.key) for backend in backends)
    return is_new and webhook.get("failurePolicy") != "Ignore" and not each(webhook, "matchConditions")


def _intercepts(plan: Plan, webhook: Object, entry: Entry) -> bool:
    if entry.kind in WEBHOOK_CONFIGURATIONS:
        return False  # the API server never sends these to a webhook
    plural = entry.resource.plural if entry.resource else dig(plan.definition_of(entry.item), "spec", "names", "plural")
    made = [(group_of(entry.item.api_version), str(plural), labels_of(entry.obj))]
    made += [("", "pods", labels_of(entry.template))] if entry.template and entry.kind != "CronJob" else []
    home = entry.name if entry.kind == "Namespace" else entry.namespace
    labels = {**labels_of(plan.eventual(namespace_key(home)) or {}), NAME_LABEL: home}
    return (not home or selects(mapping(webhook, "namespaceSelector"), labels)) and any(
        covers_creation(webhook, group, resource) and selects(mapping(webhook, "objectSelector"), own)
        for group, resource, own in made
    )
