# SPDX-License-Identifier: GPL-3.0-or-later
"""A chart's version beside the one on the target branch."""

from __future__ import annotations

import re
from pathlib import Path

from ansible.utils.version import SemanticVersion

from ...module_utils._base.findings import Finding, Fix, ObjectRef, Source
from ...module_utils._clients.helm.chart_files import chart_metadata

_AS_HELM_READS = re.compile(r"v?(\d+)(?:\.(\d+))?(?:\.(\d+))?([-+].+)?")


def parse_version(text: object) -> SemanticVersion | None:
    """None where it is no version, which lint reports."""
    found = _AS_HELM_READS.fullmatch(str(text))
    if not found:
        return None
    try:
        return SemanticVersion(".".join(str(int(part or 0)) for part in found.groups()[:3]) + (found[4] or ""))
    except ValueError:
        return None


def announces_break(earlier: object, later: object) -> bool:
    """By SemVer, as chart-testing reads it: a new major version, or a new minor one before 1.0."""
    old, new = parse_version(earlier), parse_version(later)
    if not (old and new):
        return False
    return bool(new.major != old.major or (old.major == 0 and new.minor != old.minor))


def missing_increment(chart: Path, earlier: object, target: str) -> Finding | None:
    metadata = chart_metadata(chart)
    old, new = parse_version(earlier), parse_version(metadata.get("version"))
    if not (old and new) or new > old:
        return None
    lines = (chart / "Chart.yaml").read_bytes().splitlines()
    line = next((number for number, text in enumerate(lines, 1) if text.startswith(b"version:")), None)
    name = str(metadata.get("name") or chart.name)
    summary = f"Chart {name} has changed, and its version {metadata['version']} is not above {earlier} on {target}."
    fix = Fix(f"Raise version in Chart.yaml above {earlier}.")
    return Finding(
        "chart-version-not-raised", "error", ObjectRef("Chart", name), summary, fix, source=Source("Chart.yaml", line)
    )
