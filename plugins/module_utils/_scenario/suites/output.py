# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading what Chainsaw and kuttl print, line by line: their tests, steps, errors and objects."""

from __future__ import annotations

import re
import time
from collections import deque
from dataclasses import dataclass, field

from ..._base.findings import ObjectRef

_LINES_KEPT = 60
_STATUSES = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
# Go's test package says which test the next lines are from, and at the end how each one ended.
_TURN = re.compile(r"=== (RUN|CONT|NAME|PAUSE) +(\S*)")
_RESULT = re.compile(r" *--- (PASS|FAIL|SKIP): (\S+) \(([\d.]+)s\)")
_TEST = re.compile(r"(?:chainsaw|kuttl/harness)/(.+)")
_ENTRY = re.compile(r"    [\w.]+\.go:\d+: \x08*(.*)")
_CHAINSAW = re.compile(
    r"\| [\d:]{8} \| .*\| (?P<step>[^|]*?) *\| (?P<operation>[A-Z]+) *\| (?P<status>[A-Z]+) *\|"
    r"(?: (?P<version>\S+)/(?P<kind>\w+) @ (?:(?P<namespace>[^/\s]+)/)?(?P<name>\S+))?"
)
_KUTTL = re.compile(r"[\d:]{8} \| .*? \| ?(.*)")
_KUTTL_OBJECT = r"(?P<kind>\w+):(?P<namespace>[a-z0-9-]*)/(?P<name>\S+?)"
_KUTTL_WRITE = re.compile(rf"(?:[\d/]{{10}} [\d:]{{8}} )?{_KUTTL_OBJECT} (?P<verb>created|updated)")
_KUTTL_MISMATCH = re.compile(rf"(?:resource|---) {_KUTTL_OBJECT}(?:: |$)")
_KUTTL_NAMESPACE = re.compile(r'Creating namespace:? "?([a-z0-9-]+)"?')
_KUBECTL_CREATED = re.compile(r"\s*([a-z][a-z0-9.-]*)/(\S+) created")
_SOME_FAILED = "Error: some tests failed"
_DECORATION = re.compile(r"-+|=== ERROR|failed in step .*|")


@dataclass
class ToolStep:
    name: str
    started: float = field(default_factory=time.time)
    seconds: float = 0
    lines: deque[str] = field(default_factory=lambda: deque(maxlen=_LINES_KEPT))
    errors: list[list[str]] = field(default_factory=list)

    @property
    def complaint(self) -> str:
        """The errors on one line, without their diffs."""
        said = []
        for error in self.errors:
            end = next((index for index, line in enumerate(error) if line.startswith("--- ")), len(error))
            said += [line.strip().removeprefix("* ") for line in error[:end] if not _DECORATION.fullmatch(line.strip())]
        return "; ".join(dict.fromkeys(said)).replace(":; ", ": ")


@dataclass(eq=False)
class ToolTest:
    name: str
    repetition: int = 1
    status: str = ""  # empty until the tool has said
    started: float = field(default_factory=time.time)
    seconds: float = 0
    steps: dict[str, ToolStep] = field(default_factory=dict)
    step: ToolStep = field(default_factory=lambda: ToolStep("set-up"))  # the current one
    namespaces: list[str] = field(default_factory=list)  # that the tool made for it
    objects: dict[ObjectRef, None] = field(default_factory=dict)  # kuttl names no API version
    has_trouble: bool = False
    is_in_try: bool = False  # Chainsaw runs the catch operations after an error here, and after no other

    def __post_init__(self) -> None:
        self.set_up = self.step

    def enter(self, name: str) -> None:
        """Chainsaw comes back to each step to clean up after it."""
        if self.step.name != name:
            self.step = self.steps.setdefault(name, ToolStep(name))


