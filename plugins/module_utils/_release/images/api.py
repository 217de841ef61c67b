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
from ..._judge.wording import listed
from .judge import Case, Fault, judge
from .surroundings import Surroundings, platform_of
from .uses import Use, image_uses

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
    around = Surroundings(client, planned, release.namespace, settings.loaded)
    cases = [_case_of(use, around, settings) for use in image_uses(release)]
    asking = [(case, _question(case, around, settings, redactor)) for case in cases if _needs_registry(case)]
    if asking:
        progress(f"asking {listed(question.image.registry for _, question in asking)} for images")
        user = UserCredentials(settings.docker_config, redactor)
        answers = ask_registries((question for _, question in asking), settings, user)
        for case, question in asking:
            case.answer = answers[question]

    outcomes = [(case, list(judge(case)) if case.use.image else [_invalid(case.use)]) for case in cases]
    images = _rows(outcomes, around)
    gaps = [outcome for _, found in outcomes for outcome in found if isinstance(outcome, Gap)]
    return ImageReport(
        summary=_summary(images),
        findings=worst_first([*_findings(outcomes, Locator(release)), *_unused_expectations(cases, settings, release)]),
        gaps=list(dict.fromkeys([*gaps, *(around.gaps if asking else ())])),
        details=[_table(images), *([{"title": "What this proves", "text": CAVEAT}] if asking else [])]
        if images
        else [],
        images=images,
    )


def _case_of(use: Use, around: Surroundings, settings: ImageSettings) -> Case:
    nodes = around.nodes_of(use)
    if use.image is None:
        return Case(use, nodes, nodes, [])
    case = Case(use, nodes, nodes, [expected for expected in settings.expected if expected.covers(use.image)])
    if around.is_loaded(use.image, use.policy):
        case.lacking, case.on_nodes = [], True
    elif use.policy != "Always":
        case.lacking = around.lacking(use.image, nodes)
        case.on_nodes = bool(nodes) and not case.lacking
    return case


def _needs_registry(case: Case) -> bool:
    """What the user expects of an image is about the registry's copy, wherever else the image is."""
    expects = any(expected.digest or expected.platforms for expected in case.expected)
    return case.use.image is not None and (expects or not (case.on_nodes or case.use.policy == "Never"))


def _question(case: Case, around: Surroundings, settings: ImageSettings, redactor: Redactor) -> Question:
    image, namespace = ImageName.parse(case.use.text), case.use.namespace
    secrets = {name: around.secret(namespace, name) for name in around.pull_secret_names(case.use)}
    case.secrets = list(secrets)
    case.unread_secrets = [name for name in secrets if (namespace, name) in around.unread]
    case.absent_secrets = [name for name, secret in secrets.items() if not secret and name not in case.unread_secrets]
    credentials = tuple(
        (endpoint, credential)
        for endpoint in settings.endpoints(image.registry)
        for secret in filter(None, secrets.values())
        for credential in from_pull_secret(secret, endpoint.host, endpoint.repository_of(image))
    )
    hide([credential for _, credential in credentials], redactor)
    return Question(image, credentials)


def _invalid(use: Use) -> Fault | Gap:
    fix = "Write the image as host/repository:tag; look for a value that is empty."
    return Fault("image-name-invalid", "error", f"is no image reference: {name_fault(use.text)}", fix)


def _findings(outcomes: list[tuple[Case, list[Fault | Gap]]], locator: Locator) -> Iterator[Finding]:
    """One finding for each fault of an image, however many containers use it."""
    users: dict[tuple[str, Fault], list[Use]] = {}
    for case, found in outcomes:
        for fault in found:
            if isinstance(fault, Fault):
                users.setdefault((case.use.text, fault), []).append(case.use)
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


def _unused_expectations(cases: list[Case], settings: ImageSettings, release: RenderedRelease) -> Iterator[Finding]:
    """A slip in the expected name would otherwise pass as a proof."""
    for expected in settings.expected:
        if not any(expected in case.expected for case in cases):
            name = expected.image.name if expected.any_tag else str(expected.image)
            yield Finding(
                "image-expected-unused",
                "error",
                ObjectRef("Chart", str(release.chart.get("name") or release.name)),
                f"expected_images names {name}, but the release uses {listed(case.use.text for case in cases)}.",
                Fix("Point the chart's values at that image, or correct expected_images."),
                source=Source("values.yaml") if release.chart_dir else None,
            )


def _rows(outcomes: list[tuple[Case, list[Fault | Gap]]], around: Surroundings) -> list[Object]:
    rows: dict[str, Object] = {}
    for case, found in outcomes:
        blank: Object = {
            "reference": case.use.text,
            "digest": None,
            "platforms": [],
            "status": "on_nodes",
            "used_by": [],
        }
        row = rows.setdefault(case.use.text, blank)
        row["status"] = min(row["status"], _status(case, found), key=_WORST_FIRST.index)
        row["used_by"].append(str(case.use))
        if case.answer and case.answer.digest:
            row.update(digest=case.answer.digest, platforms=list(case.answer.platforms))
        elif case.on_nodes and case.use.image and not row["digest"]:
            digest = around.digest_on(case.use.image, case.nodes) or None
            row.update(digest=digest, platforms=sorted(set(map(platform_of, case.nodes))))
    return list(rows.values())


def _status(case: Case, found: list[Fault | Gap]) -> str:
    answer = case.answer or Answer("available")
    if case.use.image is None:
        return "invalid"
    if any(isinstance(outcome, Gap) for outcome in found):
        return "not_checked"
    if answer.status != "available":
        return answer.status
    if any(isinstance(outcome, Fault) and outcome.severity == "error" for outcome in found):
        return "unfit" if case.answer else "missing"
    return "on_nodes" if case.on_nodes else "available"


def _summary(images: list[Object]) -> str:
    counts = Counter(row["status"] for row in images)
    parts = [f"{counts[status]} {status.replace('_', ' ')}" for status in _WORST_FIRST if counts[status]]
    caveat = " (a registry's answer does not prove that a node can pull)" if counts["available"] else ""
    return f"{len(images)} image{'s' * (len(images) != 1)}: {', '.join(parts)}{caveat}" if images else "no images"


def _table(images: list[Object]) -> Object:
    rows = [
        [row["reference"], row["status"], row["digest"] or "", ", ".join(row["platforms"]), listed(row["used_by"])]
        for row in images
    ]
    return {"title": "Images", "columns": ["Image", "Status", "Digest", "Platforms", "Used by"], "rows": rows}
