"""Whose a release is, what an install does with it, and the record of a throwaway release."""

import json
from pathlib import Path

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._base.findings import ObjectRef
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.history import Revision
from ansible_collections.seatrial.k8s.plugins.module_utils._release.install import Action, choose_action
from ansible_collections.seatrial.k8s.plugins.module_utils._release.labels import (
    ADOPTED,
    REVISION,
    ROLLBACK,
    USE,
    use_of,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._release.record import ReleaseRecord

FORMAT_1 = Path(__file__).parents[2] / "fixtures/format-1/release/config-map.json"


def revision(number, status="deployed", use="lasting", labelled_as=None, more=None):
    ours = {USE: use, REVISION: str(labelled_as or number), **(more or {})} if use else {}
    return Revision({"metadata": {"labels": {"version": str(number), "status": status, **ours}}})


@pytest.mark.parametrize(
    ("history", "use"),
    [
        ([], None),
        ([revision(1, use=None)], None),
        ([revision(1, use="kept")], "kept"),
        ([revision(1, use="kept"), revision(2, use="kept", labelled_as=1)], "lasting"),
        ([revision(2, use="trial", more={ROLLBACK: "3"}), revision(3, use="trial", labelled_as=1)], "trial"),
        ([revision(2, more={ROLLBACK: "3"}), revision(3, use="kept", labelled_as=1)], "lasting"),
    ],
    ids=["absent", "by hand", "kept", "upgraded by hand", "our rollback", "our rollback to when it was kept"],
)
def test_a_release_that_someone_else_changed_last_is_lasting(history, use):
    assert use_of(history) == use


@pytest.mark.parametrize(
    ("history", "use", "up_to_date", "action"),
    [
        ([], "lasting", False, Action.DEPLOY),
        ([revision(1)], "lasting", True, Action.NOTHING),
        ([revision(1, use="kept")], "lasting", True, Action.TAKE_OVER),
        ([revision(1, "failed")], "lasting", False, Action.RETRY),
        ([revision(1, "failed", use=None)], "lasting", False, Action.DEPLOY),
        ([revision(1, "failed", more={ADOPTED: "true"})], "lasting", False, Action.DEPLOY),
        ([revision(1, "superseded"), revision(2, "failed")], "lasting", False, Action.DEPLOY),
        ([revision(1, "uninstalling")], "lasting", False, Action.REINSTALL),
        ([revision(1, use="trial")], "trial", False, Action.REINSTALL),
        ([revision(1, use="kept")], "trial", False, Action.REFUSE_KEPT),
        ([revision(1, use="kept")], "kept", False, Action.REINSTALL),
    ],
)
def test_what_an_install_does(history, use, up_to_date, action):
    assert choose_action(history, use, up_to_date=up_to_date, kept=use_of(history) == "kept") is action


def test_a_record_of_format_1_opens_whole():
    record = ReleaseRecord.from_config_map(json.loads(FORMAT_1.read_text()))
    assert (record.kept, record.restarts, len(record.existed_before)) == (True, {}, 1)
    assert {ref.name for ref in record.chart.objects} == {"message", "db", "theirs"}
    assert [ref.name for ref in (*record.chart.pvcs, *record.manifests.objects)] == ["data-db", "settings"]
    assert record.prerequisites == [ObjectRef("HelmRelease", "base", "shop-format-1")]


@pytest.mark.parametrize(("text", "message"), [('{"format": 1}', "is damaged"), ('{"format": 2}', "upgrade seatrial")])
def test_a_record_that_cannot_be_read_is_an_error(text, message):
    with pytest.raises(SeatrialError, match=message):
        ReleaseRecord.from_config_map({**json.loads(FORMAT_1.read_text()), "data": {"ledger.json": text}})
