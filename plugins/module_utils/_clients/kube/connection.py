# SPDX-License-Identifier: GPL-3.0-or-later
"""The connection options, resolved to one cluster and one user that Helm and the API client share."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import env_fallback

from ..._base.errors import SeatrialError
from ..._base.files import private_file
from ..._base.objects import Object, mapping
from ..._base.redact import Redactor
from ..._base.suggest import did_you_mean
from .. import proxies
from .errors import NoCluster
from .kubeconfig import load_kubeconfig, pod_credentials


def _option(kind: str, *variables: str, **more: Any) -> dict[str, Any]:
    return {"type": kind, "fallback": (env_fallback, [f"K8S_AUTH_{name}" for name in variables]), **more}


CONNECTION_SPEC: dict[str, Any] = {
    "kubeconfig": _option("raw", "KUBECONFIG", aliases=["kubeconfig_path"]),
    "context": _option("str", "CONTEXT", aliases=["kube_context"]),
    "host": _option("str", "HOST"),
    "api_key": _option("str", "API_KEY", no_log=True),
    "ca_cert": _option("path", "SSL_CA_CERT", "CA_CERT", aliases=["ssl_ca_cert"]),
    "client_cert": _option("path", "CERT_FILE", "CLIENT_CERT", aliases=["cert_file"]),
    "client_key": _option("path", "KEY_FILE", "CLIENT_KEY", aliases=["key_file"], no_log=False),
    "validate_certs": _option("bool", "VERIFY_SSL", "VALIDATE_CERTS", aliases=["verify_ssl"]),
    "proxy": _option("str", "PROXY"),
    "no_proxy": _option("str", "NO_PROXY"),
    "impersonate_user": _option("str", "IMPERSONATE_USER"),
    "impersonate_groups": _option("list", "IMPERSONATE_GROUPS", elements="str"),
    "redact": {"type": "list", "elements": "str"},
}
_IMPERSONATION = ("as", "as-uid", "as-groups", "as-user-extra")


@dataclass(frozen=True)
class Connection:
    cluster: Object = field(repr=False)  # as a kubeconfig spells them
    user: Object = field(repr=False)
    context: str = "seatrial"
    namespace: str = "default"

    @classmethod
    def from_params(cls, params: Mapping[str, Any], redactor: Redactor | None = None) -> Connection:
        """Raises `NoCluster` where nothing names one. The credentials are added to `redactor`."""
        found = _from_kubeconfig(params)
        cluster = _cluster_with_options(found.cluster, params)
        connection = cls(cluster, _user_with_options(found.user, params), found.context, found.namespace)
        if redactor:
            redactor.add(*connection.secrets())
        return connection

    @property
    def server(self) -> str:
        return str(self.cluster["server"]).rstrip("/")

    @property
    def proxy(self) -> str | None:
        return self.cluster.get("proxy-url") or proxies.proxy_for(self.server)

    def secrets(self) -> list[str]:
        provider = mapping(self.user, "auth-provider", "config")
        values = [self.user.get(key) for key in ("token", "password", "client-key-data")]
        values += [value for key, value in provider.items() if key.endswith(("token", "secret"))]
        return [*(str(value) for value in values if value), *(proxies.secrets_of(self.proxy) if self.proxy else ())]

    def as_kubeconfig(self) -> Object:
        name = self.context
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "clusters": [{"name": name, "cluster": dict(self.cluster)}],
            "users": [{"name": name, "user": dict(self.user)}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": self.namespace}}],
        }

    def kubeconfig_file(self) -> contextlib.AbstractContextManager[Path]:
        """A private kubeconfig for Helm or another program, so that no credential is on its command line."""
        # An auth-provider saves its renewed token in the kubeconfig, and makes a lock file beside it.
        return private_file(json.dumps(self.as_kubeconfig()), needs_folder="auth-provider" in self.user)


def _from_kubeconfig(params: Mapping[str, Any]) -> Connection:
    # A host with its own credentials is complete: the default kubeconfig's settings are for another cluster.
    credentials = params.get("api_key") or params.get("client_cert")
    if params.get("host") and credentials and not (params.get("kubeconfig") or params.get("context")):
        return Connection({}, {})
    config = load_kubeconfig(params.get("kubeconfig"))
    name = params.get("context") or config.get("current-context")
    if not name:
        return _without_context(params, config)
    if name not in config["contexts"]:
        hint = did_you_mean(name, map(str, config["contexts"])) or " Name one that it has."
        raise SeatrialError(f"The kubeconfig has no context '{name}'.{hint}")
    context = config["contexts"][name]
    cluster = config["clusters"].get(context.get("cluster"), {})
    if not (cluster.get("server") or params.get("host")):
        raise SeatrialError(f"The context '{name}' names no cluster with a server: correct the kubeconfig.")
    return Connection(
        cluster, config["users"].get(context.get("user"), {}), name, context.get("namespace") or "default"
    )


def _without_context(params: Mapping[str, Any], config: Object) -> Connection:
    if params.get("host"):
        return Connection({}, {})
    if config["contexts"] or params.get("kubeconfig"):
        names = ", ".join(map(str, config["contexts"])) or "it has none"
        raise NoCluster(f"The kubeconfig has no current context: name one with `context` ({names}).")
    in_pod = pod_credentials()
    if not in_pod:
        raise NoCluster("No cluster is configured: set `kubeconfig` or KUBECONFIG, or `host` and `api_key`.")
    return Connection(*in_pod, context="in-cluster")


def _cluster_with_options(found: Object, params: Mapping[str, Any]) -> Object:
    cluster = {**found, "server": params.get("host") or found["server"]}
    if "://" not in cluster["server"]:
        cluster["server"] = f"https://{cluster['server']}"
    if params.get("validate_certs") is not None:
        cluster["insecure-skip-tls-verify"] = not params["validate_certs"]
    if params.get("ca_cert"):
        cluster.pop("certificate-authority-data", None)
        cluster["certificate-authority"] = _existing_file(params, "ca_cert")
    if cluster.get("insecure-skip-tls-verify"):  # client-go refuses both together
        cluster = {key: value for key, value in cluster.items() if not key.startswith("certificate-authority")}
    if params.get("proxy"):
        # Helm refuses a proxy-url without a scheme, or with socks5h, though its socks5 means just that.
        cluster["proxy-url"] = proxies.with_scheme(params["proxy"]).replace("socks5h:", "socks5:", 1)
    if proxies.is_exempt(cluster["server"], params.get("no_proxy") or ""):
        cluster.pop("proxy-url", None)
    return cluster


def _user_with_options(found: Object, params: Mapping[str, Any]) -> Object:
    user = dict(found)
    if params.get("api_key") or params.get("client_cert"):
        # The kubeconfig's own credentials must go: the server prefers a client certificate to a token.
        user = {key: value for key, value in found.items() if key in _IMPERSONATION}
    if params.get("api_key"):
        user["token"] = params["api_key"].strip().removeprefix("Bearer ")
    for option, key in (("client_cert", "client-certificate"), ("client_key", "client-key")):
        if params.get(option):
            user.pop(f"{key}-data", None)
            user[key] = _existing_file(params, option)
    for option, key in (("impersonate_user", "as"), ("impersonate_groups", "as-groups")):
        if params.get(option):
            user[key] = params[option]
    return user


def _existing_file(params: Mapping[str, Any], option: str) -> str:
    path = os.path.abspath(params[option])
    if not os.path.isfile(path):
        raise SeatrialError(f"{option} names {path}, which does not exist: correct the path.")
    return str(path)
