# SPDX-License-Identifier: GPL-3.0-or-later
"""The images stage: whether every image that a release uses can be had by the nodes that could run it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ..._base.findings import Finding, Fix, Gap, ObjectRef, Source, worst_first
from ..._base.image_names import ImageName, name_fault
from ..._base.objects import Object
from ..._base.progress import progress
from ..._base.redact import Redactor
from ..._clients.helm.locate import Locator
from ..._clients.helm.rendered import RenderedRelease
from ..._clients.kube.client import KubeClient
from ..._clients.registry.credentials import UserCredentials, from_pull_secret, hide
from ..._clients.registry.lookup import Answer, Question, ask_registries
from ..._clients.registry.options import ImageSettings
from ..._judge.wording import counted, listed
from .cluster_facts import ClusterFacts, platform_of
from .faults import Fault, ImageCheck, faults_of
from .uses import ImageUse, image_uses

CAVEAT = "A registry that answers us does not prove that a node can pull: its network, CAs and mirrors may differ."
_WORST_FIRST = ("invalid", "missing", "denied", "unfit", "not_checked", "available", "on_nodes")


@dataclass
class ImageReport:
    summary: str
    images: list[Object]
    findings: list[Finding]
    gaps: list[Gap]
    details: list[Object]


def check_images(
    release: RenderedRelease,
    client: KubeClient | None,
    settings: ImageSettings,
    redactor: Redactor,
    prerequisites: tuple[Object, ...] = (),
) -> ImageReport:
    planned = [*prerequisites, *(item.obj for item in release.objects)]
    cluster = ClusterFacts(client, planned, release.namespace, settings.loaded)
    checks = [_check_of(use, cluster, settings) for use in image_uses(release)]
    asking = [(check, _question(check, cluster, settings, redactor)) for check in checks if _needs_registry(check)]
    if asking:
        progress(f"asking {listed(question.image.registry for _, question in asking)} for images")
        user = UserCredentials(settings.docker_config, redactor)
        answers = ask_registries((question for _, question in asking), settings, user)
        for check, question in asking:
            check.answer = answers[question]

    outcomes = [(check, list(faults_of(check)) if check.use.image else [_invalid(check.use)]) for check in checks]
    images = _rows(outcomes, cluster)
    gaps = [outcome for _, found in outcomes for outcome in found if isinstance(outcome, Gap)]
    details = [table_of(images)] if images else []
    if asking:
        details.append({"title": "What this proves", "text": CAVEAT})
    return ImageReport(
        summary=summary_of(images),
        findings=worst_first(
            [*_findings(outcomes, Locator(release)), *_unused_expectations(checks, settings, release)]
        ),
        gaps=list(dict.fromkeys([*gaps, *(cluster.gaps if asking else ())])),
        details=details,
        images=images,
    )


def _check_of(use: ImageUse, cluster: ClusterFacts, settings: ImageSettings) -> ImageCheck:
    nodes = cluster.nodes_of(use)
    if use.image is None:
        return ImageCheck(use, nodes, nodes, [])
    check = ImageCheck(use, nodes, nodes, [expected for expected in settings.expected if expected.covers(use.image)])
    if cluster.is_loaded(use.image, use.policy):
        check.lacking, check.on_nodes = [], True
    elif use.policy != "Always":
        check.lacking = cluster.lacking(use.image, nodes)
        check.on_nodes = bool(nodes) and not check.lacking
    return check


def _needs_registry(check: ImageCheck) -> bool:
    """What the user expects of an image is about the registry's copy, wherever else the image is."""
    return check.use.image is not None and (
        check.has_expectations or not (check.on_nodes or check.use.policy == "Never")
    )


def _question(check: ImageCheck, cluster: ClusterFacts, settings: ImageSettings, redactor: Redactor) -> Question:
    image, namespace = ImageName.parse(check.use.text), check.use.namespace
    secrets = {name: cluster.secret(namespace, name) for name in cluster.pull_secret_names(check.use)}
    check.secrets = list(secrets)
    check.unread_secrets = [
        name
        for name, secret in secrets.items()
        if (namespace, name) in cluster.unread or (not secret and cluster.is_created_later(name, check.use.item.obj))
    ]
    check.absent_secrets = [name for name, secret in secrets.items() if not secret and name not in check.unread_secrets]
    credentials = tuple(
        (endpoint, credential)
        for endpoint in settings.endpoints(image.registry)
        for secret in filter(None, secrets.values())
        for credential in from_pull_secret(secret, endpoint.host, endpoint.repository_of(image))
    )
    hide([credential for _, credential in credentials], redactor)
    platforms = {*map(platform_of, check.lacking), *(one for expected in check.expected for one in expected.platforms)}
    return Question(image, credentials, tuple(sorted(platforms)))


