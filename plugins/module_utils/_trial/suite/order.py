# SPDX-License-Identifier: GPL-3.0-or-later
"""What travels between the controller and the host that runs the cases."""

from __future__ import annotations

import base64
import json
import zlib
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Order:
    """One case."""

    name: str
    release: str
    namespace: str
    chart: dict[str, Any] = field(default_factory=dict, repr=False)  # options of helm_verify
    scenarios: dict[str, Any] = field(default_factory=dict, repr=False)  # options of k8s_scenario
    findings: list[dict[str, Any]] = field(default_factory=list)  # that the controller has, for the lint stage
    may_break: bool = False  # the new version number says that an upgrade need not work
    error: str = ""  # why it cannot run at all


def pack(results: list[dict[str, Any]]) -> str:
    """Ansible copies and tags every value of a result, which for hundreds of cases takes gigabytes."""
    return base64.b64encode(zlib.compress(json.dumps(results).encode())).decode()


def unpack(packed: str) -> list[dict[str, Any]]:
    results: list[dict[str, Any]] = json.loads(zlib.decompress(base64.b64decode(packed)))
    return results
