# SPDX-License-Identifier: GPL-3.0-or-later
"""Suites of the real Chainsaw and kuttl. The first run builds both with Go."""

import base64
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.programs import program
from support.scenarios import (
    chainsaw_config,
    chainsaw_test,
    cluster_role,
    config_map,
    deployment,
    kuttl,
    manifest,
    widget_crd,
    write_files,
)

pytestmark = pytest.mark.slow

# A shell starts a background job with SIGINT ignored.
INTERRUPTIBLE = """
import signal, sys
from support.scenarios import run_scenarios
signal.signal(signal.SIGINT, signal.default_int_handler)
run_scenarios(*sys.argv[1:])
"""
PASSWORD = "open-sesame-4711"
NEEDS_A_MISSING_MAP = deployment(envFrom=[{"configMapRef": {"name": "absent-settings"}}])
IS_READY = manifest("Deployment", "web", "apps/v1", status={"readyReplicas": 1})
HAS_A_POD = "until kubectl get pods -n $NAMESPACE | grep CreateContainerConfigError; do sleep 1; done"
SECRET = manifest("Secret", "key", stringData={"word": PASSWORD})
PRINTS_IT = "kubectl get secret key -n $NAMESPACE -o jsonpath={.data.word} | base64 -d; echo; exit 3"


@pytest.fixture
def tool(monkeypatch):
    """Each test has a cache of its own, so the tool is put on PATH."""
    return lambda name: monkeypatch.setenv("PATH", f"{Path(program(name)).parent}:{os.environ['PATH']}")


def statuses(result):
    return {each["name"].partition(": ")[2]: each["status"] for each in result["scenarios"]}


def script(content, **keys):
    return {"script": {"content": content, "timeout": "3m", **keys}}


def assert_diagnosed_and_clean(result, kubectl):
    cause = result["findings"][0]
    assert result["verdict"] == "failed" and "absent-settings" in cause["summary"], result["text"]
    assert "status.readyReplicas" in result["text"] or "readyReplicas: 1" in result["text"]
    assert PASSWORD not in json.dumps(result)
    for namespace in filter(None, (each["namespace"] for each in result["scenarios"])):
        assert kubectl("get", "namespace", namespace, "--ignore-not-found") == ""


@pytest.mark.parametrize("version", ["v1alpha1", "v1alpha2"])
def test_each_chainsaw_test_is_a_case_and_a_failure_is_diagnosed(run, tool, kubectl, tmp_path, version):
    tool("chainsaw")
    expected = config_map("a", **{"(length(word))": 4})
    given = script('test "$A $release" = "shop shop"', env=[{"name": "A", "value": "($values.release)"}])
    tests = {
        "good": chainsaw_test("good", {"apply": {"file": "../map.yaml"}}, {"assert": {"resource": expected}}, given),
        "broken": chainsaw_test(
            "broken",
            {"apply": {"resource": NEEDS_A_MISSING_MAP}},
            script(HAS_A_POD),
            {"assert": {"resource": IS_READY, "timeout": "1s"}},
        ),
        "talks": chainsaw_test("talks", {"apply": {"resource": SECRET}}, script(PRINTS_IT)),
        "skipped": chainsaw_test("skipped", script("false"), skip=True),
        "elsewhere": chainsaw_test("elsewhere", script(f"touch {tmp_path}/ran"), cluster="other"),
    }
    config = chainsaw_config(version, timeouts=dict.fromkeys(("apply", "cleanup"), "3m"))
    files = {f"{name}/chainsaw-test.yaml": test for name, test in tests.items()}
    suite = write_files(tmp_path / "e2e", {**files, ".chainsaw.yaml": config, "map.yaml": config_map("a", word="ahoy")})

    result = run(str(suite), variables={"release": "shop"})

    assert statuses(result) == {
        "good": "passed",
        "broken": "failed",
        "talks": "failed",
        "skipped": "skipped",
        "elsewhere": "incomplete",
    }, result["text"]
    assert_diagnosed_and_clean(result, kubectl)
    assert not (tmp_path / "ran").exists()


