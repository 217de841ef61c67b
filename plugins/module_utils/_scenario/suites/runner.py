# SPDX-License-Identifier: GPL-3.0-or-later
"""Running one suite: its tool, the record of what it creates, the diagnosis of each failure, and clean-up."""

from __future__ import annotations

import contextlib
import fcntl
import os
import re
import select
import subprocess
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from ..._base.errors import SeatrialError, present
from ..._base.findings import ObjectRef
from ..._base.objects import Object, dig, name_of, namespace_of, uid_of
from ..._base.progress import progress
from ..._base.yamlio import load_documents
from ..._clients.kube.discovery import NAMESPACES
from ..._clients.programs.api import find_program
from ..execution import clean_up_after
from ..host import cluster_shell
from ..masking import learn_all_secrets
from ..model import Scenario
from ..record import Address, Record
from ..results import ScenarioResult
from ..state import Run
from .cases import Cases
from .failures import Failures
from .objects import find_object, resources_for
from .output import Output, ToolTest
from .references import files_of, texts_in
from .workspace import Workspace

_HELM_COMMAND = re.compile(r"\b(helm) +(?:install|upgrade|uninstall|rollback|template|test|get|list|status)\b")
_PAGE = 4096
_IDLE_SECONDS = 0.3
_SECONDS_TO_STOP = 3
_CLOCK_TOLERANCE = 2


def run_suite(run: Run, scenario: Scenario) -> ScenarioResult:
    return _SuiteRun(run, scenario).perform()


