# SPDX-License-Identifier: GPL-3.0-or-later
"""Pods and containers that the kubelet or the runtime cannot start."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._base.objects import Object, containers_of, dig, each, mapping
from ..._base.quantities import parse_quantity
from ..facts.container_state import Container
from ..facts.mounts import mount_note
from ..facts.view import View, event_time
from ..facts.workloads import Workload, created, statuses_of
from ..rule import AT_ONCE, BEFORE_INSTALL, LONG_WAIT, ON_CLUSTER, SHORT_WAIT, Cause, rule
from ..wording import cut, event_evidence, evidence_of, listed, quoted, sentence

CODES = {
    "mount-failed": "A volume cannot be attached or mounted.",
    "storage-limit-exceeded": "Pods are evicted for exceeding an emptyDir or ephemeral-storage limit.",
    "command-not-found": "The container's command is not in its image.",
    "command-not-executable": "The command lacks the execute bit, its interpreter, or the node's architecture.",
    "run-as-non-root": "runAsNonRoot is set, but the user is root or not numeric.",
    "container-cannot-start": (
        "The runtime cannot create or start a container for a reason that has no code of its own."
    ),
    "sandbox-failed": "The runtime or the network plugin cannot set up the pod.",
    "pod-rejected": "The kubelet refused or evicted a pod.",
    "post-start-hook": "A postStart hook fails or does not end.",
    "out-of-memory": "A container runs out of memory.",
}

_START_REASONS = ("CreateContainerConfigError", "CreateContainerError", "RunContainerError")
_MISSING_REFERENCE = re.compile(
    r'(secret|configmap) "[^"]+" not found|couldn\'t find key|non-existent (config|secret) key'
)
_TEMPORARY = re.compile(r"failed to sync \w+ cache|not registered$|context deadline exceeded|name \S+ is reserved")
_SETTLING_SECONDS = 15
_RECENT_SECONDS = 900
_USER_ID = 65532


def start_failure(view: View, container: Container) -> Cause | None:
    """A container whose program never ran."""
    message = ""
    if container.waiting.get("reason") in _START_REASONS:
        message = str(container.waiting.get("message"))
    elif container.has_crashed and container.ended.get("reason") in ("StartError", "ContainerCannotRun"):
        message = str(container.ended.get("message"))
    if not message:
        return _failed_hook(view, container)
    cause = _explain(view, container, message)
    cause.evidence = [evidence_of(container.pod, "status", message)]
    cause.is_only_symptom = _is_temporary(view, container.namespace, message)
    return cause


def _is_temporary(view: View, namespace: str, message: str) -> bool:
    """Another rule reports a missing reference. If that has been created since, the kubelet tries again."""
    if _MISSING_REFERENCE.search(message):
        return view.covers("Secret", namespace) and view.covers("ConfigMap", namespace)
    return bool(_TEMPORARY.search(message))


def _explain(view: View, container: Container, message: str) -> Cause:
    at, subject = container.workload.obj, f"{sentence(container.title)} cannot start"
    image = container.spec.get("image")
    if "runAsNonRoot" in message or "non-root policy" in message:
        named = re.search(r"non-numeric user \(([^)]*)\)", message)
        problem = f"image {image} names its user {named[1]} instead of a numeric UID" if named else None
        problem = problem or ("runAsUser is 0" if "policy" in message else f"image {image} runs as root")
        return Cause(
            "run-as-non-root",
            at,
            f"{subject}: its securityContext has runAsNonRoot: true, but {problem}.",
            "Set runAsUser to a non-zero UID that can run the program, or build the image with a numeric USER.",
            commands=container.patch({"securityContext": {"runAsUser": _USER_ID}}),
            identity=("user", container.workload.key),
            fail_after=AT_ONCE,
        )
    if program := re.search(r'exec: \\?"(.*?)\\?": (.*?)(: unknown)?$', message):
        return _cannot_execute(view, container, program[1], program[2])
    if re.search("OOM-killed|memory limit too low|[Mm]inimum memory limit|cannot allocate memory", message):
        return out_of_memory(container)
    mounts = [mount for mount in each(container.spec, "volumeMounts") if str(mount.get("mountPath")) in message]
    if "subPath" in message or (mounts and "mount" in message):
        mounts = mounts or [mount for mount in each(container.spec, "volumeMounts") if "subPath" in mount]
        path = max((str(mount["mountPath"]) for mount in mounts), key=len, default="")
        return Cause(
            "mount-failed",
            at,
            f"{subject}: a volume cannot be mounted at {path}.{mount_note(view, container, path)} "
            f"The runtime says {quoted(message)}.",
            "Mount a file on a file and a directory on a directory: a single file needs a subPath that is a key of "
            "the volume. A mount point cannot be created inside a read-only volume.",
            fail_after=SHORT_WAIT,
        )
    fix = "Correct the setting that the message names."
    return Cause("container-cannot-start", at, f"{subject}: {quoted(message)}", fix, fail_after=LONG_WAIT)


def _cannot_execute(view: View, container: Container, program: str, reason: str) -> Cause:
    subject = f"{sentence(container.title)} cannot start: its command {program}"
    note = mount_note(view, container, program)
    if "permission denied" in reason or "is a directory" in reason:
        fix = "Set defaultMode: 0755 on the volume, or run it through sh." if note else "Make the file executable."
        summary = f"{subject} is not executable ({reason}).{note}"
        return Cause("command-not-executable", container.workload.obj, summary, fix, fail_after=AT_ONCE)
    fix = "Correct the command, or use an image that has the program."
    if " " in program:
        fix = "The whole line is taken as one program name: split it into separate list items, or run it with sh -c."
    elif not container.spec.get("command") and container.spec.get("args"):
        fix = "The image has no entrypoint, so args replaces its whole command: put the program in command."
    elif note:
        fix = "Correct the path. A volume hides whatever the image has under its mount path."
    summary = f"{subject} is not found in image {container.spec.get('image')} ({reason}).{note}"
    return Cause("command-not-found", container.workload.obj, summary, fix, fail_after=AT_ONCE)


def out_of_memory(container: Container) -> Cause:
    limit = dig(container.spec, "resources", "limits", "memory")
    declared = next((c for c in containers_of(container.workload.spec) if c.get("name") == container.name), {})
    origin = "" if dig(declared, "resources", "limits", "memory") else ", a default from the namespace's LimitRange"
    return Cause(
        "out-of-memory",
        container.workload.obj,
        f"{sentence(container.title)} runs out of memory and is OOMKilled: "
        + (f"its memory limit is {limit}{origin}." if limit else "it has no limit, so its node ran out."),
        "Raise resources.limits.memory, or make the program use less; a heap size must stay below the limit."
        if limit
        else "Set a memory request that covers what it uses.",
        evidence=[
            evidence_of(
                container.pod, "status", f"{container.ended.get('reason')}, exit code {container.ended.get('exitCode')}"
            )
        ],
        fail_after=AT_ONCE if container.restarts else 2 * SHORT_WAIT,
    )


@rule(BEFORE_INSTALL, ON_CLUSTER)
def unusable_memory_limits(view: View) -> Iterator[Cause]:
    """A limit that is far too small causes errors that never mention memory, such as a full volume."""
    for workload in (workload for workload in view.active if view.before_install or not workload.is_serving):
        for name, limit in _tiny_limits(workload):
            yield Cause(
                "out-of-memory",
                workload.obj,
                f"Container {name} of {workload.title} has a memory limit of {limit}, too little to start anything: "
                "a plain number means bytes, and the suffix m thousandths of a byte.",
                f"Write the limit, and the request, with a unit such as Mi ({str(limit).rstrip('m')}Mi).",
                affected=[workload.obj, *workload.unready_pods],
                evidence=[evidence_of(workload.obj, "spec", f"resources.limits.memory: {limit}")],
                fail_after=AT_ONCE,
                identity=(workload.key, name),
            )


def _tiny_limits(workload: Workload) -> list[tuple[object, object]]:
    limits = ((c.get("name"), dig(c, "resources", "limits", "memory")) for c in containers_of(workload.spec))
    return [(name, limit) for name, limit in limits if limit and 0 < (parse_quantity(limit) or 0) < 2**20]


def _failed_hook(view: View, container: Container) -> Cause | None:
    hook = mapping(container.spec, "lifecycle", "postStart")
    events = view.container_events(container, "FailedPostStartHook") if hook else []
    failed = container.waiting.get("reason") == "PostStartHookError" or (events and not container.status.get("ready"))
    hangs = container.waiting.get("reason") == "ContainerCreating" and any(
        view.now - event_time(event) > 2 * _SETTLING_SECONDS for event in view.container_events(container, "Started")
    )
    if not hook or not (failed or hangs):
        return None
    action = cut(" ".join(map(str, dig(hook, "exec", "command") or ())) or hook, 200)
    said = container.waiting.get("message") if "Hook" in container.waiting.get("reason", "") else None
    return Cause(
        "post-start-hook",
        container.workload.obj,
        f"The postStart lifecycle hook of {container.title}, {action}, "
        + ("fails, so the kubelet kills the container." if failed else "does not end, so the container never starts.")
        + (f" The kubelet says {quoted(said)}." if said else ""),
        "Correct or remove the postStart hook. It runs at the same time as the program, which may not be up yet.",
        evidence=[event_evidence(container.pod, event) for event in events[:1]],
        fail_after=2 * SHORT_WAIT if failed else 2 * LONG_WAIT,
    )


@rule(ON_CLUSTER)
def stuck_pods(view: View) -> Iterator[Cause]:
    """Pods on a node that have no sandbox or volumes yet."""
    for workload in view.active:
        for pods in workload.pod_groups:
            pod = pods[0]
            if any("waiting" not in mapping(status, "state") or status.get("lastState") for status in statuses_of(pod)):
                continue
            events = view.events(pod, "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox", "NetworkNotReady")
            progress = max(map(event_time, view.events(pod, "Pulling", "Pulled", "Failed")), default=0.0)
            events = [event for event in events if event_time(event) > progress]
            events = [e for e in events if not _is_temporary(view, workload.namespace, str(e.get("message")))]
            if events and view.age(pod) > _SETTLING_SECONDS and not _tiny_limits(workload):
                event = next((e for e in events if "Unable to attach" not in str(e.get("message"))), events[0])
                cause = _stuck(workload, event)
                cause.affected, cause.evidence = pods, [event_evidence(pod, event)]
                yield cause


def _stuck(workload: Workload, event: Object) -> Cause:
    message, subject = str(event.get("message")), f"The pods of {workload.title} stay in ContainerCreating"
    if event.get("reason") in ("FailedCreatePodSandBox", "NetworkNotReady"):
        runtime = workload.spec.get("runtimeClassName")
        fix = "Repair the node's network plugin or runtime, or correct the pod setting that the message names."
        if runtime and "runtime" in message:
            fix = f"Configure the handler of RuntimeClass {runtime} on the nodes, or remove runtimeClassName."
        summary = f"{subject}, because their sandbox cannot be created: {quoted(message)}"
        return Cause("sandbox-failed", workload.obj, summary, fix, fail_after=2 * LONG_WAIT)
    fixes = (
        ("hostPath type check", "Create that path on the node, correct it, or use the type DirectoryOrCreate."),
        ("Multi-Attach", "The volume is ReadWriteOnce and in use on another node: use the Recreate strategy."),
        ("registered CSI drivers", "Install that CSI driver on the node, or use another kind of volume."),
    )
    fix = next((fix for sign, fix in fixes if sign in message), "Correct the volume, or repair its storage.")
    summary = f"{subject}, because a volume cannot be mounted: {quoted(message)}"
    fail_after = SHORT_WAIT if "hostPath" in message else 3 * LONG_WAIT
    return Cause(
        "mount-failed",
        workload.obj,
        summary,
        fix,
        fail_after=fail_after,
        caused_by=[workload.key] if re.search("Unable to attach|PVC", message) else [],
    )


@rule(ON_CLUSTER)
def rejected_pods(view: View) -> Iterator[Cause]:
    """Pods that the kubelet refused or evicted. Their controller replaces them, and the same happens again."""
    for workload in view.active:
        if len(workload.ready_pods) == len(workload.pods):
            continue
        pods = [pod for owner in workload.current_owners for pod in workload.pods_of(owner)]
        failed = [pod for pod in pods if dig(pod, "status", "phase") == "Failed" and dig(pod, "status", "reason")]
        failed = [
            pod for pod in failed if pod["status"]["reason"] != "DeadlineExceeded" and not workload.is_outdated(pod)
        ]
        if failed:
            last = max(failed, key=created)
            cause = _rejection(view, workload, last)
            cause.affected, cause.evidence = failed, [evidence_of(last, "status", last["status"].get("message"))]
            yield cause


def _rejection(view: View, workload: Workload, pod: Object) -> Cause:
    reason, message = pod["status"]["reason"], str(pod["status"].get("message"))
    replaced = len(workload.ready_pods) >= workload.desired_replicas
    if reason == "Evicted" and re.search("exceeds the|exceeded its local", message):
        sizes = [
            f"emptyDir {v['name']} has sizeLimit {s}"
            for v in each(workload.spec, "volumes")
            if (s := dig(v, "emptyDir", "sizeLimit"))
        ]
        lived = min(map(created, workload.ready_pods), default=view.now) - created(pod)
        outlived = replaced and min(map(view.age, workload.ready_pods)) > 2 * max(lived, LONG_WAIT)
        return Cause(
            "storage-limit-exceeded",
            workload.obj,
            f"The pods of {workload.title} are evicted for using too much ephemeral storage: {quoted(message)} "
            + "".join(f"Its {size}." for size in sizes),
            "Raise the sizeLimit or the ephemeral-storage limit, or write less there.",
            severity="info" if outlived else "error",
            fail_after=AT_ONCE,
        )
    sysctls = listed((entry.get("name") for entry in each(workload.spec, "securityContext", "sysctls")), "")
    subject = workload.title if workload.kind == "Pod" else f"a pod of {workload.title}"
    summary = f"The kubelet of Node {dig(pod, 'spec', 'nodeName')} rejected {subject} with {reason}: {quoted(message)}."
    return Cause(
        "pod-rejected",
        workload.obj,
        f"{summary} It has been replaced." if replaced else summary,
        f"Remove the unsafe sysctl ({sysctls}), or allow it with the kubelet's allowedUnsafeSysctls."
        if reason == "SysctlForbidden"
        else "Correct the setting that the kubelet names, or free resources on the node; then delete the failed pods.",
        severity="info" if replaced or (reason == "Evicted" and view.age(pod) > _RECENT_SECONDS) else "error",
        fail_after=AT_ONCE if reason == "SysctlForbidden" else 2 * LONG_WAIT,
    )
