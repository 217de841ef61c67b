# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of charts_verify, and what travels between the controller and the host that runs the cases."""

from __future__ import annotations

import base64
import json
import zlib
from dataclasses import dataclass, field
from typing import Any

from ..._base.findings import Finding, Gap
from ..._release.stage import StageReport
from ..stage_table import STAGE_NAMES

# The controller reads these options. The host gets a `SuiteSpec` in their place.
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
    "stages": {
        "type": "list",
        "elements": "str",
        "default": [name for name in STAGE_NAMES if name not in ("explore", "operator", "resilience")],
    },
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
# Options of helm_verify that `chart_options` may not hold.
SET_FOR_EACH_CASE = (
    *("chart_ref", "chart_version", "chart_repo_url", "release_name", "name", "release_namespace", "namespace"),
    *("stages", "upgrade_from", "throwaway", "keep", "remote_src", "scenarios", "scenario_options"),
)

_LINTED = ("findings", "gaps", "not_covered")


@dataclass
class SuiteSpec:
    """What the cases of one run share."""

    name: str  # marks a namespace that is created for all cases
    stages: list[str]
    parallel: int
    keep: bool
    shared_namespace: str
    strict_lint: bool
    has_ct_config: bool
    refresh_dependencies: bool
    chart_options: dict[str, Any] = field(repr=False)
    repositories: list[dict[str, Any]] = field(repr=False)
    cases: list[dict[str, Any]] = field(repr=False)


@dataclass
class CaseSpec:
    name: str
    release: str
    namespace: str
    options: dict[str, Any] = field(default_factory=dict, repr=False)  # of helm_verify
    linted: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # on the controller; see `lint_report`
    upgrade_may_break: bool = False
    error: str = ""  # why it cannot run at all
    first_try: list[dict[str, Any]] = field(default_factory=list)  # its findings, if the case is being run again

    def add_lint_report(self, report: StageReport) -> None:
        self.linted = {part: [item.to_dict() for item in getattr(report, part)] for part in _LINTED}

    def lint_report(self) -> StageReport:
        findings, gaps, not_covered = (self.linted.get(part, ()) for part in _LINTED)
        return StageReport(
            findings=[Finding.from_dict(finding) for finding in findings],
            gaps=[Gap(**gap) for gap in gaps],
            not_covered=[Gap(**gap) for gap in not_covered],
        )


def pack(result: dict[str, Any]) -> str:
    """Ansible copies and tags every value of a result, which for hundreds of cases takes gigabytes."""
    return base64.b64encode(zlib.compress(json.dumps(result).encode())).decode()


def unpack(packed: str) -> dict[str, Any]:
    result: dict[str, Any] = json.loads(zlib.decompress(base64.b64decode(packed)))
    return result
