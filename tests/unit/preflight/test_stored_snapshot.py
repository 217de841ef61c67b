# SPDX-License-Identifier: GPL-3.0-or-later
"""A snapshot that the first release saved opens whole."""

import gzip
import json
from pathlib import Path

from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.api import diagnose_snapshot
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.store import dump_snapshot, parse_snapshot

STORED = Path(__file__).parents[2] / "fixtures/format-1/snapshot/operator-cannot-lease.json.gz"


def test_format_1_loses_nothing_and_gives_the_same_cause():
    text = gzip.decompress(STORED.read_bytes()).decode()

    snapshot = parse_snapshot(text, STORED.name)

    stored, saved_again = json.loads(text), json.loads(dump_snapshot(snapshot))
    assert stored.pop("format") == 1
    assert saved_again["scope"].pop("custom_health") == []  # format 1 may lack these two
    assert saved_again["scope"].pop("with_old_hooks") is True
    assert {part: saved_again[part] for part in stored} == stored
    assert [finding.code for finding in diagnose_snapshot(snapshot).findings] == ["permission-denied"]
