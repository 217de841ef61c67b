# SPDX-License-Identifier: GPL-3.0-or-later
"""Objects that the release's own webhook intercepts before its back end can be running."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.fields import numbered
from ..._base.objects import Object, each, group_of, labels_of, mapping
from ..._base.selectors import selects
from ..._snapshot.install import Rendered
from ..._snapshot.kinds import NAMESPACE_NAME_LABEL, Key, namespace_key
from ..facts.hook_order import outlives_its_phase
from ..facts.service_users import WEBHOOK_KINDS
from ..facts.view import View
from ..rule import BEFORE_INSTALL, Cause, rule
from .webhooks import covers_creation

CODES = {
    "webhook-not-ready-in-time": "The release's webhook intercepts one of its objects before its back end can run.",
}


@rule(BEFORE_INSTALL)
def early_interceptions(view: View) -> Iterator[Cause]:
    order = _creation_order(view)
    for position, configuration in enumerate(order):
        if configuration.kind not in WEBHOOK_KINDS:
            continue
        lasts = not configuration.hooks or outlives_its_phase(configuration)
        later = [item for item in order[position + 1 :] if lasts or item.hooks]
        for index, webhook in numbered(configuration.obj, "webhooks"):
            caught = [item for item in later if _intercepts(view, webhook, item)] if _is_down(view, webhook) else []
            if caught:
                yield Cause(
                    "webhook-not-ready-in-time",
                    configuration.obj,
                    f"Webhook {webhook.get('name')} of {configuration.title} has failurePolicy Fail and intercepts "
                    f"{caught[0].title}, which is created right after it, while its back end is not running yet.",
                    f"Create {caught[0].title} once the back end is ready, such as in a post-install hook, or exempt "
                    "it from the webhook, or set failurePolicy: Ignore.",
                    affected=[item.obj for item in caught],
                    confidence="likely",
                    field=("webhooks", index, "failurePolicy"),
                )


def _creation_order(view: View) -> list[Rendered]:
    """Up to the point at which Helm waits for the pods."""
    install = view.install
    hooks = (item for item in install.objects if "pre-install" in item.hooks and not install.is_upgrade)
    ordinary = [item for item in install.objects if item.is_ordinary and not view.live(item.key)]
    return sorted(hooks, key=lambda item: (item.weight, item.name)) + ordinary


def _is_down(view: View, webhook: Object) -> bool:
    service = mapping(webhook, "clientConfig", "service")
    backends = view.rendered_backends(Key("Service", str(service.get("namespace")), str(service.get("name"))))
    is_new = bool(backends) and not any(backend.hooks or view.before_release(backend.key) for backend in backends)
    return is_new and webhook.get("failurePolicy") != "Ignore" and not each(webhook, "matchConditions")


def _intercepts(view: View, webhook: Object, item: Rendered) -> bool:
    if item.kind in WEBHOOK_KINDS:
        return False  # the API server never sends these to a webhook
    created = [(group_of(item.api_version), item.plural, labels_of(item.obj))]
    if item.pod_template and item.kind != "CronJob":
        created.append(("", "pods", labels_of(item.pod_template)))
    home = item.name if item.kind == "Namespace" else item.namespace
    labels = {**labels_of(view.snapshot.get(namespace_key(home)) or {}), NAMESPACE_NAME_LABEL: home}
    return (not home or selects(mapping(webhook, "namespaceSelector"), labels)) and any(
        covers_creation(webhook, group, resource) and selects(mapping(webhook, "objectSelector"), own_labels)
        for group, resource, own_labels in created
    )
