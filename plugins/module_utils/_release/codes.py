# SPDX-License-Identifier: GPL-3.0-or-later
"""The finding codes of helm_verify's own stages."""

from __future__ import annotations

CODES: dict[str, str] = {
    "chart-invalid": "Chart.yaml, values.yaml, a manifest or a kustomization cannot be read.",
    "chart-version-not-raised": "A chart has changed, and its version is not above the one on the target branch.",
    "container-restarted": "A container restarted: a warning while the release started, an error once it was healthy.",
    "dependency-unavailable": "A chart's dependencies cannot be built.",
    "duplicate-key": "A mapping in an object has the same key twice.",
    "duplicate-object": "The same object is defined more than once.",
    "helm-lint": "helm lint reports an error or a warning.",
    "hook-unknown": "Helm leaves an object out, because its helm.sh/hook annotation names no known event.",
    "install-failed": "Helm could not install the release, and no rule names a deeper cause.",
    "kube-version-mismatch": "The chart's kubeVersion excludes the target version of Kubernetes.",
    "left-for-others": "An object was not deleted, because it belongs to someone else or holds someone else's objects.",
    "nothing-rendered": "The chart or folder gives no objects.",
    "object-incomplete": "A document lacks apiVersion, kind or a name.",
    "object-not-ready": "An object of the release did not become ready, and no rule says why.",
    "release-busy": "The release is pending from an operation that may still be running.",
    "release-not-deployed": "The release is absent, failed or pending.",
    "release-not-ours": "A trial found a release of that name that it may not replace.",
    "rollback-failed": "Helm could not roll the release back.",
    "template-error": "A template does not parse, does not execute, or renders invalid YAML.",
    "test-failed": "One of the chart's own tests failed.",
    "uninstall-failed": "Helm could not uninstall the release.",
    "uninstall-leftover": "An object stays after the uninstall, and the chart does not keep it on purpose.",
    "uninstall-stuck": "An object that was deleted does not go away.",
    "upgrade-failed": "Helm could not upgrade the release, and no rule names a deeper cause.",
    "upgrade-immutable-field": "The upgrade was refused because it changes an immutable field.",
    "upgrade-loses-claim": "The upgrade deletes, replaces or abandons a PersistentVolumeClaim.",
    "upgrade-moves-volume": "After the upgrade, a PersistentVolumeClaim is mounted elsewhere or from another sub-path.",
    "upgrade-replaces-secret": "The upgrade deletes a Secret or changes its data.",
    "upgrade-skips-crd": "A CRD in crds/ is new or changed, and an upgrade does not apply it.",
    "value-breaks-schema": "A value does not meet values.schema.json.",
    "value-required": "The chart refuses to render, through required or fail.",
    "value-unread": "A value is set that the chart never reads.",
}
