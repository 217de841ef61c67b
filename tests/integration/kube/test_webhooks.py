"""Slow only so that the quick tests, which share the cluster, never see a dead webhook."""

import functools
import threading

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.errors import ApiError
from support.charts import service, thing
from support.operators import eventually

pytestmark = pytest.mark.slow


def test_a_write_waits_for_a_webhook_whose_service_has_no_pod(client, namespace):
    def here(obj):
        return {**obj, "metadata": {**obj["metadata"], "namespace": namespace}}

    client.create(here(service("webhook", app="webhook")))
    webhook = {
        "name": "away.example.com",
        "clientConfig": {"service": {"namespace": namespace, "name": "webhook", "port": 8080}},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["secrets"]}],
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    guard = thing("ValidatingWebhookConfiguration", namespace, "admissionregistration.k8s.io/v1", webhooks=[webhook])
    secret = here(thing("Secret", "held"))

    def is_refused():
        try:
            client.create(secret, dry_run=True)
        except ApiError as error:
            return "connection refused" in error.message or "no endpoints available" in error.message
        return False

    remove_guard = functools.partial(client.delete, client.resource_of(guard), namespace)
    removal = threading.Timer(2, remove_guard)
    client.create(guard)
    try:
        eventually(is_refused)
        removal.start()
        assert client.apply(secret, retry_seconds=120)["metadata"]["uid"]
    finally:
        removal.cancel()
        remove_guard()
