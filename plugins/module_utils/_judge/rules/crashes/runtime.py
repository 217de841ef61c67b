# SPDX-License-Identifier: GPL-3.0-or-later
"""Crashes that come from how Kubernetes runs a container: its user, file system, ports, variables and limits."""

from __future__ import annotations

import re

from ...._base.objects import containers_of, dig, each, name_of
from ...facts.mounts import mount_note
from ...facts.settings import command_line, environment
from ...rule import AT_ONCE, LONG_WAIT
from ...wording import listed, title
from .crash import Crash, Hint
from .settings import origin_note

CODES = {
    "file-system-read-only": "A program writes to a read-only root file system or mount.",
    "permission-in-container": "The container's user or capabilities do not allow what the program does.",
    "port-in-use": "The port that a program binds is taken in its pod or on its node.",
    "variable-not-expanded": "A variable reference reaches the program unexpanded.",
    "service-link-collision": "A variable that Kubernetes injects for a Service overrides a program's own setting.",
    "token-not-mounted": "A program needs the ServiceAccount token, which is not mounted.",
}

_IS_DENIED = (
    r"permission denied|EACCES|AccessDeniedException: /|operation not permitted|must be (run as )?root|are you root"
    r"|not writ[ae]+ble|wrong ownership|unable to open database file"
)
# A progress bar prints carriage returns too, so one counts only where a shell or the kernel complains about it.
_WINDOWS_LINE_END = r"(\\r|\^M)\W{0,3}: (\w+ )?(not found|no such|bad interpreter|invalid)"
_SERVICE_LINK = re.compile(r"_SERVICE_HOST$|_PORT(_|$)")


def service_link(crash: Crash) -> Hint | None:
    if crash.container.pod_spec.get("enableServiceLinks") is False:
        return None
    for service in crash.view.all("Service", crash.container.namespace):
        variable = f"{name_of(service).upper().replace('-', '_')}_PORT"
        named = re.search(rf"\b{variable}\b", crash.text) and variable not in crash.settings
        if named or f"tcp://{dig(service, 'spec', 'clusterIP')}:" in crash.text:
            return Hint(
                "service-link-collision",
                f" Kubernetes injects the variable {variable}=tcp://... because a Service is named {name_of(service)}, "
                "and the program reads it as its own setting.",
                f"Set enableServiceLinks: false in the pod template, set {variable} yourself, or rename the Service.",
            )
    return None


def unexpanded(crash: Crash) -> Hint | None:
    written = f"{command_line(crash.container.spec, {})} {each(crash.container.spec, 'env')}"
    for match in re.finditer(r"\$[({]?([A-Za-z_]\w*)[)}]?", crash.text):
        if match[0] in written:
            return _not_expanded(crash, match[0], match[1])
    return None


def unresolved_reference(crash: Crash) -> Hint | None:
    """A reference that the kubelet cannot resolve, whether or not the log shows it."""
    variables = each(crash.container.spec, "env")
    listed_names = [variable.get("name") for variable in variables]
    # Whole ConfigMaps and Secrets come first, and may define any name.
    has_other_names = bool(crash.container.spec.get("envFrom"))
    for index, variable in enumerate(variables):
        for name in re.findall(r"(?<!\$)\$\(([A-Z][A-Z0-9_]*)\)", str(variable.get("value"))):
            is_later = name in listed_names[index + 1 :]
            is_undefined = name not in crash.settings and not has_other_names and not _SERVICE_LINK.search(name)
            if name not in listed_names[:index] and (is_later or is_undefined):
                hint = _not_expanded(crash, f"$({name})", name)
                return hint._replace(confidence="likely", fail_after=2 * LONG_WAIT, may_be_remote=True)
    return None


def _not_expanded(crash: Crash, reference: str, name: str) -> Hint:
    holders = listed((key for key, setting in crash.settings.items() if reference in setting.value), "its arguments")
    if not reference.startswith("$("):
        why, fix = "Kubernetes expands only the form $(NAME)", f"Write $({name}), or run the command in a shell."
    elif name in crash.settings:
        why, fix = f"{name} is defined later in the env list", f"Move {name} before the variable that uses it."
    else:
        why, fix = f"no variable {name} is defined", f"Define {name} in env, before it is used."
    return Hint("variable-not-expanded", f" {reference} in {holders} is not expanded: {why}.", fix)


def token_missing(crash: Crash) -> Hint | None:
    if not crash.says(r"serviceaccount/(token|namespace|ca\.crt)|in-?cluster config|token file does not exist"):
        return None
    workload = crash.container.workload
    account = crash.view.get("ServiceAccount", workload.namespace, workload.account) or {}
    own = crash.container.pod_spec.get("automountServiceAccountToken")
    if (account.get("automountServiceAccountToken") if own is None else own) is not False:
        return None
    place = title(account) if own is None else "the pod template"
    note = f" No service account token is mounted, because {place} has automountServiceAccountToken: false."
    return Hint("token-not-mounted", note, "Set automountServiceAccountToken: true in the pod template.")


