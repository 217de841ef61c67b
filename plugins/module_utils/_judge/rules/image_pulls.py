# SPDX-License-Identifier: GPL-3.0-or-later
"""Images that cannot be pulled."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..._base.image_names import ImageName, InvalidImageName
from ..._base.objects import Object, containers_of, dig, each
from ..facts.container_state import Container
from ..facts.view import View
from ..facts.workloads import IMAGE_REASONS, Workload
from ..rule import AT_ONCE, LONG_WAIT, NEVER, ON_CLUSTER, SHORT_WAIT, Cause, rule
from ..wording import evidence_of, listed, quoted, sentence
from .references import near_misses

CODES = {
    "image-name-invalid": "An image reference cannot be parsed, for example because it has a scheme.",
    "image-not-found": "The registry has no such repository or tag.",
    "image-not-on-node": "The pull policy is Never, and the node lacks the image.",
    "image-platform": "An image has no build for the node's platform.",
    "image-pull-failed": "An image pull fails for a reason that has no code of its own.",
    "registry-unresolvable": "The node cannot resolve the registry's name.",
    "registry-unreachable": "The connection to the registry is refused or times out.",
    "registry-plain-http": "The registry speaks plain HTTP, and the runtime expects TLS.",
    "registry-tls": "The registry's certificate is not trusted.",
    "registry-credentials": "The registry asks for credentials that the pod does not have.",
    "registry-rate-limit": "The registry limits the rate of pulls.",
}

_PULL_SECRET_TYPES = ("kubernetes.io/dockerconfigjson", "kubernetes.io/dockercfg")


@dataclass(frozen=True)
class _PullError:
    code: str
    pattern: str
    reason: str
    fix: str
    fail_after: float
    whole_registry: bool = True


# The order matters: a failed look-up can end in "connection refused", and a denial can mention "not exist".
_PULL_ERRORS = (
    _PullError(
        "registry-plain-http",
        r"server gave HTTP response to HTTPS client|first record does not look like a TLS handshake",
        "registry {registry} answers in plain HTTP, and the node's runtime requires HTTPS",
        "Serve the registry over TLS, or allow it as insecure on every node: {insecure} "
        "The image name stays as it is, without a scheme.",
        AT_ONCE,
    ),
    _PullError(
        "registry-unresolvable",
        r"no such host|lookup \S+( on \S+)?: |failure in name resolution|server misbehaving",
        "the node cannot resolve the registry's host name {host} in DNS",
        "Correct the registry's name, or make {host} resolve and be reachable on the nodes, which do not use "
        "cluster DNS. Offline, load the image into the nodes or use a mirror.",
        SHORT_WAIT,
    ),
    _PullError(
        "registry-tls",
        r"x509|tls: |certificate",
        "the node does not trust the TLS certificate of registry {registry}",
        "Give the registry a valid certificate for its name, or install its CA on every node, in {certificates}.",
        AT_ONCE,
    ),
    _PullError(
        "image-platform",
        r"no match for platform|no matching manifest for|no image found in (manifest list|image index)",
        "the image has no build for the node's platform, {platform}",
        "Publish the image for {platform}, or select nodes of an architecture that it has.",
        AT_ONCE,
        whole_registry=False,
    ),
    _PullError(
        "registry-rate-limit",
        r"toomanyrequests|429 Too Many|rate limit|QPS exceeded",
        "registry {registry} limits the rate of pulls",
        "Pull with credentials, through a mirror, or later.",
        NEVER,
    ),
    _PullError(
        "registry-credentials",
        r"\b40[13] |[Uu]nauthorized|access denied|denied:|no basic auth|authentication required|authorization failed"
        r"|insufficient_scope",
        "registry {registry} refuses the pull as unauthorized, for lack of valid credentials",
        "Put valid credentials for {registry} in a Secret of type kubernetes.io/dockerconfigjson in this namespace, "
        "and name it in imagePullSecrets. Registries give the same answer for a repository that does not exist.",
        SHORT_WAIT,
    ),
    _PullError(
        "image-not-found",
        r"not found|manifest unknown|name unknown|\b404 ",
        "that repository or tag does not exist in registry {registry} (not found)",
        "Correct the image's name and tag, or push it.",
        AT_ONCE,
        whole_registry=False,
    ),
    _PullError(
        "registry-unreachable",
        r"connection refused|no route to host|unreachable|i/o timeout|deadline exceeded|timeout|connection reset|EOF",
        "the node cannot reach registry {registry}: the connection is refused or times out",
        "Check the registry's address and port, that it is running, and the nodes' route, firewall and proxy.",
        LONG_WAIT,
    ),
)
_OTHER = _PullError(
    "image-pull-failed", "", "the pull fails", "Fix the problem that the runtime reports.", 2 * LONG_WAIT, False
)


@rule(ON_CLUSTER)
def invalid_image_names(view: View) -> Iterator[Cause]:
    """This needs only the spec, so it is reported even while another fault keeps the pods from starting."""
    for workload in (workload for workload in view.active if not workload.is_serving):
        for container in containers_of(workload.spec):
            image = str(container.get("image") or "")
            try:
                ImageName.parse(image.strip() or "filled-in-by-a-trigger")
            except InvalidImageName as error:
                yield _invalid(workload, container, image, error.reason)


def _invalid(workload: Workload, container: Object, image: str, reason: str) -> Cause:
    scheme, _, bare = image.rpartition("://")
    return Cause(
        "image-name-invalid",
        workload.obj,
        f"Container {container.get('name')} of {workload.title} has an invalid image name, {image}, "
        f"which the kubelet cannot parse: {reason.rstrip('.')}.",
        f"Remove the scheme prefix {scheme}:// and write {bare}. Plain HTTP is a setting of the node's runtime."
        if scheme
        else "Write the image as registry/repository:tag, with a lower-case repository and no empty part.",
        affected=[workload.obj, *workload.unready_pods],
        evidence=[evidence_of(workload.obj, "spec", f"image: {image}")],
        fail_after=AT_ONCE,
        identity=("image", workload.namespace, image),
    )


def pull_failure(view: View, container: Container) -> Cause | None:
    reason, image = container.waiting.get("reason"), str(container.spec.get("image"))
    if reason not in IMAGE_REASONS:
        return None
    subject = f"{sentence(container.title)} cannot pull image {image}"
    if reason == "ErrImageNeverPull":
        return Cause(
            "image-not-on-node",
            container.workload.obj,
            f"{subject}: it is not present on Node {container.pod_spec.get('nodeName')}, and imagePullPolicy is Never.",
            "Load the image into every node under exactly that name, or set imagePullPolicy: IfNotPresent.",
            evidence=[evidence_of(container.pod, "status", container.waiting.get("message"))],
            fail_after=SHORT_WAIT,
            identity=("image", container.namespace, image),
        )
    try:
        name = ImageName.parse(image)
    except InvalidImageName as error:
        return _invalid(container.workload, container.spec, image, error.reason)
    message = _message(view, container)
    kind = next((kind for kind in _PULL_ERRORS if re.search(kind.pattern, message.replace(image, ""))), _OTHER)
    facts = _facts(view, container, name.registry)
    cause = Cause(
        kind.code,
        container.workload.obj,
        f"{subject}: {kind.reason.format(**facts)}.",
        kind.fix.format(**facts),
        evidence=[evidence_of(container.pod, "event", message)],
        fail_after=kind.fail_after,
        identity=(kind.code, container.namespace, name.registry if kind.whole_registry else image),
    )
    if kind is _OTHER:
        cause.summary += f" The runtime says {quoted(message)}."
    _add_context(view, container, name, cause)
    return cause


def _message(view: View, container: Container) -> str:
    """Most events and statuses only say that there was a back-off."""
    texts = [str(event.get("message")) for event in view.container_events(container, "Failed", "InspectFailed")]
    texts.insert(0, str(container.waiting.get("message") or container.waiting.get("reason")))
    return next((text for text in texts if re.search("[Ff]ailed to|rpc error|ErrImagePull: ", text)), texts[0])


def _facts(view: View, container: Container, registry: str) -> dict[str, str]:
    node = view.get("Node", "", container.pod_spec.get("nodeName", ""))
    runtime = str(dig(node, "status", "nodeInfo", "containerRuntimeVersion")).partition(":")[0]
    insecure = {
        "cri-o": f'for CRI-O, add [[registry]] with location = "{registry}" and insecure = true to a file in '
        "/etc/containers/registries.conf.d, and reload CRI-O.",
        "docker": f'for Docker, add "{registry}" to insecure-registries in /etc/docker/daemon.json, and restart it.',
    }
    containerd = (
        f'for containerd, write [host."http://{registry}"] with capabilities = ["pull", "resolve"] to '
        f"/etc/containerd/certs.d/{registry}/hosts.toml, and point config_path at /etc/containerd/certs.d."
    )
    folder = {"cri-o": "containers", "docker": "docker"}.get(runtime, "containerd")
    system = (dig(node, "status", "nodeInfo", field) or "?" for field in ("operatingSystem", "architecture"))
    return {
        "registry": registry,
        "host": re.sub(r":\d+$", "", registry),
        "insecure": insecure.get(runtime, containerd),
        "certificates": f"/etc/{folder}/certs.d/{registry}",
        "platform": "/".join(system),
    }


def _add_context(view: View, container: Container, name: ImageName, cause: Cause) -> None:
    if cause.code == "registry-credentials":
        cause.summary += _pull_secrets(view, container, name.registry) or " The pod has no imagePullSecrets."
    elif "does not exist" in (problems := _pull_secrets(view, container, name.registry)):
        cause.summary += problems
    on_node = (
        image
        for other in view.workloads_in(container.namespace)
        for pod in other.ready_pods[:1]
        for image in (str(spec.get("image")) for spec in containers_of(pod["spec"]))
        if re.split("[:@]", image.rpartition("/")[2])[0] == name.repository.rpartition("/")[2]
    )
    if working := next(on_node, None):
        cause.summary += f" Image {working} runs in this namespace."
    if container.spec.get("imagePullPolicy") == "Always" and cause.code.startswith("registry-unre"):
        cause.fix += " With imagePullPolicy: Always, the default for the tag latest, a copy on the node is not used."
        cause.fix += " IfNotPresent would use it."


def _pull_secrets(view: View, container: Container, registry: str) -> str:
    notes = []
    for name in (str(entry.get("name")) for entry in each(container.pod_spec, "imagePullSecrets")):
        secret = view.get("Secret", container.namespace, name)
        hosts = (secret or {}).get("registries") or []
        if view.absent("Secret", container.namespace, name):
            hints = near_misses(view, "Secret", container.namespace, name)
            notes.append(f" Secret {name}, named in imagePullSecrets, does not exist.{hints}")
        elif secret and secret.get("type") not in _PULL_SECRET_TYPES:
            notes.append(f" Pull secret {name} has type {secret.get('type')}, so the kubelet ignores it.")
        elif secret and not any(host.lstrip("*").removeprefix("index.") in registry for host in hosts):
            notes.append(f" Pull secret {name} holds credentials for {listed(hosts)}, not for {registry}.")
        else:
            notes.append(f" The credentials in pull secret {name} were not accepted.")
    return "".join(notes)
