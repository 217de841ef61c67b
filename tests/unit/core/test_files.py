import tempfile

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._base.files import (
    decode_text,
    scratch_folder,
    write_together,
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_text_as_editors_save_it(encoding):
    assert decode_text("a: é\r\nb: 2\r\n".encode(encoding), "f") == "a: é\nb: 2\n"


def test_another_encoding_is_refused_with_its_line():
    with pytest.raises(SeatrialError, match="f, line 2, is not UTF-8"):
        decode_text("a: 1\nb: é\n".encode("latin-1"), "f")


def test_files_are_replaced_together_or_not_at_all(tmp_path):
    (tmp_path / "first").write_text("old")
    (tmp_path / "second").mkdir()
    with pytest.raises(SeatrialError, match="second cannot be written"):
        write_together({tmp_path / "first": "new", tmp_path / "second": "new"})
    assert (tmp_path / "first").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["first", "second"]


def test_a_killed_runs_scratch_folder_is_swept_and_a_live_one_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "seatrial-scratch-dead").mkdir()
    with scratch_folder() as live, scratch_folder() as other:
        assert set(tmp_path.iterdir()) == {live, other}
    assert not list(tmp_path.iterdir())
