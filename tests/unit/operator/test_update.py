"""Running the scaffold again over a project that someone has worked on."""

import json

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.scaffold import compatibility
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.scaffold.declaration import read_project
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.scaffold.scenarios import omissions
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.loading import load_scenarios
from support.ansible_runs import ROOT
from support.operators import awkward, edit, files_in, memcached, scaffold

TYPES = "api/v1alpha1/memcached_types.go"
CONTROLLER = "internal/controller/memcached_controller.go"
CHORE = {"group": "batch", "version": "v1", "kind": "Chore"}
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


@pytest.mark.parametrize(("text", "reason"), [("{", "damaged"), ("[]", "damaged"), ('{"format": 2}', "upgrade")])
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


def with_new_stored_version(language, keep_old=True):
    declaration = memcached(language)
    (old,) = declaration["apis"]
    served = {key: old[key] for key in ("group", "version", "kind")}
    served["spec"] = {"size": old["spec"]["size"]}
    return {**declaration, "apis": [*([served] if keep_old else []), {**old, "version": "v1", "storage": True}]}


@pytest.mark.parametrize("keep_old", [True, False], ids=["old version served", "old version removed"])
@pytest.mark.parametrize(
    ("language", "reconciler", "webhook", "name"),
    [
        ("go", CONTROLLER, "internal/webhook/{}/memcached_webhook.go", "cache{}.MemcachedSpec"),
        (
            "python",
            "memcached_operator/controllers/memcached_{}.py",
            "memcached_operator/webhooks/memcached_{}.py",
            "api.memcached_{}",
        ),
    ],
    ids=["go", "python"],
)
def test_edits_move_to_a_new_stored_version(tmp_path, language, reconciler, webhook, name, keep_old):
    dest, fresh = tmp_path / "edited", tmp_path / "fresh"
    scaffold(dest, memcached(language))
    scaffold(fresh, with_new_stored_version(language, keep_old))
    for project, version in ((dest, "v1alpha1"), (fresh, "v1")):
        edit(project / reconciler.format(version), "YOUR LOGIC GOES HERE", f"my logic uses {name.format(version)}")
        edit(project / webhook.format(version), "of your own", "of mine")
        edit(project / f"scenarios/cache_{version}_memcached_lifecycle.yaml", "reason: Available", "reason: Mine")

    plan = scaffold(dest, with_new_stored_version(language, keep_old))

    assert not plan.conflicts and files_in(dest) == files_in(fresh)


def test_a_project_of_format_1_keeps_its_edits_and_gets_unit_tests_without_a_cluster(tmp_path):
    written = (ROOT / "tests/fixtures/format-1/scaffold-state/state.json").read_text()
    for path, text in {**json.loads(written)["files"], ".seatrial/state.json": written}.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    edit(tmp_path / "tests/testkit.py", "An in-memory cluster.", "My cluster.")

    plan = scaffold(tmp_path, {"language": "python", "name": "chores", "domain": "example.com", "apis": [CHORE]})

    assert not plan.conflicts and plan.merged == ["tests/testkit.py"]
    assert "os.devnull" in (tmp_path / "tests/__init__.py").read_text()
    assert "MockTransport" in (tmp_path / "tests/testkit.py").read_text()


@pytest.mark.parametrize(
    ("on_field", "on_spec", "counts"),
    [
        ("self % 2 == 1", None, [3, 1]),
        ("self >= oldSelf", None, [2]),
        ("!(self in [2, 3]) && self != 4", None, [0, 1]),
        (None, "!has(self.size) || self.size * 32 > self.memoryMB || self.size == 1", [3, 1]),
        (None, "string(self.memoryMB).size() > 1", [2, 1]),
        ("string(self).matches('^[13]$')", None, []),
        ("self == 1", None, []),
    ],
)
def test_a_scenario_scales_within_the_rules_or_says_that_it_does_not(tmp_path, on_field, on_spec, counts):
    declaration = memcached()
    api = declaration["apis"][0]
    (api["spec"]["size"] if on_field else api)["rules"] = [{"rule": on_field or on_spec, "message": "mind the size"}]
    api["sample"] = {"memoryMB": 64}
    scaffold(tmp_path, declaration)
    (scenario,) = load_scenarios([str(tmp_path / "scenarios/cache_v1alpha1_memcached_lifecycle.yaml")])

    assert [step.preview["replicas"] for step in scenario.steps if step.action == "scale"] == counts
    assert [reason[:24] for reason in scenario.not_covered] == ([] if counts else ["No step scales spec.size"])
    assert len(list(omissions(read_project(declaration)))) == len(scenario.not_covered)
