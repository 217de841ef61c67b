# SPDX-License-Identifier: GPL-3.0-or-later
"""Reducing a log to the lines that say why a program stopped."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ..._base.objects import epoch
from .go_panics import find_panic

_STAMPED = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)) ?(.*)", re.DOTALL)
COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_LEADING_TIME = re.compile(
    r"^\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d\S*\s+(?:(?:[A-Z]{3,4}|[+-]\d{4}\]) \[\d+\] )?"
    r"|[IWEF]\d{4} \d\d:\d\d:\d\d\.\d+\s+\d+\s+|\d+:[A-Z] \d\d \w{3} \d{4} [\d:.]+ [#*.-] )"
)
_FRAME = re.compile(r"\s+(at |File \"|from |\.\.\. \d+ |/|\^)|goroutine \d+|[\w./*()-]+\(.*\)$")
_LOW_LEVEL = re.compile(
    r"^\W*(?:\d\S*\s+){0,3}\W*(info|debug|trace|notice|warn(ing)?)\b"
    r"|(level|severity)\W{1,4}(info|debug|warn)|^[IW]\d{4} ",
    re.IGNORECASE,
)
_FATAL = re.compile(r"\b(fatal|panic|emerg|crit(ical)?|aborting)\b|^F\d{4} ", re.IGNORECASE)
_FAULT = re.compile(
    r"error|exception|\berr\b|fail|cannot|can't|could ?n[o']t|unable|denied|refused|invalid|no such|not (found|set"
    r"|permitted|allowed|defined|exist|supported)|missing|required|unknown|unrecogni[sz]ed|unsupported|unexpected"
    r"|illegal|read-only|in use|timed? ?out|bad |must |forbidden|no space|killed|segmentation|^E\d{4} ",
    re.IGNORECASE,
)
_EXIT_NOTICE = re.compile(
    r"^\W*(\w+\W+)?(?:[\w-]+\] \W?){0,4}(exit(ing|ed)?( with)?( status| code)?\W*\d*"
    r"|shutting down|aborting|npm (ERR!|error) .*)\W*$",
    re.IGNORECASE,
)
_GOES_ON = re.compile(r"non-?fatal|\b(continuing|ignoring|falling back)\b", re.IGNORECASE)
_STOPPING = re.compile(r"\b(exit|shut|stopp|clos|terminat)", re.IGNORECASE)
_LAST_SECONDS = 60
_TAIL_LINES = 12
RECENT_SECONDS = 90  # what a running program logged before this may have been fixed since
_UNINFORMATIVE = (_LOW_LEVEL, _EXIT_NOTICE, re.compile(r"^\W*(\w+:)?$|shut ?down( complete)?\b", re.I))
_MOST_LINES = 4
_LONGEST_LINE = 4000
_LONGEST_HELP = 150


class Line(NamedTuple):
    time: float | None
    text: str


@lru_cache(maxsize=256)  # every pass of a collection judges the same logs again
def parse_log(log: str) -> list[Line]:
    """The lines of a log that was read with the kubelet's time stamps."""
    lines = []
    for raw in COLOUR.sub("", log).split("\n"):
        stamped = _STAMPED.match(raw)
        text = (stamped[2] if stamped else raw).rstrip().replace("\r", "\\r")[:_LONGEST_LINE]
        if text:
            lines.append(Line(epoch(stamped[1]) if stamped else None, text))
    return _without_usage(lines)


def _without_usage(lines: list[Line]) -> list[Line]:
    """A program that rejects its arguments prints its help, which is full of alarming words."""
    start = _last([line.text for line in lines], r"(?i)usage( of \S+)?:")
    if start is None or len(lines) - start > _LONGEST_HELP or not lines[-1].text[0].isspace():
        return lines
    after = [line for line in lines[start + 1 :] if not line.text[0].isspace() and is_fault(line.text)]
    return (lines[:start] or lines[:1]) + after


def fatal_lines(log: Sequence[Line]) -> list[str]:
    """The reason first, then a few related lines."""
    end = max((line.time or 0 for line in log), default=0)
    last = [line.text for line in log if end - (line.time or end) < _LAST_SECONDS]
    # The program outlived what it logged long before its end.
    texts = last if any(map(is_fault, last)) else [line.text for line in log]
    chosen = _go_panic(texts) or _python_traceback(texts) or _stack_trace(texts) or _worst_lines(texts)
    lines = list(dict.fromkeys(without_time(text) for text in chosen))
    return [text for index, text in enumerate(lines) if not any(text[-60:] in said for said in lines[:index])]


def log_tail(log: Sequence[Line]) -> list[str]:
    """The last lines. Of each run of stack frames only the first stays, as they would fill the tail."""
    texts = [line.text for line in log]
    framed = [bool(_FRAME.match(text)) for text in texts]
    return [text for index, text in enumerate(texts) if not (index and framed[index] and framed[index - 1])][
        -_TAIL_LINES:
    ]


def without_time(text: str) -> str:
    return _LEADING_TIME.sub("", text.strip())


def is_fault(text: str) -> bool:
    return _weight(text) >= 2


def _go_panic(texts: list[str]) -> list[str]:
    start = _last(texts, r"panic: |fatal error: |thread '.*' .*panicked at")
    if start is None or _ends_otherwise(texts, start):
        return []
    if texts[start].endswith(":"):
        return texts[start : start + 2]
    panic = find_panic("\n".join(texts[start:]))
    return [texts[start], *(f"at {frame.file}:{frame.line}" for frame in (panic.frames[:1] if panic else ()))]


