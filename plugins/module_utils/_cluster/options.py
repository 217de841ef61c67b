# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of k8s_cluster."""

from __future__ import annotations

from typing import Any

from .._clients.kube.connection import CONNECTION_SPEC
from .._clients.programs.api import PROGRAMS_SPEC
from .kind.options import KIND_SPEC

DEFAULT_NAME = "seatrial"
ONLY_FOR_NEW_CLUSTERS = (*KIND_SPEC, "api_port", "registry_mirrors", "insecure_registries")

ARGUMENT_SPEC: dict[str, Any] = {
    "name": {"type": "str", "default": DEFAULT_NAME},
    "state": {"type": "str", "choices": ["present", "absent", "status"], "default": "present"},
    "provider": {"type": "str", "choices": ["auto", "kind", "embedded", "existing"], "default": "auto"},
    "lifetime": {"type": "str", "choices": ["kept", "run"], "default": "kept"},
    "replace": {"type": "bool", "default": False},
    "force": {"type": "bool", "default": False},
    "timeout": {"type": "raw", "default": "5m"},
    "egress": {"type": "bool"},
    "control_plane_only": {"type": "bool", "default": False},
    "api_port": {"type": "int"},
    "registry_mirrors": {"type": "dict"},
    "insecure_registries": {"type": "list", "elements": "str"},
    "images": {"type": "list", "elements": "str"},
    "image_archives": {"type": "list", "elements": "path"},
    "addons": {"type": "list", "elements": "str"},
    "remote_src": {"type": "bool", "default": False},
    "fail_on": {"type": "str", "choices": ["error", "never"], "default": "error"},
    "controller": {"type": "dict"},
    **KIND_SPEC,
    **CONNECTION_SPEC,
    **PROGRAMS_SPEC,
}
