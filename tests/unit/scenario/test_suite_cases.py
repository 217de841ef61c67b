# SPDX-License-Identifier: GPL-3.0-or-later
"""Every test that was found is a case, whatever the tool says of it."""

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.cleanup import Cleanup
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.loading import load_scenarios
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.results import RunResult, ScenarioResult
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.suites.cases import Cases
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.suites.output import Output
from support.scenarios import chainsaw_config, chainsaw_test, write_files

ONE_PASSES = """\
=== RUN   chainsaw
=== RUN   chainsaw/one
    sink.go:61: | 10:00:00 | one | step-1    | TRY       | BEGIN |
--- PASS: chainsaw (0.00s)
    --- PASS: chainsaw/one (0.10s)
"""


def result_of(folder, files, printed=ONE_PASSES, exit_code=0, problem=""):
    files = {"one/chainsaw-test.yaml": chainsaw_test("one"), **files}
    (scenario,) = load_scenarios([str(write_files(folder / "e2e", files))])
    whole, output = ScenarioResult(scenario, [], cleanup=Cleanup()), Output()
    for line in printed.splitlines():
        output.read(line)
    Cases(whole, Redactor()).add(output, exit_code, problem, lambda test: set())
    return RunResult([whole]).to_dict()


def statuses(result):
    return [(case["name"].partition(": ")[2], case["status"]) for case in result["scenarios"]]


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"two/chainsaw-test.yaml": chainsaw_test("two")}, "two"),
        ({"two/chainsaw-test.yaml": chainsaw_test("one")}, "one"),
        ({"one/chainsaw-test.yaml": [chainsaw_test("one"), chainsaw_test("two")]}, "two"),
        ({"one/chainsaw-test.yaml": chainsaw_test("one", scenarios=[{}, {}])}, "one"),
    ],
)
def test_a_test_without_a_result_is_not_checked(tmp_path, files, name):
    result = result_of(tmp_path, files)
    assert (result["verdict"], statuses(result)) == ("incomplete", [("one", "passed"), (name, "incomplete")])
    assert f"Chainsaw gave no result for {name}" in result["text"]


def test_a_test_that_the_configuration_does_not_select_is_skipped(tmp_path):
    config = chainsaw_config(discovery={"includeTestRegex": "chainsaw/one"})
    result = result_of(tmp_path, {".chainsaw.yaml": config, "two/chainsaw-test.yaml": chainsaw_test("two")})
    assert (result["verdict"], statuses(result)) == ("passed", [("one", "passed"), ("two", "skipped")])


def test_a_suite_that_cannot_be_loaded_shows_the_whole_error_and_nothing_else(tmp_path):
    printed = "- Quiet false\nError: failed to parse document (errors:\n  line 26: key already set)\n"
    result = result_of(tmp_path, {}, printed, exit_code=1)
    (step,) = result["scenarios"][-1]["steps"]
    assert step["observed"] == "failed to parse document (errors: line 26: key already set)"
    assert result["verdict"] == "failed" and "Quiet" not in step["actual"]


def test_without_its_tool_a_suite_has_all_its_cases_and_one_gap(tmp_path):
    result = result_of(tmp_path, {"two/chainsaw-test.yaml": chainsaw_test("two")}, "", problem="chainsaw is missing")
    assert statuses(result) == [("one", "incomplete"), ("two", "incomplete"), ("", "incomplete")]
    assert len(result["not_checked"]) == 1
