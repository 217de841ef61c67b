# SPDX-License-Identifier: GPL-3.0-or-later
"""Breaches of the Pod Security Standards. The API server's own message is better where there is one."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.objects import Object, containers_of, dig, each, mapping

ENFORCE_LABEL = "pod-security.kubernetes.io/enforce"
_BASELINE_CAPABILITIES = {
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE"),
    *("SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
}
_SAFE_SYSCTLS = {"kernel.shm_rmid_forced"} | {
    f"net.ipv4.{name}"
    for name in (
        *("ip_local_port_range", "ip_local_reserved_ports", "ip_unprivileged_port_start", "ping_group_range"),
        *("tcp_syncookies", "tcp_keepalive_time", "tcp_keepalive_intvl", "tcp_keepalive_probes", "tcp_fin_timeout"),
        *("tcp_rmem", "tcp_wmem"),
    )
}
_SELINUX_TYPES = (None, "", "container_t", "container_init_t", "container_kvm_t", "container_engine_t")
_RESTRICTED_VOLUMES = {
    *("name", "configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image"),
    *("persistentVolumeClaim", "projected", "secret"),
}


def violations(spec: Object, level: str) -> list[str]:
    found = list(_baseline(spec)) if level in ("baseline", "restricted") else []
    return found + (list(_restricted(spec)) if level == "restricted" else [])


def _baseline(spec: Object) -> Iterator[str]:
    yield from (f"{name} is true" for name in ("hostNetwork", "hostPID", "hostIPC") if spec.get(name))
    yield from (
        f"volume {volume.get('name')} is a hostPath" for volume in each(spec, "volumes") if volume.get("hostPath")
    )
    for sysctl in each(spec, "securityContext", "sysctls"):
        if str(sysctl.get("name")) not in _SAFE_SYSCTLS:
            yield f"sysctl {sysctl.get('name')} is not allowed"
    for owner, holder in [("the pod", spec), *((f"container {c.get('name')}", c) for c in containers_of(spec))]:
        context, selinux = mapping(holder, "securityContext"), mapping(holder, "securityContext", "seLinuxOptions")
        faults = {
            "is privileged": context.get("privileged") or dig(context, "windowsOptions", "hostProcess"),
            "uses a hostPort": any(port.get("hostPort") for port in each(holder, "ports")),
            "adds capabilities": _capabilities(holder, "add") - _BASELINE_CAPABILITIES,
            "sets procMount": context.get("procMount") not in (None, "Default"),
            "sets seLinuxOptions": selinux.get("user")
            or selinux.get("role")
            or selinux.get("type") not in _SELINUX_TYPES,
            "is Unconfined": any(
                dig(context, p, "type") == "Unconfined" for p in ("seccompProfile", "appArmorProfile")
            ),
        }
        yield from (f"{owner} {fault}" for fault, found in faults.items() if found)


def _restricted(spec: Object) -> Iterator[str]:
    pod, linux = mapping(spec, "securityContext"), dig(spec, "os", "name") != "windows"
    for volume in each(spec, "volumes"):
        if {part for part, value in volume.items() if value is not None} - _RESTRICTED_VOLUMES:
            yield f"volume {volume.get('name')} is of a restricted type"
    if pod.get("runAsUser") == 0 or pod.get("runAsNonRoot") is False:
        yield "the pod may run as root"
    for container in containers_of(spec):
        own = {name: value for name, value in mapping(container, "securityContext").items() if value is not None}
        context = {**pod, **own}
        faults = {
            "needs runAsNonRoot: true": context.get("runAsNonRoot") is not True,
            "has runAsUser: 0": own.get("runAsUser") == 0,
            "needs allowPrivilegeEscalation: false": linux and own.get("allowPrivilegeEscalation") is not False,
            "needs a seccompProfile": linux and not dig(context, "seccompProfile", "type"),
            "must drop ALL capabilities": linux and "ALL" not in _capabilities(container, "drop"),
            "may add only NET_BIND_SERVICE": linux and _capabilities(container, "add") - {"NET_BIND_SERVICE"},
        }
        yield from (f"container {container.get('name')} {fault}" for fault, found in faults.items() if found)


def _capabilities(container: Object, part: str) -> set[str]:
    names = dig(container, "securityContext", "capabilities", part)
    return set(map(str, names)) if isinstance(names, list) else set()