def _python_traceback(texts: list[str]) -> list[str]:
    start = _last(texts, r".*Traceback \(most recent call last\)")
    if start is None:
        return []
    raised = [index for index, text in enumerate(texts) if re.match(r"[A-Za-z_][\w.]*(: |$)", text)]
    end = next((index for index in raised if index > start and texts[index - 1][0].isspace()), None)
    if end is None or _ends_otherwise(texts, end):
        return []
    chained = _last(texts[:start], r"During handling of the above|The above exception was the direct")
    frame = _last(texts[:end], r'\s+File "')
    # A message that lists its details goes on in indented lines.
    details = (end + 1, end + 2) if any(text[0].isspace() for text in texts[end + 1 : end + 3]) else ()
    chosen = (end, *details[: len(texts) - end - 1], chained and chained - 1, frame)
    return [texts[index] for index in chosen if index][:_MOST_LINES]


def _stack_trace(texts: list[str]) -> list[str]:
    """Java, .NET and Node: the line above the frames names the fault, and the last `Caused by` is its root."""
    framed = [bool(re.match(r"\s+(at |\.\.\. \d+ )", text)) for text in texts]
    heads = [index - 1 for index in range(1, len(texts)) if framed[index] and not framed[index - 1]]
    if not heads or _ends_otherwise(texts, heads[-1]):
        return []
    root = _last(texts[: heads[-1] + 1], r"\S.*(Error|Exception)\b|(?i:error|exception)\b")
    root = heads[-1] if root is None else root
    outer = [index for index in heads if index < root and not texts[index].startswith("Caused by")]
    # Node prints the value that it rejects below the frames.
    inputs = [text for text in texts[root:] if re.match(r"\s+input: '", text)]
    return [texts[root], *([texts[outer[-1]]] if outer and texts[root].startswith("Caused by") else inputs[:1])]


def _ends_otherwise(texts: list[str], index: int) -> bool:
    """Whether the program carried on after a trace, and later logged another fault as it stopped."""
    later = texts[index + 1 :]
    working = (index for index, text in enumerate(later) if _is_low_level(text) and not _STOPPING.search(text))
    carried_on = next(working, len(later))
    return any(is_fault(text) for text in later[carried_on:])


def _worst_lines(texts: list[str]) -> list[str]:
    weights = [_weight(text) for text in texts]
    if max(weights, default=0) < 2:
        return texts[-2:]
    # Standard output and error can swap order, so the last line need not be the last thing printed.
    worst = max(range(len(texts)), key=lambda index: (weights[index], index))
    if texts[worst][0].isspace():  # it goes on with a message that began above
        head = _last(texts[:worst], r"\S")
        worst = head if head is not None and weights[head] >= 2 and worst - head < _MOST_LINES else worst
    near = [index for index in range(max(0, worst - 4), min(len(texts), worst + 6)) if index != worst]

    def belongs(index: int) -> bool:
        """A warning must share words with the fatal line. An earlier error must too, if work went on after it."""
        shares_words = len(_words(texts[index]) & _words(texts[worst])) >= 2
        went_on = any(not weights[i] and _is_progress(texts[i]) for i in range(index + 1, worst))
        return bool(weights[index]) and (shares_words or (weights[index] >= 2 and not went_on))

    faults = sorted(filter(belongs, near), key=lambda index: (weights[index] < 2, abs(index - worst)))
    # A start-up script goes on when one of its tools fails. That counts only if nothing else gives a reason.
    own = [index for index in faults if index > worst or not _is_from_other_tool(texts[index], texts[worst])]
    has_details = re.search(r"[\"'/]|\d{3}", without_time(texts[worst])) or any(map(_is_detail, texts[worst + 1 :][:1]))
    faults = own if own or has_details else faults
    # A message often goes on in lines that have no level of their own.
    first = min([worst, *faults])
    plain = [index for index in near if index > first and not weights[index] and _is_detail(texts[index])]
    return [texts[worst], *(texts[index] for index in sorted([*faults, *plain][: _MOST_LINES - 1]))]


def _is_detail(text: str) -> bool:
    return not any(pattern.search(form) for pattern in _UNINFORMATIVE for form in (text, without_time(text)))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{5,}|\b\d{2,5}\b", _FAULT.sub(" ", without_time(text).lower())))


def _is_from_other_tool(text: str, fatal: str) -> bool:
    tool = re.match(r"([a-z]+): ", text)
    return bool(tool and tool[1] not in fatal and not _weight(tool[1]))


def _is_progress(text: str) -> bool:
    """A line that reports work, and neither goes on with a message nor says that the program is stopping."""
    reports_work = _is_low_level(text) or re.search(r"\b([A-Z][a-z]+ing|start\w+|ready|done)\b", text)
    return bool(reports_work) and not text[0].isspace() and not _STOPPING.search(text)


def _is_low_level(text: str) -> bool:
    return bool(_LOW_LEVEL.search(text) or _LOW_LEVEL.search(without_time(text)))


def _weight(text: str) -> int:
    if _FRAME.match(text) or _EXIT_NOTICE.match(without_time(text)):
        return 0
    if _is_low_level(text) or _GOES_ON.search(text):
        return int(bool(_FAULT.search(text)))
    return 3 if _FATAL.search(text) else 2 if _FAULT.search(text) else 0


def _last(texts: list[str], pattern: str) -> int | None:
    return next((index for index in reversed(range(len(texts))) if re.match(pattern, texts[index])), None)
