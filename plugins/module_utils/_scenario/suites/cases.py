# SPDX-License-Identifier: GPL-3.0-or-later
"""A tool's tests as the cases of our result. The suite is a case of its own only when something else went wrong."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from ..._base.errors import present
from ..._base.findings import Finding, Fix, Gap, ObjectRef, Source, some_of
from ..._base.redact import Redactor
from ..cleanup import Cleanup
from ..masking import shortened
from ..model import Step
from ..results import STEP_FAILED, ScenarioResult, StepResult, not_covered
from .output import Output, ToolStep, ToolTest

_COMPLAINT_WIDTH, _OUTPUT_WIDTH = 500, 3000
# Go numbers a name that repeats, and Chainsaw's `fullName` puts the folder before it.
_DECORATED_NAME = re.compile(r"(?:.*\[(.*)\]|(.*?))(?:#\d+)?")


class Cases:
    def __init__(self, whole: ScenarioResult, redactor: Redactor) -> None:
        self.workspace = ""  # the root of the copy, which the tool's messages need not show
        self._whole, self._suite, self._redactor = whole, present(whole.scenario.suite), redactor
        self._of_tests: dict[ToolTest, ScenarioResult] = {}

    def of(self, test: ToolTest) -> ScenarioResult:
        if test not in self._of_tests:
            name = test.name if test.repetition == 1 else f"{test.name} (run {test.repetition})"
            self._of_tests[test] = self._new_case(name)
        return self._of_tests[test]

    def add(self, output: Output, exit_code: int, problem: str, kinds: Callable[[ToolTest], set[str]]) -> None:
        whole, tool = self._whole, self._suite.tool
        missing, tests = _match_names(self._suite.names, output.tests)
        for test in sorted(tests, key=lambda test: test.name):
            case = self._finished(test)
            case.kinds = kinds(test) if test.status == "passed" else set()
            whole.tests.append(case)
        for folder, reason in self._suite.excluded.items():
            whole.tests.append(self._new_case(folder.name))
            self._not_checked(whole.tests[-1], reason)
        statuses = {test.status for test in tests}
        self._add_unreported(missing, problem, has_run=bool(tests) or not (problem or exit_code))
        if problem:
            self._not_checked(whole, problem)
        elif exit_code and ("failed" not in statuses or output.outside.step.errors):
            step = output.outside.step
            self._fail(whole, step, step.complaint or f"{tool} ended with exit code {exit_code}")
        elif not any(case.status in ("passed", "failed") for case in whole.tests):
            self._not_checked(whole, f"{tool} ran no test")

    def _add_unreported(self, names: list[str], problem: str, has_run: bool) -> None:
        suite, whole = self._suite, self._whole
        has_filter = suite.discovery_option("includeTestRegex") or suite.discovery_option("excludeTestRegex")
        cases, reason = list(map(self._new_case, names)), problem or f"{suite.tool} gave no result"
        whole.tests += cases
        for case in cases:
            if has_filter and has_run:
                self._skip(case, "the suite's configuration does not select it.")
            else:
                self._not_checked(case, reason)
                # One gap for all, as a suite that cannot start may have hundreds of tests.
                case.gaps = [Gap(f"Scenario '{whole.scenario.name}'", problem or f"{reason} for {some_of(names)}")]

    def _new_case(self, name: str) -> ScenarioResult:
        scenario = self._whole.scenario
        return ScenarioResult(replace(scenario, name=f"{scenario.name}: {name}"), [], cleanup=Cleanup())

    def _finished(self, test: ToolTest) -> ScenarioResult:
        case, tool = self.of(test), self._suite.tool
        case.scenario = replace(case.scenario, namespace=next(iter(test.namespaces), ""))
        case.started, case.seconds = test.started, test.seconds
        if test.status != "failed":
            case.findings, case.gaps = [], []  # of an error that the test expected
        if test.status == "skipped":
            self._skip(case, f"{tool} skipped it.")
        elif not test.status:
            self._not_checked(case, f"{tool} ended before it gave this test's result")
        elif test.status == "passed" and not test.steps:
            self._not_checked(case, "it has no step")
        else:
            steps = [*test.steps.values(), test.set_up]
            culprits = [step for step in steps if step.errors] or [test.step] if test.status == "failed" else []
            for step in steps:
                if step in culprits:
                    self._fail(case, step, step.complaint or f"{tool} says that the test failed")
                elif step is not test.set_up:
                    case.steps.append(self._step(step, "passed", f"{tool} passed it"))
        return case

    def _step(self, step: ToolStep, status: str, observed: str) -> StepResult:
        known = Step(self._suite.tool.lower(), step.name, Source(), {}, {}, ())
        return StepResult(known, status, step.started, step.seconds, "", observed, expected="the step passes")

    def _fail(self, case: ScenarioResult, step: ToolStep, complaint: str) -> None:
        result = self._step(step, "failed", shortened(self._masked(complaint), _COMPLAINT_WIDTH))
        result.message = f"The step failed: {result.observed.rstrip('.')}."
        result.actual = self._masked("\n".join(line.rstrip() for line in step.lines).strip())[-_OUTPUT_WIDTH:]
        case.steps.append(result)
        summary = f"Scenario '{case.scenario.name}', step '{step.name}', {result.message.removeprefix('The step ')}"
        fix = Fix("Fix the cause, or correct the test; `keep` leaves its objects in place, so you can inspect them.")
        case.findings.append(Finding(STEP_FAILED, "error", ObjectRef("File", case.scenario.file), summary, fix))

    def _skip(self, case: ScenarioResult, reason: str) -> None:
        case.cleanup = None
        case.findings.append(not_covered(case.scenario, reason, "Have the suite run this test."))

    def _not_checked(self, case: ScenarioResult, reason: str) -> None:
        case.steps.append(self._step(ToolStep("run"), "incomplete", f"not checked: {reason}"))
        case.gaps.append(Gap(f"Scenario '{case.scenario.name}'", reason))

    def _masked(self, text: str) -> str:
        return self._redactor.text(text.replace(self.workspace, "") if self.workspace else text)


def _match_names(expected: list[str], reported: list[ToolTest]) -> tuple[list[str], list[ToolTest]]:
    """The names that the tool did not report, and its tests. kuttl also passes any folder that has no step."""
    left, tests = Counter(re.sub(r"\s", "_", name) for name in expected), []
    for test in reported:
        parts = present(_DECORATED_NAME.fullmatch(test.name))
        name = test.name if test.name in left else parts[1] or parts[2]
        if name in left or test.steps or test.status != "passed":
            left[name] -= 1
            tests.append(test)
    return sorted(left.elements()), tests
