# SPDX-License-Identifier: GPL-3.0-or-later
"""Explains a crash by the setting, mount or security context that the line in the log points to."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..._base.objects import Object, containers_of, dig, each, name_of
from ..._base.suggest import nearest
from ..._snapshot.trim import ENDS_WITH_NEWLINE
from ..facts.container_state import Container
from ..facts.pod_references import environment_references, keys_of, references_of, volume_references
from ..facts.settings import Setting, command_line, environment
from ..facts.view import View
from ..rule import AT_ONCE, LONG_WAIT, SHORT_WAIT
from ..wording import listed, title

CODES = {
    "file-system-read-only": "A program writes to a read-only root file system or mount.",
    "permission-in-container": "The container's user or capabilities do not allow what the program does.",
    "port-in-use": "The port that a program binds is taken in its pod or on its node.",
    "variable-not-expanded": "A variable reference reaches the program unexpanded.",
    "service-link-collision": "A variable that Kubernetes injects for a Service overrides a program's own setting.",
    "secret-newline": "A Secret's value ends with a newline, and the program rejects it.",
    "token-not-mounted": "A program needs the ServiceAccount token, which is not mounted.",
}

_PATH = re.compile(r"(?<![\w:/.])/[\w.@-]+(?:/[\w.@-]+)*")
_SYSTEM_PATH = re.compile(r"/bin/\w*sh|.*\.(go|py|js)$")
# A progress bar prints carriage returns too, so one counts only where a shell or the kernel complains about it.
_WINDOWS_LINE_END = r"(\\r|\^M)\W{0,3}: (\w+ )?(not found|no such|bad interpreter|invalid)"
_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b")


class Hint(NamedTuple):
    code: str
    note: str
    fix: str
    fail_after: float = SHORT_WAIT
    at: Object | None = None


@dataclass
class Crash:
    view: View
    container: Container
    text: str  # the fatal lines of its log

    @cached_property
    def settings(self) -> dict[str, Setting]:
        return environment(self.view, self.container.workload, self.container.spec)

    @cached_property
    def paths(self) -> list[str]:
        return sorted(_PATH.findall(self.text), key=lambda path: bool(_SYSTEM_PATH.fullmatch(path)))

    @cached_property
    def mount(self) -> str:
        """A sentence on the volume at a path that the log names, or else at one that the command names."""
        paths = [path for path in self.paths if not _SYSTEM_PATH.fullmatch(path)]
        others = [] if paths else _PATH.findall(command_line(self.container.spec, self.settings))
        notes = (mount_note(self.view, self.container, path) for path in (*self.paths, *others))
        return next(filter(None, notes), "")

    @property
    def sources(self) -> list[str]:
        """The ConfigMaps and Secrets that it reads. Containers with the same sources and error have the same fault."""
        references = references_of(self.container.pod_spec)
        return sorted({ref.name for ref in references if ref.kind in ("ConfigMap", "Secret")})

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text, re.IGNORECASE))

    def hint(self) -> Hint:
        return next(filter(None, (find(self) for find in _FINDERS)), None) or _settings_named(self)


def mount_note(view: View, container: Container, path: str) -> str:
    """A sentence on the volume that is mounted over a path, if any."""
    mounts = [
        m for m in each(container.spec, "volumeMounts") if f"{path}/".startswith(f"{m['mountPath'].rstrip('/')}/")
    ]
    if not mounts:
        return ""
    mount = max(mounts, key=lambda item: len(item["mountPath"]))
    volume = next((v for v in each(container.pod_spec, "volumes") if v.get("name") == mount.get("name")), {})
    kind = next((field for field in volume if field != "name"), "")
    facts = [f"{field} {mount[field]}" for field in ("subPath", "readOnly") if mount.get(field)]
    for reference in {ref[:2]: ref for ref in volume_references(volume)}.values():
        holder = view.get(reference.kind, container.namespace, reference.name)
        keys = [item.get("path") for item in each(volume, kind, "items")] or keys_of(holder or {})
        contents = f" with keys {listed(keys)}" if holder else ", which does not exist"
        facts.append(
            f"{reference.kind} {reference.name}{contents if reference.kind != 'PersistentVolumeClaim' else ''}"
        )
        if holder and keys and mount.get("subPath") not in (None, "", *keys):
            facts.append("the subPath is none of these keys, so an empty directory is mounted")
    if isinstance(mode := dig(volume, kind, "defaultMode"), int):
        facts.append(f"defaultMode {mode:04o}")
    return f" Volume {mount.get('name')} ({'; '.join(facts) or kind}) is mounted at {mount['mountPath']}."


def _service_link(crash: Crash) -> Hint | None:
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


def _unexpanded(crash: Crash) -> Hint | None:
    written = f"{command_line(crash.container.spec, {})} {each(crash.container.spec, 'env')}"
    for match in re.finditer(r"\$[({]?([A-Za-z_]\w*)[)}]?", crash.text):
        if match[0] not in written:
            continue
        name = match[1]
        holders = [key for key, setting in crash.settings.items() if match[0] in setting.value]
        if not match[0].startswith("$("):
            why, fix = "Kubernetes expands only the form $(NAME)", f"Write $({name}), or run the command in a shell."
        elif name in crash.settings:
            why, fix = f"{name} is defined later in the env list", f"Move {name} before the variable that uses it."
        else:
            why, fix = f"no variable {name} is defined", f"Define {name} in env, before it is used."
        return Hint(
            "variable-not-expanded", f" {match[0]} in {listed(holders, 'its arguments')} is not expanded: {why}.", fix
        )
    return None


def _token_missing(crash: Crash) -> Hint | None:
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


def _read_only(crash: Crash) -> Hint | None:
    if not crash.says("read-only file ?system|EROFS"):
        return None
    path = crash.paths[0] if crash.paths else "that path"
    if crash.mount and crash.paths:
        fix = f"ConfigMap, Secret and readOnly mounts cannot be written: copy the files to an emptyDir, or move {path}."
        return Hint("file-system-read-only", f"{crash.mount} That mount is read-only.", fix)
    is_set = crash.container.security("readOnlyRootFilesystem")
    note = " Its securityContext has readOnlyRootFilesystem: true." if is_set else ""
    return Hint("file-system-read-only", note, f"Mount a writable volume, such as an emptyDir, for {path}.")


def _port_taken(crash: Crash) -> Hint | None:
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


def _not_permitted(crash: Crash) -> Hint | None:
    if not crash.says("permission denied|EACCES|operation not permitted|must be (run as )?root|are you root"):
        return None
    container = crash.container
    user, dropped = container.security("runAsUser"), dig(container.spec, "securityContext", "capabilities", "drop")
    note = f" It runs as non-root user {user} (runAsUser)." if user else ""
    note += f" Its securityContext drops the capabilities {listed(dropped)}." if dropped else ""
    if crash.says(r"\bbind\b|listen"):
        fix = "Listen on a port above 1023: a privileged port needs root, or the capability NET_BIND_SERVICE."
        ports = re.findall(r"(?:-p|port)[ =]*(\d{2,3})\b", command_line(container.spec, crash.settings))
        return Hint("permission-in-container", note + "".join(f" It binds port {port}." for port in ports[:1]), fix)
    if crash.mount:
        note += crash.mount
        if dig(container.pod_spec, "securityContext", "fsGroup") is None:
            note += " No fsGroup is set."
        fix = "Set fsGroup or the volume's defaultMode so that this user has access, or change the files' owner."
        return Hint("permission-in-container", note, fix)
    fix = "Run as the user that the image expects, grant the capability it needs, or mount an emptyDir where it writes."
    return Hint("permission-in-container", note, fix) if note else None


def _wrong_format(crash: Crash) -> Hint | None:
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


def _stray_newline(crash: Crash) -> Hint | None:
    if not crash.says(r"auth|password|credential|token|denied|invalid|401|\\n"):
        return None
    for name, setting in crash.settings.items():
        if setting.holder and dig(setting.holder, "data", setting.key) == ENDS_WITH_NEWLINE:
            note = f" The value of {setting.describe(name)} ends with a trailing newline, which `echo | base64` adds."
            fix = "Store the value without the newline (echo -n), then restart the pods."
            return Hint("secret-newline", note, fix, LONG_WAIT, setting.holder)
    return None


def _heap_exhausted(crash: Crash) -> Hint | None:
    if not crash.says("OutOfMemoryError|out of memory|MemoryError|cannot allocate memory"):
        return None
    limit = dig(crash.container.spec, "resources", "limits", "memory") or "not set"
    return Hint("out-of-memory", f" Its memory limit is {limit}.", "Raise the heap size and the memory limit together.")


def _settings_named(crash: Crash) -> Hint:
    folded = crash.text.lower()
    named = [
        setting.describe(name)
        for name, setting in crash.settings.items()
        if re.search(rf"\b{re.escape(name)}\b", crash.text)
        or (len(setting.value) > 3 and setting.value.lower() in folded)
    ]
    note = f" It has env {listed(named)}." if named else ""
    unset = [name for name in _VARIABLE.findall(crash.text) if name not in crash.settings]
    fix = "Correct what the log names, in the program or its configuration."
    if unset and crash.says("not set|unset|missing|required|undefined|not defined|must be|empty|KeyError"):
        near = nearest(unset[0], crash.settings)
        note += f" The environment variable {unset[0]} is not set in this container."
        note += f" The nearest is {crash.settings[near].describe(near)}." if near else ""
        note += _absent_sources(crash)
        fix = f"Set {unset[0]} in the container's env."
    note += crash.mount
    if crash.says("no such file|not exist|not found|ENOENT") and crash.paths:
        mounts = listed(
            (f"{m.get('name')} at {m.get('mountPath')}" for m in each(crash.container.spec, "volumeMounts")), ""
        )
        note += f" Its volumes are mounted elsewhere: {mounts}." if mounts and not crash.mount else ""
        fix = f"Correct the path or the mountPath, or provide {crash.paths[0]}."
        if crash.mount:
            fix += " A volume hides what the image has under its mount path. Use subPath to add a single file."
    return Hint("container-crashes", note, fix, 3 * SHORT_WAIT)


def _absent_sources(crash: Crash) -> str:
    namespace = crash.container.namespace
    absent = (r for r in environment_references(crash.container.spec) if crash.view.absent(r.kind, namespace, r.name))
    return "".join(f" The optional {reference.kind} {reference.name} does not exist." for reference in absent)


_FINDERS: tuple[Callable[[Crash], Hint | None], ...] = (
    _service_link,
    _unexpanded,
    _token_missing,
    _read_only,
    _port_taken,
    _not_permitted,
    _wrong_format,
    _heap_exhausted,
    _stray_newline,
)
