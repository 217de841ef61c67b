# SPDX-License-Identifier: GPL-3.0-or-later
"""What a run reports."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .._base.durations import format_duration
from .._base.findings import Finding, Fix, Gap, ObjectRef, Severity, render_findings, verdict_of, worst_first
from .._base.progress import milestone
from .._base.yamlio import dump
from .._judge.wording import kubectl
from .cleanup import Cleanup
from .model import Scenario, Step

STEP_FAILED = "scenario-step-failed"
CODES = {
    "scenario-step-failed": "A step of a scenario did not see what it expects.",
    "scenario-cleanup-incomplete": "Something that a scenario created or changed could not be removed or restored.",
    "scenario-change-not-undone": "A scenario changed an object of someone else's, and the change cannot be undone.",
    "scenario-not-covered": "A scenario says that it leaves something out.",
    "scenario-object-kept": "A namespace or CRD that a scenario created stays, because it holds objects of others.",
}


@dataclass
class StepResult:
    step: Step
    status: str = "skipped"
    started: float | None = None
    seconds: float = 0
    command: str = ""
    observed: str = ""
    message: str = ""
    expected: Any = None
    actual: Any = None

    def to_dict(self) -> dict[str, Any]:
        ran = {"command": self.command, "expected": self.expected} if self.status in ("passed", "failed") else {}
        failure = {"actual": self.actual} if self.status == "failed" else {}
        return {
            "name": self.step.title,
            "action": self.step.action,
            "status": self.status,
            "started": self.started,
            "seconds": round(self.seconds, 3),
            "observed": self.observed,
            **({"message": self.message} if self.message else {}),
            **ran,
            **failure,
        }


@dataclass
class ScenarioResult:
    scenario: Scenario
    steps: list[StepResult]
    started: float | None = None
    seconds: float = 0
    cleanup: Cleanup | None = None
    findings: list[Finding] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    kinds: set[str] = field(default_factory=set)  # that the passed steps wrote or saw, as Kind.group
    changed: bool = False
    tests: list[ScenarioResult] = field(default_factory=list)  # of a suite

    @classmethod
    def unrun(cls, scenario: Scenario) -> ScenarioResult:
        advice = "Add steps, and remove it from not_covered."
        findings = [not_covered(scenario, text, advice) for text in scenario.not_covered]
        return cls(scenario, [StepResult(step) for step in scenario.steps], findings=findings)

    @property
    def cases(self) -> list[ScenarioResult]:
        """A suite stands beside its tests only if it went wrong itself, or if something of it stays."""
        has_news = self.steps or (self.cleanup and (self.cleanup.kept or self.cleanup.left))
        return [*self.tests, self] if has_news or not self.tests else self.tests

    def announce(self) -> None:
        for case in self.cases:
            milestone(f"scenario  {case.status}  {format_duration(case.seconds)}  {case.scenario.name}")

    @property
    def status(self) -> str:
        if self.cleanup is None:
            return "skipped"
        return verdict_of([*(step.status for step in self.steps), self._cleanup_status])

    @property
    def _cleanup_status(self) -> str:
        cleanup = self.cleanup
        if cleanup is None or (cleanup.kept and not (cleanup.removed or cleanup.restored or cleanup.left)):
            return "skipped"
        if cleanup.left:
            return "incomplete" if cleanup.unreachable else "failed"
        return "passed"

    def to_dict(self) -> dict[str, Any]:
        scenario, cleanup = self.scenario, self.cleanup or Cleanup()
        return {
            "name": scenario.name,
            "goal": scenario.goal,
            "file": scenario.file,
            "namespace": scenario.namespace,
            "status": self.status,
            "started": self.started,
            "seconds": round(self.seconds, 3),
            "steps": [step.to_dict() for step in self.steps],
            "kinds": sorted(self.kinds),
            "cleanup": {
                "status": self._cleanup_status,
                "removed": [_removal(ref) for ref in cleanup.removed],
                "restored": [str(ref) for ref in cleanup.restored],
                "kept": [
                    f"{ref} ({cleanup.shared[ref]})" if ref in cleanup.shared else str(ref) for ref in cleanup.kept
                ],
                "left": [f"{ref} ({reason})" for ref, reason in cleanup.left.items()],
            },
        }


@dataclass
class RunResult:
    scenarios: list[ScenarioResult]
    findings: list[Finding] = field(default_factory=list)  # about the run itself
    gaps: list[Gap] = field(default_factory=list)
    repaired: list[ObjectRef] = field(default_factory=list)  # what an earlier run left, and this one removed
    restored: list[ObjectRef] = field(default_factory=list)  # what an earlier run changed

    @property
    def cases(self) -> list[ScenarioResult]:
        return [case for each in self.scenarios for case in each.cases]

    def to_dict(self, gaps_in_text: bool = True) -> dict[str, Any]:
        everything = dict.fromkeys([*(item for each in self.cases for item in each.findings), *self.findings])
        # Causes come before the steps that they made fail.
        findings = sorted(
            worst_first(everything), key=lambda item: (item.severity != "error", item.code == STEP_FAILED)
        )
        gaps = list(dict.fromkeys([*(gap for each in self.cases for gap in each.gaps), *self.gaps]))
        verdict = verdict_of([*(each.status for each in self.cases), "incomplete" if self.gaps else "passed"])
        return {
            "changed": bool(self.repaired or self.restored) or any(each.changed for each in self.scenarios),
            "verdict": verdict,
            "scenarios": [each.to_dict() for each in self.cases],
            "findings": [finding.to_dict() for finding in findings],
            "not_checked": [gap.to_dict() for gap in gaps],
            "repaired": [*map(_removal, self.repaired), *(f"{ref} (restored)" for ref in self.restored)],
            "text": self._text(verdict, findings, gaps if gaps_in_text else []),
        }

    def _text(self, verdict: str, findings: list[Finding], gaps: list[Gap]) -> str:
        failures = [_failure(each, step) for each in self.cases for step in each.steps if step.status == "failed"]
        causes = render_findings([finding for finding in findings if finding.code != STEP_FAILED], gaps)
        kept = [str(ref) for each in self.scenarios if each.cleanup for ref in _outermost(each.cleanup.kept)]
        passed = sum(each.status == "passed" for each in self.cases)
        blocks = [
            *failures,
            causes,
            f"Removed what an earlier run left: {', '.join(map(str, self.repaired))}." if self.repaired else "",
            f"Restored what an earlier run changed: {', '.join(map(str, self.restored))}." if self.restored else "",
            f"Kept: {', '.join(kept)}." if kept else "",
            f"Scenarios {verdict}: {passed} of {len(self.cases)} passed.",
        ]
        return "\n\n".join(filter(None, blocks))


def not_covered(scenario: Scenario, what: str, advice: str) -> Finding:
    summary = f"Scenario '{scenario.name}' leaves something out: {what}"
    return Finding(
        "scenario-not-covered", "info", ObjectRef("File", scenario.file or scenario.name), summary, Fix(advice)
    )


def cleanup_findings(cleanup: Cleanup, who: str, severity_of_left: Severity) -> Iterator[Finding]:
    def finding(code: str, severity: Severity, ref: ObjectRef, summary: str, advice: str) -> Finding:
        command = kubectl(ref.namespace, "describe", ref.kind.lower(), ref.name)
        return Finding(code, severity, ref, summary.rstrip(".") + ".", Fix(advice, (command,)))

    for ref, reason in cleanup.left.items():
        summary = f"{who} could not clean up {ref}: {reason}"
        yield finding(
            "scenario-cleanup-incomplete", severity_of_left, ref, summary, "Fix the cause; the next run tries again."
        )
    for ref, reason in cleanup.not_restored.items():
        advice = "Check the object. If the change is meant to stay, add `restore: false` to the step."
        yield finding(
            "scenario-change-not-undone", "warning", ref, f"{who} did not fully restore {ref}: {reason}", advice
        )
    for ref, reason in cleanup.shared.items():
        summary = f"{who} created {ref}. It stays, because {reason}"
        yield finding("scenario-object-kept", "info", ref, summary, "Delete it when nobody needs what it holds.")


def _failure(result: ScenarioResult, step: StepResult) -> str:
    place = f" ({step.step.source})" if step.step.source.line else ""
    sides = dump({"expected": step.expected, "actual": step.actual}).rstrip()
    return f"FAILED {result.scenario.name}: {step.step.title}{place}\n" + textwrap.indent(
        f"{step.message}\n{sides}", "  "
    )


def _outermost(refs: list[ObjectRef]) -> list[ObjectRef]:
    namespaces = {ref.name for ref in refs if ref.kind == "Namespace"}
    return [ref for ref in refs if ref.namespace not in namespaces]


def _removal(ref: ObjectRef) -> str:
    return f"{ref} (deletion requested, not waited for)" if ref.kind == "Namespace" else str(ref)