def test_each_kuttl_test_is_a_case_and_a_failure_is_diagnosed(run, tool, kubectl, tmp_path, unique):
    tool("kuttl")
    group = f"{unique}.example.com"
    files = {
        "kuttl-test.yaml": kuttl("TestSuite", testDirs=["e2e"], crdDir="crds", startKIND=True, timeout=180),
        "kubeconfig": "the user's own",
        "crds/widget.yaml": widget_crd(group),
        "e2e/good/00-install.yaml": manifest("Widget", "w", f"{group}/v1", spec={"size": 1}),
        "e2e/good/00-assert.yaml": manifest("Widget", "w", f"{group}/v1", spec={"size": 1}),
        "e2e/broken/00-install.yaml": NEEDS_A_MISSING_MAP,
        "e2e/broken/01-wait.yaml": kuttl("TestStep", commands=[{"script": HAS_A_POD}]),
        "e2e/broken/02-assert.yaml": [kuttl("TestAssert", timeout=2), IS_READY],
        "e2e/talks/00-install.yaml": SECRET,
        "e2e/talks/01-print.yaml": kuttl("TestStep", commands=[{"script": PRINTS_IT}]),
        "e2e/unreadable/00-assert.yaml": "kind: [",
    }
    project = write_files(tmp_path / "project", files)
    before = {path: path.read_text() for path in project.rglob("*") if path.is_file()}

    result = run(str(project / "kuttl-test.yaml"))

    expected = {"good": "passed", "broken": "failed", "talks": "failed", "unreadable": "failed"}
    assert statuses(result) == expected, result["text"]
    assert_diagnosed_and_clean(result, kubectl)
    assert kubectl("get", "crd", f"widgets.{group}", "--ignore-not-found") == ""
    assert {path: path.read_text() for path in project.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("chainsaw-test.yaml", {"top": "passed"}),
        (".", {"top": "passed", "far": "incomplete", "near": "passed", "numbered-one": "passed"}),
    ],
)
def test_a_nested_test_runs_only_if_it_was_named_and_uses_our_cluster(run, tool, tmp_path, entry, expected):
    tool("chainsaw")
    elsewhere = chainsaw_test("far", script(f"touch {tmp_path}/ran"), cluster="other")
    files = {
        "chainsaw-test.yaml": chainsaw_test("top", script("test -f far/00-data.yaml")),
        "far/chainsaw-test.yaml": elsewhere,
        "far/00-data.yaml": config_map("a"),
        "far/near/chainsaw-test.yaml": chainsaw_test("near", script("true")),
        ".old/chainsaw-test.yaml": elsewhere,
        "Numbered_One/00-install.yaml": config_map("a"),
    }
    result = run(str(write_files(tmp_path / "suite", files) / entry))
    assert statuses(result) == expected, result["text"]
    assert not (tmp_path / "ran").exists()


def test_every_run_of_a_chainsaw_test_is_a_case_and_so_is_one_that_the_suite_does_not_select(run, tool, tmp_path):
    tool("chainsaw")
    discovery = {"fullName": True, "excludeTestRegex": "chainsaw/unwanted"}
    files = {
        ".chainsaw.yaml": chainsaw_config(discovery=discovery, execution={"repeatCount": 2}),
        "a/chainsaw-test.yaml": chainsaw_test("flaky", script(f"test -e {tmp_path}/ran || ! touch {tmp_path}/ran")),
        "b/chainsaw-test.yaml": chainsaw_test("twice", script("true"), scenarios=[{}, {}]),
        "unwanted/chainsaw-test.yaml": chainsaw_test("unwanted", script("false")),
    }
    result = run(str(write_files(tmp_path / "suite", files)))
    twice = {f"b[twice]{number}{run}": "passed" for number in ("", "#01") for run in ("", " (run 2)")}
    assert statuses(result) == {"a[flaky]": "failed", "a[flaky] (run 2)": "passed", **twice, "unwanted": "skipped"}


def test_a_chainsaw_test_may_override_a_yaml_merge(run, tool, tmp_path):
    tool("chainsaw")
    text = """
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: merges}
spec:
  steps:
    - try:
        - script: {<<: {content: "false", timeout: 3m}, content: "true"}
"""
    result = run(str(write_files(tmp_path / "suite", {"chainsaw-test.yaml": text})))
    assert statuses(result) == {"merges": "passed"}, result["text"]


