# SPDX-License-Identifier: GPL-3.0-or-later
"""Programs' output and logs, made ready to be matched and quoted."""

from __future__ import annotations

import re

from ..._base.redact import Redactor
from ..wording import cut
from .log_lines import COLOUR

_LONGEST_LINE = 2000
_PREFIX = re.compile(
    r"^(?:\d{4}-[\d-]+T\S+ std(?:out|err) [FP] "  # a container's log file
    r"|(?:[A-Z][a-z]{2} [ \d]\d [\d:.]+|\d{4}-[\d-]+T\S+) \S+ [\w.@-]+\[\d+\]: )",  # the journal
    re.MULTILINE,
)
_LINE_START = re.compile(r'^[IWEF]\d{4} [\d:.]+ +\d+ [\w.-]+:\d+\] |^time="[^"]*" |^\{"level":.*?"msg":')
_FURTHER_FIELDS = re.compile(r'(?<=")(?: (?:pod|podUID|logger|containerID|image|node|func|file)="|,"stacktrace":).*')
DAEMON_LINE = re.compile(r'^[IWEF]\d{4} |\blevel=|"level":')
STARTUP_NOISE = re.compile(
    r"connection refused|nodes? .* not found|network not ready|Skipping pod synchronization|is forbidden|"
    r"invalid capacity 0|checkpoint is not found|no imagefs label|unknown method RuntimeConfig|set rlimit on max|"
    r"Failed creating a mirror pod|failed to sync configmap cache|code = NotFound|in memory cache|"
    r"failed to load cni during init|config\.yaml: no such file|nodePortAddresses is unset"
)
"""What a healthy node logs until its configuration, the API server and the pod network are there."""


def readable(text: str) -> str:
    """Without colours, escapes, the prefixes that log collectors add, and what would let a node join."""
    text = re.sub(r'\\{1,7}"', '"', text).replace("\\n", "\n").replace("\\t", "\t").replace("\r\n", "\n")
    text = _PREFIX.sub("", COLOUR.sub("", text))
    return Redactor().text(text)


def lines_of(text: str) -> list[str]:
    lines = (cut(line, _LONGEST_LINE) for line in text.splitlines() if line.strip())
    return [_FURTHER_FIELDS.sub("", line) if DAEMON_LINE.search(line) else line for line in lines]


def gist(line: str) -> str:
    """A log line without its time and origin."""
    return cut(_LINE_START.sub("", line))
