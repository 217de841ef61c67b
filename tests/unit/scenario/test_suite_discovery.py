# SPDX-License-Identifier: GPL-3.0-or-later
"""Which suites a path stands for, and which files go with them to another host."""

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.loading import load_scenarios
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.sources import DiskFiles
from support.scenarios import chainsaw_config, chainsaw_test, config_map, kuttl, write_files

CHECK = {"assert": {"file": "../../common/map.yaml"}}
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
    ],
)
def test_a_test_that_names_another_cluster_is_left_out(tmp_path, files):
    (scenario,) = load_scenarios([str(write_files(tmp_path, files))])
    assert not scenario.suite.tests and list(scenario.suite.excluded) == [tmp_path / "t"]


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
