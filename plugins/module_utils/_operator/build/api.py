# SPDX-License-Identifier: GPL-3.0-or-later
"""operator_image: a project goes through generate, compile, unit tests, image and push."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..._base.durations import format_duration
from ..._base.errors import SeatrialError, present
from ..._base.findings import Finding, Fix, render_findings
from ..._base.image_names import ImageName
from ..._base.module import Request, Result
from ..._base.objects import Object
from ..._base.progress import milestone
from ..._clients.programs.api import PROGRAMS_SPEC, ProgramSettings
from ..._cluster.archives import host_architecture
from . import kustomized
from .failures import HOST, BuildFailed
from .golang import GoProject
from .images import Built, ImageMaker, Toolchain
from .python import PythonProject
from .registry import Registries
from .source import Source

ARGUMENT_SPEC: dict[str, Any] = {
    "dest": {"type": "path", "required": True},
    "image": {"type": "str"},
    "architectures": {"type": "list", "elements": "str"},
    "base_image": {"type": "str"},
    "builder": {"type": "str", "choices": ["auto", "engine", "none"], "default": "auto"},
    "run_tests": {"type": "bool", "default": True},
    "go_binary": {"type": "path"},
    "go_proxy": {"type": "str"},
    "kustomization": {"type": "str", "default": "config/default"},
    "push": {"type": "bool", "default": False},
    "registry_username": {"type": "str"},
    "registry_password": {"type": "str", "no_log": True},
    "registry_ca_cert": {"type": "path"},
    "registry_insecure": {"type": "bool", "default": False},
    "fail_on": {"type": "str", "choices": ["error", "never"], "default": "error"},
    **PROGRAMS_SPEC,
}
CONSTRAINTS = {
    "required_together": [("registry_username", "registry_password")],
    "required_if": [("push", True, ["image"])],
}
_ARCHITECTURE_NAMES = {"x86_64": "amd64", "aarch64": "arm64"}


def build(request: Request) -> Result:
    result: Result = {"verdict": "passed", "stages": [], "findings": [], "not_checked": [], "text": ""}
    if request.check_mode and not Path(request.params["dest"]).exists():
        return {**result, "changed": True}
    job = _Build(request)
    if request.check_mode:
        return {**result, **job.facts, "changed": job.is_stale()}
    findings: list[Finding] = []
    for name, step in job.steps().items():
        stage = {"name": name, "status": "skipped", "seconds": 0, "summary": ""}
        if step and not findings:
            findings = _run_stage(stage, step)
        result["stages"].append(stage)
    if findings:
        result.update(verdict="failed", findings=[one.to_dict() for one in findings], text=render_findings(findings))
    return {**result, **job.facts, "changed": job.changed}


def _run_stage(stage: Result, step: Callable[[], str]) -> list[Finding]:
    started, findings = time.time(), []
    try:
        stage["summary"] = step()
    except BuildFailed as error:
        findings = error.findings
    except SeatrialError as error:
        findings = [Finding("operator-build-failed", "error", HOST, str(error), Fix("Fix this, then build again."))]
    stage.update(status="failed" if findings else "passed", started=started, seconds=round(time.time() - started, 2))
    milestone(f"{stage['name']:<10} {stage['status']:<10} {format_duration(stage['seconds']):>8}  {stage['summary']}")
    return findings


class _Build:
    def __init__(self, request: Request) -> None:
        self.request, self.params = request, request.params
        request.redactor.add(*re.findall(r"://[^/:@]*:([^/@]+)@", self.params["go_proxy"] or ""))
        self.settings = ProgramSettings.from_params(self.params, request.check_mode)
        self.source = source = Source.at(self.params["dest"], self.settings)
        self.project: Toolchain = (GoProject if source.language == "go" else PythonProject)(
            source, self.params, self.settings
        )
        self.architectures = self._read_architectures()
        self._check_image_names()
        self.changed = False
        self.objects: list[Object] = []
        self.built: Built | None = None
        scenarios, samples = source.folder / "scenarios", source.folder / "config/samples"
        self.facts: Result = {
            "name": source.name,
            "language": source.language,
            "dest": str(source.folder),
            "scaffolded": source.state is not None,
            "chart_path": str(source.chart),
            "namespace": f"{source.name}-system",
            "sample_paths": [str(samples)] if any(samples.rglob("*.y*ml")) else [],
            "scenario_paths": [str(scenarios)] if source.state and any(scenarios.glob("*.y*ml")) else [],
        }

    def steps(self) -> dict[str, Callable[[], str] | None]:
        return {
            "generate": self.generate if self.source.state else self.kustomize,
            "compile": lambda: self.project.compile(self.architectures),
            "unit-test": self.project.test if self.params["run_tests"] else None,
            "package": self.package,
            "push": self.push if self.params["push"] else None,
        }

    def is_stale(self) -> bool:
        archives = [self.source.output / f"image-{architecture}.tar" for architecture in self.architectures]
        newest = max((self.source.folder / path).lstat().st_mtime for path in self.source.files())
        return not all(archive.exists() and archive.stat().st_mtime >= newest for archive in archives)

    def generate(self) -> str:
        if not self.source.needs_generating():
            return "types and markers are as declared"
        before = self.source.derived_files()
        self.project.generate()
        self.source.copy_manifests_to_chart()
        rewritten = [path for path, text in self.source.derived_files().items() if before.get(path) != text]
        self.changed = bool(rewritten)
        return f"rewrote {len(rewritten)} files from the types and markers" if rewritten else "up to date"

    def kustomize(self) -> str:
        """In a copy, with CRDs, RBAC and deep-copy code made anew, as the project's `make test` and `deploy` would."""
        if not isinstance(self.project, GoProject):
            raise AssertionError("only a Go project has a kustomize config")
        named, copy = self.params["kustomization"], self.source.fresh_copy()
        if self.source.needs_its_neighbours():
            self.project.write_manifests(copy / "config")
        else:
            self.project.folder = copy
            self.project.generate()
        self.objects = kustomized.render(copy / named, named, self.settings)
        return f"{len(self.objects)} objects from {named}"

    def package(self) -> str:
        self.built = built = ImageMaker(self.project, self.params, self.settings).make(self.architectures)
        self.changed |= built.changed
        state = self.source.state
        if state and built.builder == "none" and self._dockerfile() not in ("", state.files.get("Dockerfile")):
            self.request.warnings.append(
                "The image was made without an engine, so your edits to the Dockerfile are not in it."
            )
        values = {"image": {"repository": built.repository, "tag": built.tag}} if state else {}
        archives = {architecture: str(path) for architecture, path in built.archives.items()}
        self.facts.update(
            image=built.reference, tag=built.tag, archives=archives, builder=built.builder, chart_values=values
        )
        if not state:
            self.facts["namespace"] = kustomized.write_chart(self.source, self.objects, built.reference)
        return f"{built.reference}, made {'in the' if built.builder == 'engine' else 'without an'} engine"

    def push(self) -> str:
        built = present(self.built)
        digest, sent = Registries(self.params, self.settings).push(built.reference, built.archives)
        self.changed |= sent
        self.facts["digest"] = digest
        return digest if sent else f"{digest} was there already"

    def _dockerfile(self) -> str:
        return self.source.text("Dockerfile") if (self.source.folder / "Dockerfile").exists() else ""

    def _read_architectures(self) -> list[str]:
        names = [name.removeprefix("linux/") for name in self.params["architectures"] or [host_architecture()]]
        names = list(dict.fromkeys(_ARCHITECTURE_NAMES.get(name, name) for name in names))
        for name in names:
            if name not in self.project.architectures:
                known = ", ".join(self.project.architectures)
                raise SeatrialError(
                    f"A {self.source.language} operator cannot be built for '{name}': choose among {known}."
                )
        return names

    def _check_image_names(self) -> None:
        for option in ("image", "base_image"):
            if self.params[option]:
                ImageName.parse(self.params[option])
        if re.search("[:@]", (self.params["image"] or "").rpartition("/")[2]):
            raise SeatrialError(f"image is {self.params['image']}: leave out the tag, which comes from the content.")
