# SPDX-License-Identifier: GPL-3.0-or-later
"""A Go program's crash, reduced to its message and the frames that matter."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_HEADS = (
    re.compile(r"^(?:panic: |fatal error: |(?=SIG[A-Z]+: ))", re.MULTILINE),
    re.compile(r"\b(?:panic|fatal error): "),  # after a prefix, or in a log whose lines were joined
)
_GOROUTINE = re.compile(r"goroutine \d+ (?:\w+=\w+ )*\[[^\]\n]*\]:")
_MESSAGE_END = re.compile(rf"\n(?![ \t]+\S)|\[signal |runtime stack:|{_GOROUTINE.pattern}")
_PLACE = re.compile(r"(?<!\S)(\S+\.(?:go|s)):(\d{1,9})(?!\S)")
_CALL = re.compile(r"created by (\S+)|(?<!\S)(\S+)\([0-9a-fx{}?,._ ]*\)(?!\S)")
_STANDARD_LIBRARY = (
    "bufio|bytes|container|context|crypto|database|encoding|errors|fmt|internal|io|log|maps|math|net|os|path|reflect|"
    "regexp|runtime|slices|sort|strconv|strings|sync|syscall|testing|text|time"
)
_LIBRARY_FRAME = re.compile(
    rf"^(?:panic$|(?:{_STANDARD_LIBRARY})(?:/[\w/]+)?\.)"
    r"|spf13/cobra|sirupsen/logrus|k8s\.io/klog|go\.uber\.org/zap|apimachinery/pkg/util/(?:runtime|wait)\."
)
_LONGEST_MESSAGE = 2000
_LONGEST_TRACE = 32 * 1024
_LONGEST_CALL = 600
_MOST_HEADS = 50
_MOST_FRAMES = 4


class Frame(NamedTuple):
    function: str
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.function.rpartition('/')[2]} ({'/'.join(self.file.split('/')[-2:])}:{self.line})"


class Panic(NamedTuple):
    message: str
    frames: list[Frame]  # innermost first
    start: int  # its offset in the text


def find_panic(text: str) -> Panic | None:
    """The first panic that has a stack trace. Without one, only a line that starts with `panic:` counts."""
    for pattern in _HEADS:
        for head, _ in zip(pattern.finditer(text), range(_MOST_HEADS)):
            if goroutine := _GOROUTINE.search(text, head.end(), head.end() + _LONGEST_MESSAGE * 2):
                trace = text[goroutine.end() : goroutine.end() + _LONGEST_TRACE]
                return Panic(_message(text, head), own_frames(trace), head.start())
    bare = re.search(r"^panic: (?=\S)", text, re.MULTILINE)
    return Panic(_message(text, bare), [], bare.start()) if bare else None


def own_frames(trace: str) -> list[Frame]:
    """The first goroutine's frames from where it panicked, without Go's standard library and the usual wrappers."""
    frames = list(_frames(_GOROUTINE.split(trace, maxsplit=1)[0]))
    # The frames above a call of panic only handled the panic, or raised it again.
    origin = max((index for index, frame in enumerate(frames) if frame.function == "panic"), default=0)
    own = [frame for frame in frames[origin:] if not _LIBRARY_FRAME.search(frame.function)]
    return list(dict.fromkeys(own or frames))[:_MOST_FRAMES]


def _frames(trace: str) -> Iterator[Frame]:
    end = 0
    for place in _PLACE.finditer(trace):
        calls = _CALL.findall(trace[max(end, place.start() - _LONGEST_CALL) : place.start()])
        end = place.end()
        if calls:
            yield Frame("".join(calls[-1]), place[1], int(place[2]))


def _message(text: str, head: re.Match[str]) -> str:
    said = _MESSAGE_END.split(text[head.end() : head.end() + _LONGEST_MESSAGE], maxsplit=1)[0]
    return " ".join(re.sub(r" \[recovered[^\]]*\]", "", said).replace("\tpanic: ", "; then ").split()).replace(
        " ;", ";"
    )