@pytest.mark.parametrize("name", ["chainsaw", "kuttl"])
def test_the_diff_of_a_secret_shows_neither_side(run, tool, tmp_path, name):
    tool(name)
    other = "abracadabra-0815"
    encoded = [base64.b64encode(word.encode()).decode() for word in (PASSWORD, other)]
    expected = manifest("Secret", "key", data={"word": encoded[1]})
    creates = f"kubectl create secret generic key -n $NAMESPACE --from-literal=word={PASSWORD}"
    check = {"assert": {"resource": expected, "timeout": "1s"}}
    files = {
        "chainsaw": {"t/chainsaw-test.yaml": chainsaw_test("t", script(creates), check)},
        "kuttl": {
            "t/00-create.yaml": kuttl("TestStep", commands=[{"script": creates}]),
            "t/00-assert.yaml": [kuttl("TestAssert", timeout=2), expected],
        },
    }
    result = run(str(write_files(tmp_path / "suite", files[name])))
    assert result["verdict"] == "failed" and "data.word" in result["text"], result["text"]
    assert not [word for word in (PASSWORD, other, *encoded) if word[:12] in json.dumps(result)], result["text"]


def test_kuttl_runs_nested_test_folders_and_no_step_folder_that_names_a_cluster(run, tool, tmp_path):
    tool("kuttl")
    calls_kuttl = kuttl("TestStep", commands=[{"command": "kubectl kuttl version"}])
    files = {
        "kuttl-test.yaml": kuttl("TestSuite", testDirs=["e2e", "e2e/good/more", "e2e/group"], timeout=180),
        "e2e/good/00-step/step.yaml": calls_kuttl,
        "e2e/good/more/inner/00-step.yaml": calls_kuttl,
        "e2e/group/far/00-step/step.yaml": kuttl("TestStep", kubeconfig="other.conf"),
        "e2e/group/near/00-step.yaml": calls_kuttl,
    }
    result = run(str(write_files(tmp_path / "project", files)))
    expected = {"good": "passed", "inner": "passed", "near": "passed", "far": "incomplete"}
    assert statuses(result) == expected, result["text"]


@pytest.mark.parametrize(
    ("name", "files", "verdict", "said"),
    [
        ("chainsaw", {"t/chainsaw-test.yaml": chainsaw_test("t", {"asert": {}})}, "failed", "asert"),
        ("chainsaw", {"t/chainsaw-test.yaml": chainsaw_test("t", script("true"), skip=True)}, "incomplete", "no test"),
        (
            "kuttl",
            {"kuttl-test.yaml": kuttl("TestSuite", commands=[{"command": "false"}]), "t/00-a.yaml": config_map("a")},
            "failed",
            "running commands",
        ),
    ],
)
def test_a_suite_that_runs_no_test_does_not_pass(run, tool, tmp_path, name, files, verdict, said):
    tool(name)
    result = run(str(write_files(tmp_path / "suite", files)))
    assert result["verdict"] == verdict and said in result["text"], result["text"]
    assert statuses(result)["t"] in ("incomplete", "skipped")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_what_a_stopped_suite_created_is_removed(run, tool, kubeconfig, kubectl, tmp_path, unique, ending):
    tool("chainsaw")
    waits = script(f"echo $NAMESPACE > {tmp_path}/new; mv {tmp_path}/new {tmp_path}/namespace; sleep 600")
    test = chainsaw_test("t", {"apply": {"resource": cluster_role(unique), "timeout": "1m"}}, waits)
    suite = write_files(tmp_path / "suite", {"chainsaw-test.yaml": test})
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(
        [sys.executable, "-c", INTERRUPTIBLE, kubeconfig, tmp_path / "cache", suite], env=environment
    ) as first:
        while not (tmp_path / "namespace").exists():
            assert first.poll() is None
            time.sleep(0.1)
        first.send_signal(ending)
    if ending == signal.SIGKILL:
        assert len(run({"steps": [{"absent": "cm/none"}]})["repaired"]) == 2

    assert kubectl("get", "clusterrole", unique, "--ignore-not-found") == ""
    assert "Active" not in kubectl(
        "get", "namespace", (tmp_path / "namespace").read_text().strip(), "--ignore-not-found"
    )
