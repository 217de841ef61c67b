# SPDX-License-Identifier: GPL-3.0-or-later
"""A new CRD is refused exactly when a custom resource in the cluster would lose a field."""

from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._release.preflight import InstallContext, preflight
from support.crds import wait_until_served
from support.preflight import release_of
from support.scenarios import manifest, widget_crd

NUMBER = {"type": "integer"}
FIELDS = {"size": NUMBER, "unused": NUMBER, "defaulted": {**NUMBER, "default": 1}}


def crd_with(group, **versions):
    """The last version is the stored one."""
    crd = widget_crd(group)
    crd["spec"]["versions"] = [
        {
            "name": name,
            "served": True,
            "storage": name == list(versions)[-1],
            "schema": {
                "openAPIV3Schema": {"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}}
            },
        }
        for name, fields in versions.items()
    ]
    return crd


def without(name):
    return {key: schema for key, schema in FIELDS.items() if key != name}


def test_only_the_loss_of_a_live_field_is_an_error(client, kubectl, namespace):
    group = f"{namespace}.example.com"

    def losses(crd):
        report = preflight(release_of(crd, namespace=namespace), client, InstallContext(), Redactor())
        return [(found.severity, found.summary) for found in report.findings if found.code == "crd-drops-live-fields"]

    renamed = crd_with(group, v1=FIELDS, v2={**without("size"), "replicas": NUMBER})
    client.apply(crd_with(group, v1=FIELDS))
    try:
        wait_until_served(client, f"widgets.{group}")
        assert losses(renamed) == []
        client.create(manifest("Widget", "live", f"{group}/v1", {"namespace": namespace}, spec={"size": 3}))

        ((severity, summary),) = losses(renamed)
        assert severity == "error" and "lacks spec.size" in summary and f"{namespace}/live" in summary
        assert losses(crd_with(group, v1=without("size")))
        assert losses(crd_with(group, v1=FIELDS, v2={**FIELDS, "size": {"type": "string"}}))
        assert losses(crd_with(group, v1=FIELDS, v2=without("unused"))) == []
        assert losses(crd_with(group, v1=without("defaulted"))) == []
        webhook = {
            "conversionReviewVersions": ["v1"],
            "clientConfig": {"service": {"namespace": namespace, "name": "x"}},
        }
        assert (
            losses({**renamed, "spec": {**renamed["spec"], "conversion": {"strategy": "Webhook", "webhook": webhook}}})
            == []
        )
    finally:
        kubectl("delete", f"crd/widgets.{group}", "--wait=false")
