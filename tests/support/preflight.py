# SPDX-License-Identifier: GPL-3.0-or-later
"""Small charts and releases for the images and preflight stages."""

import json
from dataclasses import replace
from pathlib import Path

from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.render import RenderOptions, render_chart
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.rendered import RenderedObject, RenderedRelease
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.values import Values
from ansible_collections.seatrial.k8s.plugins.module_utils._release.preflight import InstallContext, preflight
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.kinds import KNOWN
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.needs import Listing
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.scope import Scope
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.snapshot import Snapshot

RBAC = "rbac.authorization.k8s.io"


def write_chart(folder, files, version="1.0.0"):
    metadata = f"apiVersion: v2\nname: demo\nversion: {version}\nappVersion: {version}\n"
    for name, content in {"Chart.yaml": metadata, **files}.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    return Path(folder)


def preflight_chart(helm, client, chart, namespace, name="demo", values=None, **context):
    """The rendered release and its report."""
    facts = (
        {"kube_version": client.version(), "api_versions": tuple(client.discovery().api_versions())} if client else {}
    )
    options = RenderOptions(name, namespace, Values(values or {}), **facts)

    def render(folder, upgrade):
        return render_chart(helm, folder, replace(options, upgrade=upgrade))

    release = render(chart, False)
    return release, preflight(release, client, InstallContext(helm.major, render, **context), Redactor())


def release_of(*objects, namespace="shop"):
    """Plain manifests."""
    return RenderedRelease("demo", namespace, objects=tuple(RenderedObject.of(obj, "app.yaml") for obj in objects))


def predict(*objects, live=(), chart_dir=None, **context):
    """The report for a cluster that has only the `live` objects, without an API server."""
    kinds = (*KNOWN, "Certificate.cert-manager.io", "Issuer.cert-manager.io")
    cluster = Snapshot(Scope(), covered={Listing(kind) for kind in kinds})
    cluster.add([{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}, *live])
    release = replace(release_of(*objects), chart_dir=chart_dir and str(chart_dir))
    return preflight(release, None, InstallContext(known=cluster, **context), Redactor())


def chart_of(folder, *objects):
    return write_chart(folder, {f"templates/{number}.yaml": json.dumps(obj) for number, obj in enumerate(objects)})


def named(kind, name, api_version="v1", **rest):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **rest}


def account_with(verbs, resource, name="app"):
    subjects = [{"kind": "ServiceAccount", "name": name}]
    return [
        named("ServiceAccount", name),
        named("Role", name, f"{RBAC}/v1", rules=[{"apiGroups": [""], "resources": [resource], "verbs": verbs}]),
        named(
            "RoleBinding",
            name,
            f"{RBAC}/v1",
            roleRef={"apiGroup": RBAC, "kind": "Role", "name": name},
            subjects=subjects,
        ),
    ]


def deployment(image="busybox:1.36", name="web", policy=None, **pod_spec):
    container = {"name": "main", "image": image, **({"imagePullPolicy": policy} if policy else {})}
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container], **pod_spec}}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}
