# SPDX-License-Identifier: GPL-3.0-or-later
"""Rendering and linting a chart. Neither changes a cluster."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

from ..._base.errors import SeatrialError
from .chart_files import chart_metadata
from .manifest import parse_manifest
from .rendered import RenderedRelease
from .runner import Helm, Outcome
from .values import Values

_CRD_FILE = re.compile(r"(charts/[^/]+/)*crds/")
# Helm 3 logs `skipping unknown hook: "x"`, and Helm 4 `msg="skipping unknown hooks" hookTypes=x`.
_UNKNOWN_HOOK = re.compile(r'skipping unknown hook(?:: |s" hookTypes=)"?(.*?)"?$', re.M)
_LINT_MESSAGE = re.compile(r"^\[(ERROR|WARNING|INFO)\] (.*?): (.*(?:\n(?!\[[A-Z]+\] |Error: |\n).*)*)", re.M)


class RenderError(SeatrialError):
    def __init__(self, complaint: str) -> None:
        super().__init__(f"The chart does not render: {' '.join(complaint.split())}")
        self.complaint = complaint


@dataclass(frozen=True)
class RenderOptions:
    name: str
    namespace: str
    values: Values = field(default_factory=Values)
    kube_version: str | None = None
    api_versions: tuple[str, ...] = ()
    upgrade: bool = False
    flags: tuple[str, ...] = ()  # further arguments
    live: bool = False  # let `lookup` and `.Capabilities` see the cluster, where Helm can


@dataclass(frozen=True)
class LintMessage:
    level: str
    file: str
    text: str


def render_chart(helm: Helm, chart_dir: str | Path, options: RenderOptions) -> RenderedRelease:
    outcome = _template(helm, chart_dir, options)
    if not outcome.ok:
        raise RenderError(outcome.error)
    try:
        items = parse_manifest(outcome.stdout)
    except SeatrialError as error:
        raise RenderError(str(error)) from error
    return RenderedRelease(
        name=options.name,
        namespace=options.namespace,
        chart=chart_metadata(Path(chart_dir)),
        objects=tuple(item for item in items if not _CRD_FILE.match(item.template)),
        crds=tuple(item for item in items if _CRD_FILE.match(item.template)),
        chart_dir=str(chart_dir),
        values=options.values.data,
        unknown_hooks=tuple(dict.fromkeys(_UNKNOWN_HOOK.findall(outcome.stderr))),
    )


def lint_chart(helm: Helm, chart_dir: str | Path, options: RenderOptions) -> list[LintMessage]:
    arguments = ["lint", str(chart_dir), f"--namespace={options.namespace}", *options.values.arguments]
    arguments += [flag for flag in options.flags if flag == "--skip-schema-validation"]
    if options.kube_version and not helm.version.startswith("v3.13."):
        arguments.append(f"--kube-version={options.kube_version}")
    outcome = helm.run(*arguments, stdin=options.values.stdin)
    messages = [LintMessage(*found) for found in _LINT_MESSAGE.findall(outcome.stdout)]
    if not outcome.ok and not any(message.level == "ERROR" for message in messages):
        said = [line for line in outcome.stdout.splitlines() if line.startswith("Error")]
        messages.append(LintMessage("ERROR", "", said[0].removeprefix("Error ") if said else outcome.error))
    return messages


def template_arguments(chart_dir: str | Path, options: RenderOptions) -> list[str]:
    common = ["template", options.name, str(chart_dir), f"--namespace={options.namespace}"]
    return [*common, *options.values.arguments, *(["--is-upgrade"] if options.upgrade else [])]


def capability_arguments(options: RenderOptions) -> list[str]:
    stated = [f"--api-versions={version}" for version in options.api_versions]
    return stated + ([f"--kube-version={options.kube_version}"] if options.kube_version else [])


def _template(helm: Helm, chart_dir: str | Path, options: RenderOptions) -> Outcome:
    common, stated = [*template_arguments(chart_dir, options), "--include-crds"], capability_arguments(options)
    common += options.flags
    attempts = [stated]
    if options.live:
        # Helm gives up on a render for the real APIs when a kind is unknown or an object is someone else's.
        # Those are for preflight to name, so the next attempts ask for less.
        server = ["--dry-run=server", "--disable-openapi-validation"]
        attempts = [[*server, "--validate"], [*server, *stated]] if helm.major == 3 else [server, stated]
    for flags in attempts:
        outcome = helm.run(*common, *flags, stdin=options.values.stdin)
        if outcome.ok or "/templates/" in outcome.error:
            break
    return outcome
