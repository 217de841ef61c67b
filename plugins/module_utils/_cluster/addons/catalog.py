# SPDX-License-Identifier: GPL-3.0-or-later
"""The add-ons, each at a pinned version of its upstream."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ..._base.errors import SeatrialError
from ..._base.objects import Object, dig, each
from ..._base.suggest import did_you_mean
from ..._clients.kube.discovery import CRDS, Resource


@dataclass(frozen=True)
class Source:
    """A folder of a git repository, with CRDs or a chart in it."""

    repository: str
    tag: str
    commit: str
    """That of the tag. It is the checksum of the files, and `git ls-remote REPOSITORY 'TAG*'` prints it last."""
    folder: str


@dataclass(frozen=True)
class Sign:
    """The objects which show that something on the cluster does the add-on's job already."""

    resource: Resource
    matches: Callable[[Object], bool]


@dataclass(frozen=True)
class Addon:
    name: str
    version: str
    source: Source
    namespace: str = ""
    """That of its chart's pods. An add-on without one is only CRDs."""
    values: Object = field(default_factory=dict)
    """For any cluster, so they open nothing to the outside and weaken no check."""
    test_cluster_values: Object = field(default_factory=dict)
    """These come on top of `values` on our own clusters and on kind."""
    signs: tuple[Sign, ...] = ()
    dry_run: Object | None = None
    """An object that the API server accepts once the add-on's webhook works."""


WEBHOOKS = Resource(
    "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", False
)
API_SERVICES = Resource("apiregistration.k8s.io/v1", "APIService", "apiservices", False)
_INGRESS_CLASSES = Resource("networking.k8s.io/v1", "IngressClass", "ingressclasses", False)
_INGRESSES = Resource("networking.k8s.io/v1", "Ingress", "ingresses")

_MONITORING_CRDS = Addon(
    "monitoring-crds",
    "v0.93.0",
    Source(
        "https://github.com/prometheus-operator/prometheus-operator",
        "v0.93.0",
        "f8fafd475f3d132e239432ae6172de60a6cb6516",
        "example/prometheus-operator-crd",
    ),
)
_GATEWAY_API_CRDS = Addon(
    "gateway-api-crds",
    "v1.6.1",
    Source(
        "https://github.com/kubernetes-sigs/gateway-api",
        "v1.6.1",
        "8bb74df00e56ec8f944d48c25e6c1c9c2f6848e3",
        "config/crd/standard",
    ),
    # Gateway controllers expect all these CRDs to be of one release, so none is added to those of another.
    signs=(Sign(CRDS, lambda crd: dig(crd, "spec", "group") == "gateway.networking.k8s.io"),),
)
_CERT_MANAGER = Addon(
    "cert-manager",
    "v1.21.1",
    Source(
        "https://github.com/cert-manager/cert-manager",
        "v1.21.1",
        "24e33194fb39488eff2bbf10c6dc640f407cad44",
        "deploy/charts/cert-manager",
    ),
    namespace="cert-manager",
    values={"crds": {"enabled": True}, "creator": "static", "startupapicheck": {"enabled": False}},
    signs=(Sign(WEBHOOKS, lambda obj: any(w.get("name") == "webhook.cert-manager.io" for w in each(obj, "webhooks"))),),
    dry_run={
        "apiVersion": "cert-manager.io/v1",
        "kind": "ClusterIssuer",
        "metadata": {"generateName": "seatrial-"},
        "spec": {"selfSigned": {}},
    },
)
_METRICS_SERVER = Addon(
    "metrics-server",
    "v0.9.0",
    Source(
        "https://github.com/kubernetes-sigs/metrics-server",
        "v0.9.0",
        "2a7c4b2c7d46552ff47f4aeaa3a735c582587ecd",
        "charts/metrics-server",
    ),
    namespace="kube-system",
    values={
        "image": {"tag": "v0.9.0"},  # the chart would put a second v before the version
        "readinessProbe": {"initialDelaySeconds": 0, "periodSeconds": 2, "failureThreshold": 15},
    },
    # kubeadm, and so kind, lets each kubelet sign its own certificate.
    test_cluster_values={"args": ["--kubelet-insecure-tls"]},
    signs=(Sign(API_SERVICES, lambda obj: dig(obj, "spec", "group") == "metrics.k8s.io"),),
)
_INGRESS_CONTROLLER = Addon(
    "ingress-controller",
    "v3.7.1",
    Source(
        "https://github.com/traefik/traefik-helm-chart",
        "v40.2.0",
        "55da74d888c3d57713ab0e03532aa99bc70bd4ca",
        "traefik",
    ),
    namespace="seatrial-ingress",
    values={
        "fullnameOverride": "traefik",
        "global": {"checkNewVersion": False},
        "readinessProbe": {"periodSeconds": 2, "failureThreshold": 5},
        # A cloud's load balancer would open every Ingress to the internet, and cost money.
        "service": {"spec": {"type": "ClusterIP"}},
        "ingressClass": {"isDefaultClass": False},
        "providers": {
            "kubernetesIngress": {"ingressClass": "traefik"},
            # Many charts name the class nginx by default, and carry the annotations of ingress-nginx.
            "kubernetesIngressNGINX": {"enabled": True, "publishService": {"enabled": True}},
        },
        "extraObjects": [
            {
                "apiVersion": _INGRESS_CLASSES.api_version,
                "kind": _INGRESS_CLASSES.kind,
                "metadata": {"name": "nginx"},
                "spec": {"controller": "k8s.io/ingress-nginx"},
            }
        ],
    },
    test_cluster_values={
        "service": {"spec": {"type": "LoadBalancer"}},
        "ingressClass": {"isDefaultClass": True},
        "providers": {"kubernetesIngress": {"ingressClass": ""}},
    },
    # GKE's controller has no IngressClass, so only the addresses that it gives show it.
    signs=(Sign(_INGRESS_CLASSES, bool), Sign(_INGRESSES, lambda obj: bool(dig(obj, "status", "loadBalancer")))),
)
ADDONS = (_MONITORING_CRDS, _GATEWAY_API_CRDS, _CERT_MANAGER, _METRICS_SERVER, _INGRESS_CONTROLLER)


def chosen(names: Iterable[str] | None) -> list[Addon]:
    """Raises for a name that is not in the catalog."""
    known = {addon.name: addon for addon in ADDONS}
    wanted = list(dict.fromkeys(filter(None, (name.strip() for name in names or () if name))))
    for name in wanted:
        if name not in known:
            raise SeatrialError(
                f"There is no add-on '{name}'.{did_you_mean(name, known)} The add-ons are {', '.join(known)}."
            )
    return [known[name] for name in wanted]