class Output:
    """`outside` has what belongs to no test, such as the suite's own set-up."""

    def __init__(self) -> None:
        self.outside = ToolTest("")
        self.tests: list[ToolTest] = []
        self._latest: dict[str, ToolTest] = {}  # by Go's name, which each repetition of the suite uses again
        self.created: list[ObjectRef] = []  # the caller empties it. kubectl's have a kind in lower case
        self._current = self.outside
        self._error: list[str] | None = None

    def read(self, line: str) -> None:
        if turn := _TURN.fullmatch(line):
            if turn[1] == "RUN" and (name := _TEST.fullmatch(turn[2])):
                earlier = self._latest.get(turn[2])
                self._latest[turn[2]] = ToolTest(name[1], earlier.repetition + 1 if earlier else 1)
                self.tests.append(self._latest[turn[2]])
            self._current, self._error = self._latest.get(turn[2], self.outside), None
            if turn[1] == "CONT":
                self._current.started = time.time()
        elif (result := _RESULT.fullmatch(line)) and (result[2] in self._latest or not line.startswith(" " * 8)):
            if test := self._latest.get(result[2]):
                test.status, test.seconds = _STATUSES[result[1]], float(result[3])
            self._current, self._error = self.outside, None
        elif entry := _ENTRY.fullmatch(line):
            self._error = None
            self._read_entry(self._current, entry[1])
        elif line.startswith(" " * 8):
            self._note(self._current, line[8:])
        else:
            if line.startswith(("Error: ", "panic: ")) and line != _SOME_FAILED:
                self.outside.step.lines.clear()  # the settings that Chainsaw lists
                self._start_error(self.outside)
            elif not line.startswith(" "):
                self._error = None
            self._note(self.outside, line.removeprefix("Error: "))

    def _read_entry(self, test: ToolTest, text: str) -> None:
        if found := _CHAINSAW.match(text):
            self._read_chainsaw(test, found)
        elif found := _KUTTL.fullmatch(text):
            self._read_kuttl(test, found[1])
        elif test is self.outside and not text.startswith("fatal error"):
            self._note(test, text)
        else:
            self._start_error(test)
            self._note(test, text)
            if found := _KUTTL_MISMATCH.match(text):
                test.objects[_ref(found)] = None

    def _read_chainsaw(self, test: ToolTest, found: re.Match[str]) -> None:
        if found["step"] == "@chainsaw":
            test.step = test.set_up
        else:
            test.enter(found["step"])
        if found["kind"]:
            ref = _ref(found, found["version"].lstrip("/"))
            is_created = (found["operation"], found["status"]) == ("CREATE", "OK")
            self.created += [ref] if is_created else []
            if is_created and test.step is test.set_up:
                test.namespaces.append(ref.name)
            elif found["name"] != "*" and test.step is not test.set_up:
                test.objects[ref] = None
        if found["operation"] == "TRY":
            test.is_in_try = found["status"] == "BEGIN"
        if found["status"] not in ("BEGIN", "END"):
            self._note(test, " ".join(found.string[found.start("operation") :].replace("|", "").split()))
        if found["status"] == "ERROR":
            self._start_error(test)

    def _read_kuttl(self, test: ToolTest, text: str) -> None:
        if text.startswith("starting test step "):
            test.enter(text.removeprefix("starting test step ").rstrip("-"))
        elif text.startswith("test step failed "):
            test.has_trouble = True
        elif found := _KUTTL_NAMESPACE.fullmatch(text):
            test.namespaces.append(found[1])
            self.created.append(ObjectRef("Namespace", found[1]))
        elif not test.step.errors:  # after them, kuttl lists the namespace's events
            self._note(test, text)

    def _start_error(self, test: ToolTest) -> None:
        self._error, test.has_trouble = [], True
        test.step.errors.append(self._error)

    def _note(self, test: ToolTest, text: str) -> None:
        step = test.step
        if step is next(reversed(test.steps.values()), None) and not text.startswith("DELETE "):
            step.seconds = time.time() - step.started
        if self._error is not None:
            self._error.append(text)
        if self._error is not None or not step.errors:
            step.lines.append(text)
        if found := _KUTTL_WRITE.fullmatch(text):
            test.objects[_ref(found)] = None
            self.created += [_ref(found)] if found["verb"] == "created" else []
        elif found := _KUBECTL_CREATED.fullmatch(text):
            self.created.append(ObjectRef(found[1], found[2]))


def _ref(found: re.Match[str], api_version: str = "") -> ObjectRef:
    return ObjectRef(found["kind"], found["name"], found["namespace"] or "", api_version)
