# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of charts_verify that the controller reads."""

from __future__ import annotations

from typing import Any

from ..._release.stages import STAGES

CONTROLLER_SPEC: dict[str, Any] = {
    "repository": {"type": "str", "default": "."},
    "config": {"type": "str"},
    "all": {"type": "bool"},
    "only": {"type": "list", "elements": "str"},
    "dirs": {"type": "list", "elements": "str"},
    "excluded": {"type": "list", "elements": "str"},
    "remote": {"type": "str"},
    "target_branch": {"type": "str"},
    "since": {"type": "str"},
    "upgrade": {"type": "bool"},
    "check_version_increment": {"type": "bool"},
    "namespace": {"type": "str"},
    "keep": {"type": "bool"},
    "stages": {"type": "list", "elements": "str", "default": list(STAGES)},
    "parallel": {"type": "int", "default": 10},
    "shard_number": {"type": "int", "default": 1},
    "shard_count": {"type": "int", "default": 1},
    "shared_with": {"type": "list", "elements": "str"},
    "list_only": {"type": "bool", "default": False},
    "chart_options": {"type": "dict", "default": {}},
    "scenario_options": {"type": "dict", "default": {}},
    "report_dir": {"type": "str", "default": "reports"},
    "report_language": {"type": "str", "choices": ["en", "zh"], "default": "en"},
}
