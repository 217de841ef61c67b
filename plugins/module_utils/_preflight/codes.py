# SPDX-License-Identifier: GPL-3.0-or-later
"""The finding codes of the images and preflight stages. A fault that a diagnosis also knows keeps its code."""

from __future__ import annotations

CODES: dict[str, str] = {
    "api-deprecated": "An object uses an API version that the cluster marks as deprecated.",
    "crd-too-late": "A custom resource is created in the same step as its CRD, or before it.",
    "duplicate-list-entry": "A variable or port is listed twice, which server-side apply refuses.",
    "field-shared": "Both the chart and a controller write a field.",
    "hook-already-exists": "A hook's object exists when Helm comes to create it, and no policy deletes it first.",
    "hook-never-ends": "A hook Pod restarts for ever, so Helm waits until its time-out.",
    "hook-order": "The chart renders an object, but it is not there at the moment when a pod needs it.",
    "hook-replaces-object": "Helm will delete an object that is no hook, because a hook has its name.",
    "image-digest-unexpected": "An image has another digest than expected_images gives.",
    "image-expected-unused": "expected_images names an image that the release does not use.",
    "image-needs-pull-secret": "An image can be pulled with the user's own login, and with nothing that the pod has.",
    "image-platform-unexpected": "An image lacks a platform that expected_images gives.",
    "immutable-field-changes": "An immutable field holds a value that the next upgrade will change.",
    "installer-forbidden": "The installing user lacks a permission that the install takes.",
    "issuer-missing": "A cert-manager Certificate names an issuer that does not exist.",
    "monitor-matches-nothing": "A ServiceMonitor or PodMonitor misses its target's labels, namespace or port.",
    "name-too-long": "A StatefulSet's name is too long for the labels of its pods.",
    "namespace-clash": "Both Helm and the chart would create the release's namespace.",
    "node-port-clash": "Two Services ask for the same nodePort.",
    "object-terminating": "An object of that name is being deleted.",
    "release-too-large": "Helm's record of the release does not fit into a Secret.",
    "sub-path-missing": "A subPath names no file of its ConfigMap or Secret.",
    "unknown-field": "An object has a field that its kind does not have.",
    "upgrade-does-not-render": "The chart installs with these values, but refuses to upgrade with them.",
    "upgrade-loses-data": "The next upgrade will delete an object that holds data or is still in use.",
    "value-differs-every-render": "A value is random on every render, so each upgrade replaces it.",
    "webhook-not-ready-in-time": "The release's webhook intercepts one of its objects before its back end can run.",
    "webhook-not-trusted": "The API server has no CA that fits the certificate of a webhook or an aggregated API.",
}
