# SPDX-License-Identifier: GPL-3.0-or-later
"""Which suites a path stands for, and which files go with them to another host."""

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.loading import load_scenarios
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.sources import DiskFiles
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.suites.workspace import Workspace
from support.scenarios import chainsaw_config, chainsaw_test, config_map, kuttl, manifest, write_files

CHECK = {"assert": {"file": "../../common/map.yaml"}}
KUTTL_STEP = "apiVersion: kuttl.dev/v1beta1\nkind: TestStep\n"
PROJECT = {
    ".git/HEAD": "",
    ".chainsaw.yaml": chainsaw_config(),
    "kuttl-test.yaml": kuttl("TestSuite", testDirs=["test/kuttl"], crdDir="crds", commands=[{"command": "hack/up.sh"}]),
    "crds/crd.yaml": "",
    "hack/up.sh": '. "$(dirname "$0")/lib.sh"; kubectl apply -f deploy/*.yaml',
    "hack/lib.sh": "",
    "hack/other.sh": "",
    "deploy/app.yaml": "",
    "private/key": "",
    "test/common/map.yaml": config_map("a"),
    "test/chainsaw/one/chainsaw-test.yaml": chainsaw_test("one", CHECK),
    "test/chainsaw/two/chainsaw-test.yaml": chainsaw_test("two", CHECK),
    "test/kuttl/a/00-assert.yaml": config_map("a"),
    "test/kuttl/b/00-assert.yaml": config_map("{{ .Namespace }}"),
    "test/own/heals.yaml": {"steps": [{"expect": {"file": "checks/01-assert.yaml"}}]},
    "test/own/checks/01-assert.yaml": config_map("a"),
}


def found(path):
    return {each.name: each.suite and [test.name for test in each.suite.tests] for each in load_scenarios([str(path)])}


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("kuttl-test.yaml", [["a", "b"]]),
        ("test/kuttl", [["a", "b"]]),
        ("test/kuttl/b", [["b"]]),
        (".chainsaw.yaml", [["one", "two"]]),
        ("test/chainsaw", [["one", "two"]]),
        ("test/chainsaw/two", [["two"]]),
        ("test/chainsaw/two/chainsaw-test.yaml", [["two"]]),
        ("test/own", [None]),
        ("test", [None, ["one", "two"], ["a", "b"]]),
    ],
)
def test_a_path_stands_for_the_tests_below_it(tmp_path, entry, expected):
    assert list(found(write_files(tmp_path, PROJECT) / entry).values()) == expected


@pytest.mark.parametrize(
    "files",
    [
        {"t/chainsaw-test.yaml": chainsaw_test("t", CHECK, cluster="other")},
        {"t/chainsaw-test.yaml": chainsaw_test("t", {"script": {"content": "true", "clusters": {"a": {}}}})},
        {"t/00-step.yaml": kuttl("TestStep", kubeconfig="other.conf")},
        {"t/00-step/step.yaml": kuttl("TestStep", kubeconfig="other.conf")},
        {"t/00-assert.yaml": config_map("a"), "t/01-step/02-step.yaml": kuttl("TestStep", kubeconfig="other.conf")},
        {"t/00-step.yaml": f"{KUTTL_STEP}kubeconfig:\n  other.conf\n"},
        {"t/00-step.gotmpl.yaml": f"{KUTTL_STEP}kubeconfig: {{{{ .Vars.file }}}}\n"},
        {
            ".chainsaw.yaml": chainsaw_config(clusters={"other": {"kubeconfig": "other.conf"}}),
            "t/chainsaw-test.yaml": chainsaw_test("t", CHECK, cluster="($values.cluster)"),
        },
        {
            "t/chainsaw-test.yaml": chainsaw_test("t", steps=[{"use": {"template": "../step.yaml"}}]),
            "step.yaml": {"kind": "StepTemplate", "spec": {"try": [{"script": {"cluster": "other"}}]}},
        },
    ],
)
def test_a_test_that_names_another_cluster_is_left_out(tmp_path, files):
    (scenario,) = load_scenarios([str(write_files(tmp_path, files))])
    assert not scenario.suite.tests and list(scenario.suite.excluded) == [tmp_path / "t"]


