"""A pytest plugin that fails a whole run in which some finding code has no test.

A code is tested when one test does all of this: the product makes a finding with that code while the test runs, in
this process or in an Ansible run; the test names the code, in a string of its file or in a YAML case; and it passes.
"""

import ast
import functools
import re
import runpy
import sys
from pathlib import Path

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.findings import Finding
from support import ansible_runs

TESTS = Path(__file__).resolve().parents[1]
declared_codes = runpy.run_path(str(TESTS.parent / "tools/write_findings_page.py"))["declared_codes"]

_IN_OUTPUT = re.compile(
    r'"code\\?": \\?"([a-z0-9-]+)\\?"|\b(?:ERROR|WARNING|INFO) [^\n(]*\(([a-z0-9-]+)(?:, likely)?\)'
)
_raised = set()  # by the product's own code in this process, during the current test


def _noting(create):
    def create_and_note(finding, *args, **fields):
        create(finding, *args, **fields)
        caller = sys._getframe(1)
        if ".plugins." in caller.f_globals["__name__"] and caller.f_code.co_name != "from_dict":
            _raised.add(finding.code)

    return create_and_note


@functools.cache
def _words_in(path):
    """Comments and docstrings do not count."""
    text = path.read_text()
    if path.suffix == ".py":
        nodes = list(ast.walk(ast.parse(text)))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        text = " ".join(str(n.value) for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
    else:
        text = re.sub(r"(?m)(^|\s)#.*", "", text)
    return set(re.findall(r"[\w-]+", text))


@functools.cache
def _words_in_cases():
    return {word for path in TESTS.glob("**/*.yaml") for word in _words_in(path)}


def _named_by(item):
    constants = {value for value in vars(item.module).values() if isinstance(value, str)}
    return _words_in(item.path) | _words_in_cases() | constants


def pytest_addoption(parser):
    parser.addoption("--tested-codes", metavar="FILE", help="append the finding codes that this run tests to FILE")


def pytest_configure(config):
    Finding.__init__ = _noting(Finding.__init__)
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Tally(config))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if call.when == "call":
        # xdist carries a report's attributes from the worker to the process that keeps the tally.
        seen = _raised | {"".join(match) for text in ansible_runs.outputs for match in _IN_OUTPUT.findall(text)}
        report.raised_codes = sorted(_raised)
        report.tested_codes = sorted(seen & _named_by(item)) if seen and report.passed else []
    elif call.when == "teardown":
        _raised.clear()
        ansible_runs.outputs.clear()
    return report


class Tally:
    def __init__(self, config):
        self.config, self.raised, self.tested, self.has_skipped, self.problems = config, set(), set(), False, []

    def pytest_runtest_logreport(self, report):
        self.has_skipped |= report.skipped
        self.raised.update(getattr(report, "raised_codes", ()))
        self.tested.update(getattr(report, "tested_codes", ()))

    def is_whole_run(self):
        """As `make test` runs it: no paths, no -k, and nothing skipped."""
        option = self.config.option
        is_narrowed = option.keyword or option.deselect or option.ignore or option.markexpr not in ("", "not slow")
        all_paths = self.config.args_source == pytest.Config.ArgsSource.TESTPATHS
        return all_paths and not (is_narrowed or option.collectonly or self.has_skipped)

    def pytest_sessionfinish(self, session, exitstatus):
        if self.config.option.tested_codes:
            with open(self.config.option.tested_codes, "a") as file:
                file.writelines(f"{code}\n" for code in sorted(self.tested))
        is_whole = exitstatus == pytest.ExitCode.OK and self.is_whole_run()
        declared = {entry.code for entry in declared_codes()} if self.raised or is_whole else set()
        if undeclared := self.raised - declared:
            self.problems.append(f"Finding codes that no CODES declares: {', '.join(sorted(undeclared))}")
        if is_whole and (untested := declared - self.tested):
            self.problems.append(f"Finding codes that no test raises and names: {', '.join(sorted(untested))}")
        if self.problems and exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter):
        for problem in self.problems:
            terminalreporter.write_line(problem, red=True)
