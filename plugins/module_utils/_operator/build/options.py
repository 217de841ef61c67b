# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of operator_image."""

from __future__ import annotations

from typing import Any

from ..._clients.programs.api import PROGRAMS_SPEC

ARGUMENT_SPEC: dict[str, Any] = {
    "dest": {"type": "path", "required": True},
    "image": {"type": "str"},
    "architectures": {"type": "list", "elements": "str"},
    "base_image": {"type": "str"},
    "builder": {"type": "str", "choices": ["auto", "engine", "none"], "default": "auto"},
    "run_tests": {"type": "bool", "default": True},
    "go_binary": {"type": "path"},
    "go_proxy": {"type": "str"},
    "kustomization": {"type": "str", "default": "config/default"},
    "push": {"type": "bool", "default": False},
    "registry_username": {"type": "str"},
    "registry_password": {"type": "str", "no_log": True},
    "registry_ca_cert": {"type": "path"},
    "registry_insecure": {"type": "bool", "default": False},
    "fail_on": {"type": "str", "choices": ["error", "never"], "default": "error"},
    **PROGRAMS_SPEC,
}
CONSTRAINTS = {
    "required_together": [("registry_username", "registry_password")],
    "required_if": [("push", True, ["image"])],
}
