# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps text from a cluster, such as a pod's log, from giving commands to the CI runner that reads our output.

GitHub Actions obeys `::error::` and `##[error]`, Azure Pipelines `##vso[`, and TeamCity `##teamcity[`. Any callback
may print any part of a result, and may wrap its lines, so results have a zero-width space inside each such command.
It is taken out again when a result comes back as an argument, so that reports have the original text.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

_SPACE = "\u200b"
_COMMAND = r"((?<![\w:]):(?={0}:[A-Za-z][\w-]*(?:\s|::))|##(?={0}(?:vso|teamcity)?\[)){0}"
_LIVE = re.compile(_COMMAND.format(""), re.ASCII)
_ESCAPED = re.compile(_COMMAND.format(_SPACE), re.ASCII)


def escape_ci_commands(value: Any) -> Any:
    return map_strings(value, lambda text: _LIVE.sub(rf"\1{_SPACE}", text) if "::" in text or "##" in text else text)


def unescape_ci_commands(value: Any) -> Any:
    return map_strings(value, lambda text: _ESCAPED.sub(r"\1", text) if _SPACE in text else text)


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {map_strings(key, change): map_strings(item, change) for key, item in value.items()}
    return [map_strings(item, change) for item in value] if isinstance(value, list) else value