def read_only(crash: Crash) -> Hint | None:
    if not crash.says("read-only file ?system|EROFS"):
        return None
    path = crash.paths[0] if crash.paths else "that path"
    mount = crash.data_mount if crash.paths else None
    if mount and not mount.is_writable:
        fix = f"ConfigMap, Secret and readOnly mounts cannot be written: copy the files to an emptyDir, or move {path}."
        return Hint("file-system-read-only", f"{crash.mount} That mount is read-only.", fix)
    if mount:
        fix = "Check the volume and its node: a file system is mounted again as read-only after disk errors."
        return Hint("file-system-read-only", f"{crash.mount} The pod asks for it to be writable.", fix)
    is_set = crash.container.security("readOnlyRootFilesystem")
    note = " Its securityContext has readOnlyRootFilesystem: true." if is_set else ""
    fix = f"Mount a writable volume, such as an emptyDir, for {path}."
    return Hint("file-system-read-only", note + origin_note(crash), fix)


def port_taken(crash: Crash) -> Hint | None:
    if not crash.says("address (already )?in use|EADDRINUSE"):
        return None
    container = crash.container
    numbers = set(
        re.findall(
            r"\b\d{2,5}\b", f"{crash.text} {command_line(container.spec, crash.settings)} {container.spec.get('ports')}"
        )
    )
    for other in containers_of(container.pod_spec):
        theirs = command_line(other, environment(crash.view, container.workload, other)) + f" {other.get('ports')}"
        shared = sorted(number for number in numbers if re.search(rf"[ :=]{number}\b", theirs) and int(number) >= 80)
        if other is not container.spec and shared:
            note = f" Container {other.get('name')} shares the pod's network and also uses port {shared[-1]}."
            return Hint("port-in-use", note, "Give each container of the pod a port of its own.")
    note = " With hostNetwork: true, it competes for the port with the node and its other pods."
    return Hint(
        "port-in-use",
        note if container.pod_spec.get("hostNetwork") else "",
        f"Choose a free port instead of {listed(sorted(n for n in numbers if int(n) >= 80), 'that one')}.",
        LONG_WAIT,
    )


def not_permitted(crash: Crash) -> Hint | None:
    container, mount = crash.container, crash.data_mount
    group = dig(container.pod_spec, "securityContext", "fsGroup")
    if mount and crash.says(r"(invalid|bad) permissions|group or world access|too open|world.(read|writ)able"):
        note = crash.mount + (f" With fsGroup: {group}, the kubelet opens its files to that group." if group else "")
        fix = "Restrict the mode: with defaultMode, or with chmod and fsGroupChangePolicy: OnRootMismatch."
        return Hint("permission-in-container", note, fix)
    if not crash.says(_IS_DENIED):
        return None
    user, dropped = container.security("runAsUser"), dig(container.spec, "securityContext", "capabilities", "drop")
    note = f" It runs as non-root user {user} (runAsUser)." if user else ""
    note += f" Its securityContext drops the capabilities {listed(dropped)}." if dropped else ""
    if crash.says(r"\bbind\b|listen") and not crash.says(r"unix|\.sock"):
        fix = "Listen on a port above 1023: a privileged port needs root, or the capability NET_BIND_SERVICE."
        ports = re.findall(r"(?:-p|port|\.\d+:|\]:|tcp :)[ =]*(\d{2,3})\b", f"{crash.text} {crash.command}")
        note += "".join(f" It binds port {port}." for port in ports[:1]) + origin_note(crash)
        return Hint("permission-in-container", note, fix)
    if volume := mount_note(crash.view, container, mount.path) if mount else crash.mount:
        note += volume + (" No fsGroup is set." if group is None else "")
        fix = "Set fsGroup or the volume's defaultMode so that this user has access, or change the files' owner."
        if mount and mount.kind in ("hostPath", "nfs"):
            fix = f"Change the files' owner, such as in an init container: fsGroup does not apply to {mount.kind}."
        return Hint("permission-in-container", note, fix)
    fix = "Run as the user that the image expects, grant the capability it needs, or mount an emptyDir where it writes."
    return Hint("permission-in-container", note + origin_note(crash), fix) if note else None


def wrong_format(crash: Crash) -> Hint | None:
    if crash.says("exec format error"):
        node = crash.view.get("Node", "", crash.container.pod_spec.get("nodeName", ""))
        architecture = dig(node, "status", "nodeInfo", "architecture") or "the node's"
        note = (
            f" The program is built for another CPU architecture than {architecture}, or is a script with no #! line."
        )
        return Hint(
            "command-not-executable", note + crash.mount, "Build for that platform, or add the shebang line.", AT_ONCE
        )
    if crash.says(rf"^exec \S+: no such file or directory|{_WINDOWS_LINE_END}"):
        note = " Its interpreter is not found: the #! (shebang) line is wrong, or has a Windows (CRLF) line ending."
        fix = "Save the script with LF line endings, and name an interpreter that the image has."
        return Hint("command-not-executable", note + crash.mount, fix, AT_ONCE)
    if crash.container.ended.get("exitCode") == 127:
        note = f" The command is not found in image {crash.container.spec.get('image')}.{crash.mount}"
        return Hint("command-not-found", note, "Correct the command, or use an image that has the program.", AT_ONCE)
    return None


def heap_exhausted(crash: Crash) -> Hint | None:
    if not crash.says("OutOfMemoryError|out of memory|MemoryError|cannot allocate memory"):
        return None
    limit = dig(crash.container.spec, "resources", "limits", "memory") or "not set"
    return Hint("out-of-memory", f" Its memory limit is {limit}.", "Raise the heap size and the memory limit together.")
