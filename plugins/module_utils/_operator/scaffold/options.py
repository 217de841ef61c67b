# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of operator_scaffold, which its action plugin checks as well."""

from __future__ import annotations

from typing import Any

ARGUMENT_SPEC: dict[str, Any] = {
    "dest": {"type": "path", "required": True},
    "language": {"type": "str", "choices": ["go", "python"], "default": "go"},
    "name": {"type": "str", "required": True},
    "domain": {"type": "str", "required": True},
    "repo": {"type": "str"},
    "apis": {"type": "list", "elements": "dict", "required": True},
    "on_conflict": {"type": "str", "choices": ["fail", "mark"], "default": "fail"},
    "restore_missing": {"type": "bool", "default": False},
    "rendered": {"type": "str"},
}
