# SPDX-License-Identifier: GPL-3.0-or-later
"""What a registry's answer means for one use of an image."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..._base.findings import Confidence, Gap, Severity
from ..._base.objects import Object, each, name_of
from ..._clients.registry.credentials import ANONYMOUS
from ..._clients.registry.lookup import Answer, has_platform
from ..._clients.registry.options import Expectation
from ..._judge.wording import listed
from .cluster_facts import MOST_IMAGES_IN_STATUS, platform_of
from .uses import ImageUse

CODES = {
    "image-digest-unexpected": "An image has another digest than expected_images gives.",
    "image-expected-unused": "expected_images names an image that the release does not use.",
    "image-needs-pull-secret": "An image can be pulled with the user's own login, and with nothing that the pod has.",
    "image-platform-unexpected": "An image lacks a platform that expected_images gives.",
}

# Nodes in these clouds sign in by themselves, so a refusal of us says nothing about them.
_NODES_SIGN_IN = re.compile(r"\.dkr\.ecr[.-]|(^|\.)gcr\.io$|\.pkg\.dev$|\.azurecr\.(io|cn|us)$")


class Fault(NamedTuple):
    code: str
    severity: Severity
    problem: str  # continues "Image X of container Y ..."
    fix: str
    confidence: Confidence = "proven"
    value: str = "tag"  # which of the values on the image's line to point at


@dataclass
class ImageCheck:
    use: ImageUse
    nodes: list[Object]
    lacking: list[Object]  # those of them that would have to pull it
    expected: list[Expectation]
    on_nodes: bool = False
    answer: Answer | None = None
    secrets: Sequence[str] = ()  # the pull secrets that it names
    absent_secrets: Sequence[str] = ()
    unread_secrets: Sequence[str] = ()

    @property
    def has_expectations(self) -> bool:
        return any(expected.digest or expected.platforms for expected in self.expected)


def gap_subject(check: ImageCheck) -> str:
    """A running pod later closes a gap about the image, but not one about what the user expects of it."""
    return f"{'what is expected of ' if check.has_expectations else ''}image {check.use.text}"


def faults_of(check: ImageCheck) -> Iterator[Fault | Gap]:
    answer = check.answer
    if check.use.policy == "Never" and not check.on_nodes:
        yield _never_pulled(check)
    if answer is None:
        return
    if answer.status == "not_checked":
        yield Gap(gap_subject(check), answer.reason)
    elif answer.status == "missing":
        near = f"Use tag {answer.near_tag}, which it has, or push" if answer.near_tag else "Correct the name, or push"
        yield Fault("image-not-found", "error", f"is not in {answer.host}: {answer.reason}", f"{near} the image.")
    elif answer.status == "denied":
        yield _denied(check, answer)
    else:
        yield from _unexpected(check, answer)
        if not check.on_nodes:
            yield from _unfit(check, answer)


def _never_pulled(check: ImageCheck) -> Fault | Gap:
    if not check.nodes or any(len(each(node, "status", "images")) >= MOST_IMAGES_IN_STATUS for node in check.lacking):
        return Gap(
            f"image {check.use.text}", "it is never pulled and the nodes do not list it; name it in loaded_images"
        )
    return Fault(
        "image-not-on-node",
        "error" if len(check.lacking) == len(check.nodes) else "warning",
        f"has imagePullPolicy Never and is not on node {listed(map(name_of, check.lacking))}",
        "Load the image into the cluster, or set the pull policy to IfNotPresent.",
        "likely",
    )


def _denied(check: ImageCheck, answer: Answer) -> Fault | Gap:
    logins = [credential.origin for credential in answer.tried if credential is not ANONYMOUS]
    if check.unread_secrets:
        unread = listed(check.unread_secrets)
        reason = f"{answer.host} wants credentials, and pull secret {unread} cannot be read, or is created later"
        return Gap(gap_subject(check), reason)
    if not logins and not check.secrets and _NODES_SIGN_IN.search(answer.host):
        return Gap(gap_subject(check), f"{answer.host} wants credentials that only the nodes may have; log in to it")
    problem = f"is refused by {answer.host} ({answer.reason}) with {listed(logins, 'no credentials')}"
    fix = f"Give the pod a pull secret that {answer.host} accepts, or correct the name if there is no such repository."
    return Fault("registry-credentials", "error", problem + _about_secrets(check, answer), fix, "likely", "repository")


def _about_secrets(check: ImageCheck, answer: Answer) -> str:
    if check.absent_secrets:
        return f"; pull secret {listed(check.absent_secrets)} does not exist"
    if check.secrets and all(credential.personal or credential is ANONYMOUS for credential in answer.tried):
        return f"; pull secret {listed(check.secrets)} is not of a Docker type or has no entry for {answer.host}"
    return ""


def _unexpected(check: ImageCheck, answer: Answer) -> Iterator[Fault]:
    for expected in check.expected:
        if expected.digest not in ("", answer.digest):
            problem = f"has digest {answer.digest} in {answer.host}, not the expected {expected.digest}"
            fix = "Copy the image again with all its platforms and its digest kept, or correct expected_images."
            yield Fault("image-digest-unexpected", "error", problem, fix)
        if lacks := [wanted for wanted in expected.platforms if not has_platform(answer.platforms, wanted)]:
            problem = f"lacks the expected platform {listed(lacks)}; {answer.host} has {listed(answer.platforms)}"
            yield Fault("image-platform-unexpected", "error", problem, "Build or copy the image for every platform.")


def _unfit(check: ImageCheck, answer: Answer) -> Iterator[Fault]:
    unsupported = [node for node in check.lacking if not has_platform(answer.platforms, platform_of(node))]
    if unsupported and (answer.platforms or answer.missing_platforms):
        needed = listed(map(platform_of, unsupported))
        absent = answer.missing_platforms
        missing = f"; its index names {listed(absent)}, which was not copied" if absent else ""
        yield Fault(
            "image-platform",
            "error" if len(unsupported) == len(check.nodes) or check.use.item.kind == "DaemonSet" else "warning",
            f"is for {listed(answer.platforms)}, but node {listed(map(name_of, unsupported))} is {needed}{missing}",
            f"Use an image that is built for {needed}, or keep the pods off those nodes with a nodeSelector.",
        )
    login = answer.tried[-1]
    if login.personal and not answer.was_busy and not check.unread_secrets and not _NODES_SIGN_IN.search(answer.host):
        yield Fault(
            "image-needs-pull-secret",
            "warning",
            f"can be pulled only with {login.origin}, which the nodes do not have{_about_secrets(check, answer)}",
            f"Name a pull secret for {answer.host} in imagePullSecrets, unless the nodes sign in by themselves.",
            "likely",
            "repository",
        )