@pytest.mark.parametrize(
    "files",
    [
        {"t/00-step.yaml": [kuttl("TestStep"), manifest("Secret", "a", stringData={"kubeconfig": "text"})]},
        {"t/00-step.yaml": kuttl("TestStep", kubeconfig="")},
        {"t/00-step/assert.yaml": config_map("a")},
        {"t/chainsaw-test.yaml": chainsaw_test("t", CHECK, cluster="($values.cluster)")},
    ],
)
def test_a_test_that_names_no_other_cluster_runs(tmp_path, files):
    (scenario,) = load_scenarios([str(write_files(tmp_path, files))])
    assert (scenario.suite.tests, scenario.suite.excluded) == ([tmp_path / "t"], {})


def test_a_scenario_in_the_folder_of_a_test_runs_too(tmp_path):
    files = {"chainsaw-test.yaml": chainsaw_test("t", CHECK), "heals.yaml": {"steps": [{"ready": "pods"}]}}
    assert found(write_files(tmp_path / "t", {**files, "map.yaml": "{{ ["})) == {"heals": None, "Chainsaw t": ["t"]}


@pytest.mark.parametrize("config", [{}, {"kuttl-test.yaml": kuttl("TestSuite")}])
def test_numbered_test_folders_are_not_taken_for_steps(tmp_path, config):
    files = {f"e2e/{name}/00-assert.yaml": config_map("a") for name in ("1-001_a", "1-002_b")}
    files["docs/01-guide.md"] = ""
    assert list(found(write_files(tmp_path, {**files, **config})).values()) == [["1-001_a", "1-002_b"]]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [("top/chainsaw-test.yaml", ["top"]), ("top", ["top", "top/far/near", "top/inner"])],
)
def test_chainsaw_finds_only_the_nested_tests_that_were_checked(tmp_path, entry, expected):
    tests = {name: chainsaw_test("t", CHECK) for name in ("top", "top/inner", "top/far/near")}
    tests.update({name: chainsaw_test("t", CHECK, cluster="other") for name in ("top/far", "top/.old", "top/vendor/a")})
    project = write_files(tmp_path / "project", {f"{name}/chainsaw-test.yaml": test for name, test in tests.items()})
    (scenario,) = load_scenarios([str(project / entry)])
    workspace = Workspace(scenario.suite, tmp_path)

    workspace.fill()

    (name,) = (word.partition("=")[2] for word in workspace.arguments({}, False) if word.startswith("--test-file="))
    copy = workspace.copy_of(project)
    assert sorted(str(file.parent.relative_to(copy)) for file in copy.rglob(name)) == expected
    assert (copy / "top/far/chainsaw-test.yaml").exists() and not list(project.rglob(name))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"kuttl-test.yaml": kuttl("TestSuite", testDirs=["e2ee"])}, "e2ee among its testDirs, which is no folder"),
        ({"kuttl-test.yaml": kuttl("TestSuite", testDirs=["e2e"]), "e2e/README": ""}, "has no test"),
        ({"t/chainsaw-test.yaml": "kind: [Test"}, "chainsaw-test.yaml"),
    ],
)
def test_a_broken_suite_is_refused(tmp_path, files, message):
    with pytest.raises(SeatrialError, match=message):
        found(write_files(tmp_path, files))


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("test/chainsaw/one", ".chainsaw.yaml test/chainsaw/one test/common/map.yaml"),
        ("test/kuttl/a", "crds deploy/app.yaml hack/lib.sh hack/up.sh kuttl-test.yaml test/kuttl/a"),
        ({"steps": [{"run": "sh hack/up.sh"}]}, "deploy/app.yaml hack/lib.sh hack/up.sh"),
        ({"steps": [{"run": "cat ../outside /etc/hosts"}]}, ""),
    ],
)
def test_only_the_files_that_are_named_go_to_another_host(tmp_path, monkeypatch, entry, expected):
    project, carried = write_files(tmp_path / "project", {**PROJECT, "../outside": ""}), []
    monkeypatch.chdir(project)
    load_scenarios([entry], {}, DiskFiles(carry=lambda paths, folders: carried.extend(paths) or "/there"))
    assert sorted(str(path.relative_to(project)) for path in carried) == expected.split()
