# SPDX-License-Identifier: GPL-3.0-or-later
"""etcd, the API server, the controller manager and the scheduler."""

from __future__ import annotations

from pathlib import Path

from .. import audit
from ..sandbox.plan import Service
from .credentials import issue, load_or_issue, write_kubeconfig
from .layout import API_READY, API_SERVICE_IP, CONFIG, NODE_IP, SERVICE_NETWORK, Layout, flags
from .programs import Programs

_API_NAMES = ("kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local")
_AUDIT_POLICY = "audit-policy.json"
_ADMINISTRATORS = "system:masters"


def write_credentials(layout: Layout, kubeconfig: Path, published_port: int) -> None:
    """A restart keeps the authorities and the key that signs tokens, and renews the other certificates."""
    folder = layout.outside(CONFIG)
    lasting = {"ca": "kubernetes", "front-proxy-ca": "front-proxy", "etcd-ca": "etcd", "service-accounts": "tokens"}
    authority, proxy_authority, etcd_authority, _ = (load_or_issue(folder, *names) for names in lasting.items())
    hosts = ("127.0.0.1", "localhost", NODE_IP, API_SERVICE_IP, *_API_NAMES)
    identities = {
        "apiserver": issue("kube-apiserver", authority, _ADMINISTRATORS, hosts),
        "kubelet": issue(layout.node_name, authority, hosts=(NODE_IP, layout.node_name)),
        "front-proxy": issue("front-proxy-client", proxy_authority),
        "etcd": issue("etcd", etcd_authority, hosts=("127.0.0.1",)),
    }
    for name, identity in identities.items():
        identity.save(folder, name)
    users = {
        "controller-manager": issue("system:kube-controller-manager", authority),
        "scheduler": issue("system:kube-scheduler", authority),
        "kubelet": issue(f"system:node:{layout.node_name}", authority, "system:nodes"),
        "kube-proxy": issue("system:kube-proxy", authority),
        "coredns": issue("coredns", authority, _ADMINISTRATORS),
        "load-balancer": issue("load-balancer", authority, _ADMINISTRATORS),
    }
    for name, user in users.items():
        write_kubeconfig(folder / f"{name}.conf", name, layout.api_port, authority, user)
    administrator = issue("kubernetes-admin", authority, _ADMINISTRATORS)
    write_kubeconfig(kubeconfig, f"embedded-{layout.name}", published_port, authority, administrator)


def services(layout: Layout, programs: Programs, durable: bool) -> list[Service]:
    """The data of a `durable` cluster survives a power cut, which makes each write slower."""
    layout.outside(f"{CONFIG}/{_AUDIT_POLICY}").write_text(audit.POLICY)
    after = [layout.inside(API_READY)]
    # The control plane shares its cores with the pods, so it trades some memory for fewer garbage collections.
    etcd_environment = {"ETCD_UNSUPPORTED_ARCH": "arm64", "GOGC": "400"}
    return [
        Service("etcd", [programs["etcd"], *_etcd(layout, durable)], environment=etcd_environment),
        Service("kube-apiserver", [programs["kube-apiserver"], *_api_server(layout)], environment={"GOGC": "200"}),
        Service("kube-controller-manager", [programs["kube-controller-manager"], *_controllers(layout)], after),
        Service("kube-scheduler", [programs["kube-scheduler"], *_client(layout, "scheduler")], after),
    ]


def _etcd(layout: Layout, durable: bool) -> list[str]:
    clients, peers = f"https://127.0.0.1:{layout.etcd_port}", f"https://127.0.0.1:{layout.etcd_peer_port}"
    # Without a network of its own, etcd's ports are open to the host's other users.
    tls = {
        "cert-file": layout.config("etcd.crt"),
        "key-file": layout.config("etcd.key"),
        "trusted-ca-file": layout.config("etcd-ca.crt"),
        "client-cert-auth": True,
    }
    return flags(
        {
            "data-dir": layout.inside("var/lib/etcd"),
            "listen-client-urls": clients,
            "advertise-client-urls": clients,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
            "unsafe-no-fsync": not durable,
            "heartbeat-interval": 50,
            "election-timeout": 250,
            "logger": "zap",
            "log-level": "error",
            **tls,
            **{f"peer-{name}": value for name, value in tls.items()},
        }
    )


def _api_server(layout: Layout) -> list[str]:
    return flags(
        {
            "secure-port": layout.api_port,
            "bind-address": "0.0.0.0" if layout.isolated else "127.0.0.1",
            "advertise-address": NODE_IP,
            "service-cluster-ip-range": SERVICE_NETWORK,
            "allow-privileged": True,
            "authorization-mode": "Node,RBAC",
            "enable-admission-plugins": "NodeRestriction",
            "profiling": False,
            **(audit.api_server_flags(layout.config(_AUDIT_POLICY)) if layout.isolated else {}),
            "etcd-servers": f"https://127.0.0.1:{layout.etcd_port}",
            "etcd-cafile": layout.config("etcd-ca.crt"),
            "etcd-certfile": layout.config("etcd.crt"),
            "etcd-keyfile": layout.config("etcd.key"),
            "client-ca-file": layout.config("ca.crt"),
            "tls-cert-file": layout.config("apiserver.crt"),
            "tls-private-key-file": layout.config("apiserver.key"),
            "kubelet-certificate-authority": layout.config("ca.crt"),
            "kubelet-client-certificate": layout.config("apiserver.crt"),
            "kubelet-client-key": layout.config("apiserver.key"),
            "kubelet-preferred-address-types": "InternalIP",
            "service-account-issuer": f"https://{_API_NAMES[-1]}",
            "service-account-key-file": layout.config("service-accounts.key"),
            "service-account-signing-key-file": layout.config("service-accounts.key"),
            "proxy-client-cert-file": layout.config("front-proxy.crt"),
            "proxy-client-key-file": layout.config("front-proxy.key"),
            "requestheader-client-ca-file": layout.config("front-proxy-ca.crt"),
            "requestheader-allowed-names": "front-proxy-client",
            "requestheader-username-headers": "X-Remote-User",
            "requestheader-group-headers": "X-Remote-Group",
            "requestheader-extra-headers-prefix": "X-Remote-Extra-",
        }
    )


def _controllers(layout: Layout) -> list[str]:
    return _client(layout, "controller-manager") + flags(
        {
            "use-service-account-credentials": True,
            "service-account-private-key-file": layout.config("service-accounts.key"),
            "root-ca-file": layout.config("ca.crt"),
            "cluster-signing-cert-file": layout.config("ca.crt"),
            "cluster-signing-key-file": layout.config("ca.key"),
            "enable-hostpath-provisioner": layout.isolated,
            "pvclaimbinder-sync-period": "2s",
            "flex-volume-plugin-dir": layout.inside("var/lib/flexvolume"),
        }
    )


def _client(layout: Layout, user: str) -> list[str]:
    return flags(
        {
            "kubeconfig": layout.config(f"{user}.conf"),
            "leader-elect": False,
            "secure-port": 0,
            "kube-api-qps": 500,
            "kube-api-burst": 1000,
        }
    )
