# SPDX-License-Identifier: GPL-3.0-or-later
"""An eggo cluster file as groups and variables of the cluster_setup role."""

from __future__ import annotations

import ipaddress
from dataclasses import dataclass, field
from typing import Any

from .document import Section

CONTROL_PLANE, WORKERS = "control_plane", "workers"

_NAME = r"[A-Za-z0-9][\w.-]*", "a name of letters, digits, dots and dashes"
_WORD = r"[\w.:/@+\[\]-]+"
_PACKAGE = r"\w[\w.+:~=*-]*"
_EVERYWHERE = (CONTROL_PLANE, WORKERS)
# With kubeadm a control plane is a node too, so it needs what eggo gives only to workers.
_INSTALLED_ON = {
    "kubernetes-master": (CONTROL_PLANE,),
    "kubernetes-worker": _EVERYWHERE,
    "container": _EVERYWHERE,
    "network": _EVERYWHERE,
    "etcd": (CONTROL_PLANE,),
    "dns": (CONTROL_PLANE,),
}
_ADDED_ON = {"master": (CONTROL_PLANE,), "worker": (WORKERS,), "etcd": (CONTROL_PLANE,)}


@dataclass
class Host:
    variables: dict[str, Any]
    groups: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Cluster:
    variables: dict[str, Any]
    hosts: dict[str, Host]
    has_password: bool
    not_honoured: list[str]


def read_cluster(file: Section) -> Cluster:
    variables = _settings(file)
    hosts = _hosts(file, variables.get("cluster_setup_name", "eggo"))
    login = _login(file)
    packages, other_entries = _packages(file.section("install"))
    for host in hosts.values():
        wanted = [name for name, groups in packages if set(groups) & set(host.groups)]
        host.variables.update(_given({**login, "cluster_setup_packages": list(dict.fromkeys(wanted))}))
    has_password = bool(file.text("password", meaning="text, in quotes if it has special characters"))
    file.pass_over("plugin")
    return Cluster(variables, hosts, has_password, [*file.unread(), *other_entries])


def _settings(file: Section) -> dict[str, Any]:
    mirrors = file.texts("registry-mirrors", _WORD, "URLs")
    settings = {
        "name": file.text("cluster-id", *_NAME),
        "runtime": file.text("runtime", *_NAME).lower(),
        "runtime_socket": file.text("runtime-endpoint", _WORD, "a socket such as unix:///run/isulad.sock"),
        "pause_image": file.text("pause-image", _WORD, "the name of an image"),
        "endpoint": file.text("apiserver-endpoint", _WORD, "HOST:PORT"),
        "pod_network": file.section("network").text("podcidr", _WORD, "a network such as 10.244.0.0/16"),
        "service_network": file.section("service").text("cidr", _WORD, "a network such as 10.96.0.0/12"),
        "registry_mirrors": mirrors and {"docker.io": [url if "://" in url else f"https://{url}" for url in mirrors]},
        "insecure_registries": file.texts("insecure-registries", _WORD, "registries"),
    }
    return _given({f"cluster_setup_{name}": value for name, value in settings.items()})


def _login(file: Section) -> dict[str, str]:
    return {
        "ansible_user": file.text("username", r"\w[\w.@\\$-]*", "a user's name"),
        "ansible_ssh_private_key_file": file.text("private-key-path", r"[/~].*", "an absolute path"),
    }


def _hosts(file: Section, cluster: str) -> dict[str, Host]:
    hosts: dict[str, Host] = {}
    for role, group in (("master", CONTROL_PLANE), ("worker", WORKERS)):
        for index, entry in enumerate(file.sections(f"{role}s")):
            variables = _host_variables(entry)
            same = next((name for name, host in hosts.items() if _ssh(host.variables) == _ssh(variables)), None)
            name = entry.text("name", *_NAME) or same or f"{cluster}-{role}-{index}"
            if same and same != name:
                raise entry.error("ip", "and port are those of a host with another name")
            if name in hosts and not same:
                raise entry.error("name", "is that of a host with another ip or port")
            hosts.setdefault(name, Host({**variables, "cluster_setup_node_name": name})).groups.append(group)
        if not hosts:
            raise file.error("masters", "must list at least one host")
    return hosts


def _host_variables(entry: Section) -> dict[str, Any]:
    try:
        address = ipaddress.ip_address(entry.text("ip", r"[\da-fA-F.:]+", "an IP address"))
    except ValueError:
        address = None  # its message quotes the value
    if address is None:
        raise entry.error("ip", "must be an IP address")
    port = int(entry.text("port", r"[0-9]{1,5}", "a port number") or 0) or 22
    if port > 65535:
        raise entry.error("port", "must be a port number")
    variables = {
        "ansible_host": str(address),
        "ansible_port": port,
        # A forwarded port on the loopback leads to the host, but is not where the other nodes find it.
        "cluster_setup_node_address": "" if address.is_loopback else str(address),
        "cluster_setup_architecture": entry.text("arch", r"\w+", "an architecture such as arm64").lower(),
    }
    return _given(variables)


def _packages(install: Section) -> tuple[list[tuple[str, tuple[str, ...]]], list[str]]:
    """Each package with the groups that get it, and the entries of other types."""
    packages, others = [], []
    for parent, places in ((install, _INSTALLED_ON), (install.section("addition"), _ADDED_ON)):
        for entry, groups in ((entry, groups) for key, groups in places.items() for entry in parent.sections(key)):
            kind = entry.text("type", r"[a-z]+", "a word such as repo")
            if kind != "repo":
                entry.pass_over()
                others.append(f"{entry.path} (type {kind or 'not given'})")
            elif names := entry.text("name", rf"{_PACKAGE}(?: *, *{_PACKAGE})*", "package names, with commas between"):
                packages += [(name.strip(), groups) for name in names.split(",")]
            else:
                raise entry.error("name", "is missing")
    return packages, others


def _ssh(variables: dict[str, Any]) -> tuple[str, int]:
    return variables["ansible_host"], variables["ansible_port"]


def _given(variables: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in variables.items() if value}