def _invalid(use: ImageUse) -> Fault | Gap:
    fix = "Write the image as host/repository:tag; look for a value that is empty."
    return Fault("image-name-invalid", "error", f"is not a valid image reference: {name_fault(use.text)}", fix)


def _findings(outcomes: list[tuple[ImageCheck, list[Fault | Gap]]], locator: Locator) -> Iterator[Finding]:
    """One finding for each fault of an image, however many containers use it."""
    users: dict[tuple[str, Fault], list[ImageUse]] = {}
    for check, found in outcomes:
        for fault in found:
            if isinstance(fault, Fault):
                users.setdefault((check.use.text, fault), []).append(check.use)
    for (text, fault), uses in users.items():
        first = min(uses, key=lambda use: not use.certain)
        sure = first.certain or fault.code.endswith("-unexpected")
        yield Finding(
            code=fault.code,
            severity=fault.severity if sure else "warning",
            confidence=fault.confidence if sure else "likely",
            object=first.ref,
            summary=f"Image {text}, in {first}, {fault.problem}.",
            fix=Fix(fault.fix),
            affected=tuple(ref for ref in dict.fromkeys(use.ref for use in uses) if ref != first.ref),
            source=locator.locate(first.item, first.field, prefer=fault.value),
        )


def _unused_expectations(
    checks: list[ImageCheck], settings: ImageSettings, release: RenderedRelease
) -> Iterator[Finding]:
    """A typo in the expected name would otherwise pass as a proof."""
    for expected in settings.expected:
        if not any(expected in check.expected for check in checks):
            name = expected.image.name if expected.any_tag else str(expected.image)
            yield Finding(
                "image-expected-unused",
                "error",
                ObjectRef("Chart", str(release.chart.get("name") or release.name)),
                f"expected_images names {name}, but the release uses {listed(check.use.text for check in checks)}.",
                Fix("Point the chart's values at that image, or correct expected_images."),
                source=Source("values.yaml") if release.chart_dir else None,
            )


def _rows(outcomes: list[tuple[ImageCheck, list[Fault | Gap]]], cluster: ClusterFacts) -> list[Object]:
    rows: dict[str, Object] = {}
    for check, found in outcomes:
        blank: Object = {
            "reference": check.use.text,
            "digest": None,
            "platforms": [],
            "status": "on_nodes",
            "used_by": [],
        }
        row = rows.setdefault(check.use.text, blank)
        row["status"] = min(row["status"], _status(check, found), key=_WORST_FIRST.index)
        row["used_by"].append(str(check.use))
        if check.answer and check.answer.digest:
            row.update(digest=check.answer.digest, platforms=list(check.answer.platforms))
        elif check.on_nodes and check.use.image and not row["digest"]:
            digest = cluster.digest_on(check.use.image, check.nodes) or None
            row.update(digest=digest, platforms=sorted(set(map(platform_of, check.nodes))))
    return list(rows.values())


def _status(check: ImageCheck, found: list[Fault | Gap]) -> str:
    answer = check.answer or Answer("available")
    if check.use.image is None:
        return "invalid"
    if any(isinstance(outcome, Gap) for outcome in found):
        return "not_checked"
    if answer.status != "available":
        return answer.status
    if any(isinstance(outcome, Fault) and outcome.severity == "error" for outcome in found):
        return "unfit" if check.answer else "missing"
    return "on_nodes" if check.on_nodes else "available"


def summary_of(images: list[Object]) -> str:
    counts = Counter(row["status"] for row in images)
    parts = [f"{counts[status]} {status.replace('_', ' ')}" for status in _WORST_FIRST if counts[status]]
    caveat = " (a registry's answer does not prove that a node can pull)" if counts["available"] else ""
    return f"{counted(len(images), 'image')}: {', '.join(parts)}{caveat}" if images else "no images"


def table_of(images: list[Object]) -> Object:
    rows = [
        [row["reference"], row["status"], row["digest"] or "", ", ".join(row["platforms"]), listed(row["used_by"])]
        for row in images
    ]
    return {"title": "Images", "columns": ["Image", "Status", "Digest", "Platforms", "Used by"], "rows": rows}