class _SuiteRun:
    def __init__(self, run: Run, scenario: Scenario) -> None:
        self._run, self._scenario, self._suite = run, scenario, present(scenario.suite)
        self._record = Record(scenario.id, run.settings.records, keep=run.settings.keep)
        self._result = ScenarioResult(scenario, [], started=time.time())
        self._output = Output()
        self._cases = Cases(self._result, run.redactor)
        self._announced: set[str] = set()  # namespaces that kuttl is about to create
        named = dig(self._suite.config, "spec", "namespace") or self._suite.config.get("namespace")
        self._shared_namespace = str(dig(named, "name") or "" if isinstance(named, dict) else named or "")
        self._shared_existed = True
        self._failures = Failures(run, self._cases, self._shared_namespace)
        self._begun = 0

    def perform(self) -> ScenarioResult:
        exit_code, problem = 0, ""
        try:
            if self._suite.tests and not self._run.stop.is_set():
                exit_code = self._run_tool()
                if exit_code:
                    learn_all_secrets(self._run.client, self._run.redactor, self._scenario.variables)
                    self._failures.finish(self._output.tests)
        except SeatrialError as error:
            problem = str(error)
        finally:
            self._failures.close()
            self._cases.add(self._output, exit_code, problem, self._kinds)
            clean_up_after(self._run, self._record, self._result)
        self._result.seconds = time.time() - present(self._result.started)
        if not self._run.stop.is_set():
            self._result.announce()
        return self._result

    def _run_tool(self) -> int:
        run, variables = self._run, self._scenario.variables
        program = find_program(self._suite.tool.lower(), run.settings.programs)
        if self._shared_namespace:
            self._shared_existed = bool(run.client.get(NAMESPACES, self._shared_namespace))
        programs = {"kubectl", self._suite.tool.lower()}  # scripts call `kubectl kuttl assert` and `chainsaw assert`
        for file, text in (pair for path in files_of([self._suite]) for pair in texts_in(path)):
            self._learn_secrets_in_file(file, text)
            programs.update(_HELM_COMMAND.findall(text))
        with cluster_shell(run, run.client.connection.namespace, variables, programs) as shell:
            workspace = Workspace(self._suite, shell.folder)
            self._cases.workspace = str(workspace.copy_of(self._suite.root))
            workspace.fill()
            command = [program, *workspace.arguments(variables, self._record.keep)]
            reader, writer = _unbuffered_pipe()
            folder = workspace.copy_of(self._suite.folder)
            with open(reader), open(writer, "wb") as pipe, shell.started(command, folder, pipe, pipe) as process:
                pipe.close()
                for line in self._lines(reader, process):
                    self._output.read(line)
                    self._react(workspace)
        self._adopt_announced()
        return process.returncode

    def _lines(self, reader: int, process: subprocess.Popen[bytes]) -> Iterator[str]:
        """After an interrupt it reads on until the tool is idle, so that we learn of all that it has created."""
        pending, deadline = b"", float("inf")
        while time.monotonic() < deadline:
            if self._run.stop.is_set():
                deadline = min(deadline, time.monotonic() + _SECONDS_TO_STOP)
            if not select.select([reader], [], [], _IDLE_SECONDS)[0]:
                self._adopt_announced()
                if self._run.stop.is_set() or process.poll() is not None:
                    return
                continue
            chunk = os.read(reader, _PAGE)
            if not chunk:
                process.wait()
                return
            *lines, pending = (pending + chunk).split(b"\n")
            yield from (line.decode("utf-8", "replace").rstrip("\r") for line in lines)

    def _react(self, workspace: Workspace) -> None:
        while self._output.created:
            ref = self._output.created.pop()
            if ref.kind == NAMESPACES.kind and not ref.api_version:
                self._announced.add(ref.name)
            else:
                self._adopt(ref)
            self._adopt_announced()
        for test in self._output.tests:
            if test.has_trouble:
                self._failures.diagnose_once(test, workspace.holds)
        if (begun := sum(bool(test.steps) for test in self._output.tests)) != self._begun:
            self._begun = begun
            progress(f"{self._scenario.name}: test {begun} of {len(self._output.tests)}")

    def _adopt_announced(self) -> None:
        self._announced = {name for name in self._announced if not self._adopt(ObjectRef(NAMESPACES.kind, name))}

    def _adopt(self, ref: ObjectRef) -> bool:
        """Records an object that the tool says it created. One that is older than this run stays someone else's."""
        found = find_object(self._run.client, ref)
        if not found:
            return False
        resource, obj = found
        born = datetime.fromisoformat(obj["metadata"]["creationTimestamp"].replace("Z", "+00:00")).timestamp()
        is_namespace = resource == NAMESPACES
        is_older = born < present(self._result.started) + self._run.clock_skew - _CLOCK_TOLERANCE
        if not (is_older or (is_namespace and ref.name == self._shared_namespace and self._shared_existed)):
            of_tests = (name for test in self._output.tests for name in test.namespaces)
            is_generated = is_namespace and ref.name.startswith(("chainsaw-", "kuttl-")) and ref.name in of_tests
            self._record.adopt(Address.of(resource, namespace_of(obj), name_of(obj)), uid_of(obj), is_generated)
        return True

    def _kinds(self, test: ToolTest) -> set[str]:
        with contextlib.suppress(SeatrialError):
            resources = (item for ref in test.objects for item in resources_for(self._run.client, ref)[:1])
            return {f"{item.kind}.{item.group}".rstrip(".") for item in resources}
        return set()

    def _learn_secrets_in_file(self, file: Path, text: str) -> None:
        """A failed assertion prints what it expected of a Secret."""
        if "Secret" in text and file.suffix in (".yaml", ".yml", ".json"):
            with contextlib.suppress(SeatrialError):
                self._run.redactor.learn(_secrets_below(load_documents(text, str(file))))


def _secrets_below(value: object) -> Iterator[Object]:
    if isinstance(value, dict) and value.get("kind") == "Secret":
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _secrets_below(item)


def _unbuffered_pipe() -> tuple[int, int]:
    """On Linux it holds one write, so the writer waits for the reader. Elsewhere, the writer may get far ahead."""
    if not hasattr(os, "pipe2") or not hasattr(os, "O_DIRECT"):
        return os.pipe()
    reader, writer = os.pipe2(os.O_DIRECT | os.O_CLOEXEC)
    fcntl.fcntl(writer, getattr(fcntl, "F_SETPIPE_SZ", 1031), _PAGE)  # named from Python 3.10 on
    return reader, writer
