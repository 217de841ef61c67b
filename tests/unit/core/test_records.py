import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.records import DamagedRecord, NewerRecord, RecordFormat

FIRST = RecordFormat("note", "write it again")
THIRD = RecordFormat(
    "note",
    "write it again",
    migrations=[lambda old: {"words": old["text"].split()}, lambda old: {**old, "count": len(old["words"])}],
)


def test_a_record_is_read_back_without_its_format_number():
    text = FIRST.dumps({"text": "a b"})
    assert text == '{"format": 1, "text": "a b"}'
    assert FIRST.loads(text, "note.json", dict) == {"text": "a b"}


@pytest.mark.parametrize(
    "text",
    [
        '{"format": 1, "text": "a b"}',
        '{"format": 2, "words": ["a", "b"]}',
        THIRD.dumps({"words": ["a", "b"], "count": 2}),
    ],
)
def test_every_earlier_format_is_migrated(text):
    assert THIRD.loads(text, "note.json", dict) == {"words": ["a", "b"], "count": 2}


def test_a_newer_format_asks_for_an_upgrade():
    with pytest.raises(NewerRecord, match=r"note\.json has format 3, .* up to format 1: upgrade seatrial\.k8s"):
        FIRST.loads(THIRD.dumps({}), "note.json", dict)


@pytest.mark.parametrize(
    "text",
    ["", "[]", "{}", '{"format": 1', '{"format": "1"}', '{"format": true}', '{"format": 0}', '{"format": 1}', b"\xff{"],
)
def test_a_damaged_record_names_its_source_and_the_remedy(text):
    with pytest.raises(DamagedRecord, match=r"^note\.json is damaged or is not a note: write it again\.$"):
        FIRST.loads(text, "note.json", lambda fields: fields["text"])
