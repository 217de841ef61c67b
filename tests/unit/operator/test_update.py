"""Running the scaffold again over a project that someone has worked on."""

import json

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.scaffold import compatibility
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.scaffold.declaration import read_project
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.loading import load_scenarios
from support.operators import awkward, edit, files_in, memcached, scaffold

TYPES = "api/v1alpha1/memcached_types.go"
CONTROLLER = "internal/controller/memcached_controller.go"
CRD = "config/crd/bases/cache.example.com_memcacheds.yaml"


@pytest.fixture
def dest(tmp_path):
    scaffold(tmp_path / "my operator", memcached())
    return tmp_path / "my operator"


def changed(**spec):
    declaration = memcached()
    declaration["apis"][0]["spec"].update(spec)
    return declaration


def with_maximum(maximum):
    return changed(size={**memcached()["apis"][0]["spec"]["size"], "maximum": maximum})


@pytest.mark.parametrize("language", ["go", "python"])
def test_the_same_input_changes_nothing_and_the_scenarios_are_valid(tmp_path, language):
    scaffold(tmp_path, awkward(language))
    assert scaffold(tmp_path, awkward(language)).changes == []
    assert len(load_scenarios([str(tmp_path / "scenarios")], {})) == 4


def test_edits_survive_a_new_field(dest):
    edit(dest / TYPES, "later merges.\n", 'later merges.\n\tMine string `json:"mine,omitempty"`\n')
    (dest / TYPES).chmod(0o640)
    plan = scaffold(dest, changed(tier={"type": "string"}))
    assert plan.merged == [TYPES]
    assert "Mine string" in (dest / TYPES).read_text() and "Tier *string" in (dest / TYPES).read_text()
    assert (dest / TYPES).stat().st_mode & 0o777 == 0o640


def test_a_checkout_with_crlf_is_no_edit(dest):
    for path, content in files_in(dest).items():
        (dest / path).write_bytes(content.replace(b"\n", b"\r\n"))
    assert scaffold(dest, memcached()).changes == []
    assert not scaffold(dest, with_maximum(20)).conflicts
    assert b"Maximum=20\r\n" in (dest / TYPES).read_bytes()


def test_a_conflict_names_the_file_and_changes_nothing(dest):
    edit(dest / TYPES, "Maximum=9", "Maximum=15")
    before = files_in(dest)
    assert list(scaffold(dest, with_maximum(20)).conflicts) == [TYPES]
    assert files_in(dest) == before


def test_a_crd_gives_way_only_if_it_can_have_come_from_edited_code(dest):
    edit(dest / CRD, "maximum: 9", "maximum: 15")
    assert list(scaffold(dest, with_maximum(20)).conflicts) == [CRD]
    edit(dest / TYPES, "later merges.\n", "later merges.\n\tMine string\n")
    plan = scaffold(dest, with_maximum(20))
    assert not plan.conflicts and CRD in plan.warnings[0]


def test_a_file_that_we_did_not_write_is_never_overwritten(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert scaffold(tmp_path, memcached()).foreign == ["README.md"]
    assert files_in(tmp_path) == {"README.md": b"mine"}


def test_a_link_out_of_dest_is_refused(tmp_path):
    (tmp_path / "dest").mkdir()
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "dest/internal").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(SeatrialError, match="leads outside"):
        scaffold(tmp_path / "dest", memcached())
    assert files_in(tmp_path) == {}


def test_a_state_cannot_name_a_file_outside_dest(dest):
    (dest.parent / "precious").write_text("text")
    state = json.loads((dest / ".seatrial/state.json").read_text())
    state["files"]["../precious"] = "text"
    (dest / ".seatrial/state.json").write_text(json.dumps(state))
    with pytest.raises(SeatrialError, match="leads outside"):
        scaffold(dest, memcached())
    assert (dest.parent / "precious").exists()


@pytest.mark.parametrize(("text", "reason"), [("{", "damaged"), ("[]", "damaged"), ('{"format": 2}', "newer")])
def test_an_unusable_state_is_refused(dest, text, reason):
    (dest / ".seatrial/state.json").write_text(text)
    with pytest.raises(SeatrialError, match=reason):
        scaffold(dest, memcached())


def test_a_run_that_was_cut_short_is_completed(dest):
    whole = files_in(dest)
    for path in (".seatrial/state.json", "go.sum"):
        (dest / path).unlink()
    scaffold(dest, memcached())
    assert files_in(dest) == whole


def test_a_deleted_file_stays_deleted_unless_asked_for(dest):
    (dest / "README.md").unlink()
    assert scaffold(dest, memcached()).changes == []
    assert [change.path for change in scaffold(dest, memcached(), restore=True).changes] == ["README.md"]


def test_files_that_are_no_longer_generated_go_unless_they_were_edited(dest):
    declaration = memcached()
    del declaration["apis"][0]["webhooks"], declaration["apis"][0]["spec"]["memoryMB"]["webhook_only"]
    webhook = "internal/webhook/v1alpha1/memcached_webhook.go"
    edit(dest / webhook, "of your own", "of mine")
    assert list(scaffold(dest, declaration).conflicts) == [webhook]
    edit(dest / webhook, "of mine", "of your own")
    scaffold(dest, declaration)
    assert not (dest / "internal/webhook").exists()


def test_edits_follow_a_file_into_the_layout_for_several_groups(dest):
    edit(dest / CONTROLLER, "YOUR LOGIC GOES HERE", "my logic")
    declaration = memcached()
    declaration["apis"].insert(0, {"group": "batch", "version": "v1", "kind": "Chore"})
    assert not scaffold(dest, declaration).conflicts
    assert "my logic" in (dest / "internal/controller/cache/memcached_controller.go").read_text()
    assert not (dest / CONTROLLER).exists()


def test_removed_and_retyped_fields_are_named_once_each():
    nested = {"type": "object", "properties": {"inner": {"type": "string"}}}
    before = changed(gone=nested, retyped={"type": "array", "items": {"type": "string"}})
    after = changed(added=nested, retyped={"type": "array", "items": {"type": "integer"}})
    served = [compatibility.served_fields(read_project(declaration)) for declaration in (before, after)]
    gone, retyped = compatibility.breaking_changes(*served)
    assert gone.startswith("spec.gone was removed")
    assert retyped.startswith("spec.retyped[*] changed type from string to integer")
