"""The options that a task of kubernetes.core.helm may have."""

import json

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._trial.stages import install
from support.charts import MESSAGE, crd, deployment, found, hook, statuses, thing, write_chart

EVERY_VALUE = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: all}\ndata: {{ toJson .Values }}\n"


@pytest.fixture
def data(kubectl, place):
    return lambda name: json.loads(kubectl("get", "cm", name, "-n", place, "-o", "json"))["data"]


def test_a_task_needs_only_the_new_name_and_keeps_helms_release(run_playbook, options, chart, helm, kubectl, place):
    write_chart(chart, MESSAGE)
    helm("install", "demo", chart, "--create-namespace")
    kubectl("patch", "cm/message", "-n", place, "-p", '{"data": {"text": "edited"}}')
    task = {
        **{name: str(value) for name, value in options.items()},
        **dict.fromkeys(("replace", "update_repo_cache", "skip_tls_certs_check", "dep_up", "wait", "atomic"), True),
        "name": "demo",
        "wait_timeout": "2m",
    }
    checks = ["not same.changed", "same.status.revision == '1'", "'name-in-use' not in same.text", "new.changed"]
    tasks = [
        {"seatrial.k8s.helm": task, "register": "same"},
        {"seatrial.k8s.helm": {**task, "values": {"message": "new"}}, "register": "new"},
        {"ansible.builtin.assert": {"that": checks}},
    ]
    variables = {f"chart_install_{name}": str(value) for name, value in options.items()}
    back = {
        "ansible.builtin.include_role": {"name": "seatrial.k8s.chart_install"},
        "vars": {**variables, "chart_install_state": "rollback"},
    }
    done = run_playbook([{"hosts": "localhost", "gather_facts": False, "tasks": [*tasks, back]}], "--diff")
    assert done.returncode == 0 and '-data.text: "edited"  # changed by kubectl-patch' in done.stdout, done.stdout
    assert json.loads(helm("history", "demo", "-o", "json"))[-1]["description"] == "Rollback to 1"


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({"values": {"b": "2"}}, {"default": "new", "b": "2"}),
        ({"values": {"b": "2"}, "reuse_values": True}, {"default": "old", "a": "vault-Word-1", "b": "2"}),
        ({"values": {"b": "2"}, "reset_then_reuse_values": True}, {"default": "new", "a": "vault-Word-1", "b": "2"}),
        ({"reuse_values": True, "reset_values": True}, {"default": "new"}),
        ({"reset_values": False}, {"default": "new", "a": "vault-Word-1"}),
    ],
)
def test_the_ways_to_reuse_values(verify, chart, data, more, expected):
    write_chart(chart, EVERY_VALUE, values={"default": "old"})
    verify("install", values={"a": "vault-Word-1"}, redact=["vault-Word-1"])
    write_chart(chart, EVERY_VALUE, values={"default": "new"})
    assert "vault-Word-1" not in str(verify("install", diff_mode=True, **more))
    assert data("all") == expected
    assert not verify("install", **more)["changed"]


def test_a_post_renderer_is_judged_and_installed(verify, chart, each_helm, tmp_path, data):
    write_chart(chart, MESSAGE)
    program = tmp_path / "post render"
    for word, changed in (("one", True), ("one", False), ("two", True)):
        program.write_text(f"#!/bin/sh\nsed s/hello/{word}/\n")
        program.chmod(0o755)
        result = verify("install", post_renderer=program, binary_path=each_helm)
        assert (result["changed"], data("message")) == (changed, {"text": word}), result["text"]
    assert verify("install", binary_path=each_helm)["changed"] and data("message") == {"text": "hello"}


def test_take_ownership_and_force(verify, chart, each_helm, kubectl, place, data, helm, options):
    options.update(binary_path=each_helm)
    write_chart(chart, MESSAGE)
    kubectl("create", "namespace", place)
    kubectl("create", "configmap", "message", "-n", place, "--from-literal=text=theirs")
    assert ("helm-object-not-owned", "message") in found(verify("install uninstall", take_ownership=True))
    result = verify("preflight install", take_ownership=True)
    assert (result["verdict"], data("message")) == ("passed", {"text": "hello"}), result["text"]
    for _ in range(2):
        result = verify("install", force=True, history_max=2)
        assert (result["verdict"], result["changed"]) == ("passed", True), result["text"]
    assert [entry["revision"] for entry in json.loads(helm("history", "demo", "-o", "json"))] == [2, 3]


def test_hooks_crds_and_the_schema_can_be_skipped_and_the_history_kept(verify, chart, kubectl, place, names):
    files = {"crds/a.yaml": crd(f"{place}.example.com"), "values.schema.json": '{"required": ["absent"]}'}
    write_chart(chart, MESSAGE, hook("pre-install,pre-delete", "never", "false"), files=files)
    skips = dict.fromkeys(("disable_hook", "skip_crds", "skip_schema_validation"), True)
    result = verify("lint render", state="present", **skips)
    assert result["verdict"] == "passed" and result["status"]["chart"] == "demo-1.0.0", result["text"]
    assert place not in kubectl("get", "crds") and not names("pods")
    for changed in (True, False):
        result = verify("lint", state="absent", purge=False, disable_hook=True)
        assert (result["verdict"], result["changed"], result["status"]["status"]) == ("passed", changed, "uninstalled")
    assert verify("install", replace=True, **skips)["release"]["revision"] == 2


def test_the_namespace_and_the_wait_can_be_declined(verify, chart, namespace_stands):
    write_chart(chart, deployment(nodeSelector={"no": "node"}))
    assert "does not exist" in verify("install", create_namespace=False)["msg"] and not namespace_stands()
    result = verify("lint", state="present", wait=False, fail_fast=False)
    assert statuses(result) == {"lint": "passed", "install": "passed"} and "wait is false" in str(result["not_covered"])


def test_dependency_update_does_not_use_a_stale_copy(verify, chart, tmp_path, helm):
    helm("package", write_chart(tmp_path / "part", thing("ConfigMap", "stale"), name="part"), "-d", chart / "charts")
    write_chart(tmp_path / "part", thing("ConfigMap", "fresh"), name="part", version="1.1.0")
    write_chart(chart, dependencies=[{"name": "part", "version": "^1", "repository": "file://../part"}])
    rendered = [verify("render", dependency_update=update)["inventory"]["objects"] for update in (False, True)]
    assert [[item["name"] for item in objects] for objects in rendered] == [["stale"], ["fresh"]]


def test_options_that_cannot_work_are_refused(verify, chart):
    write_chart(chart, MESSAGE)
    assert "is not a program" in verify("render", post_renderer="/absent/program")["msg"]
    with pytest.raises(SeatrialError, match="for a release that stays"):
        verify("install uninstall", purge=False)


REFUSED = thing("Secret", "refused", data=7)


def test_atomic_uninstalls_a_failed_first_install(verify, chart, each_helm, names):
    write_chart(chart, MESSAGE, REFUSED)
    assert verify("install", rollback_on_failure=True, binary_path=each_helm)["release"]["status"] == "failed"
    for _ in ("replaces the failed one", "finds none"):
        result = verify("install", atomic=True, binary_path=each_helm)
        assert (result["verdict"], result["release"]["status"]) == ("failed", "absent") and found(result, "error")
        assert not names("configmaps,secrets")


def test_atomic_removes_nothing_that_was_there_before(verify, chart, kubectl, place, names, helm):
    write_chart(chart, MESSAGE, REFUSED)
    kubectl("create", "namespace", place)
    kubectl("create", "configmap", "message", "-n", place)
    assert "adopted objects" in verify("install", atomic=True, take_ownership=True)["stages"][0]["summary"]
    assert names("configmaps") == {"message"}
    write_chart(chart, thing("ConfigMap", "other"), {**REFUSED, "metadata": hook("test", "refused")["metadata"]})
    helm("install", "other", chart)
    result = verify("install test", release_name="other", atomic=True)
    assert (result["verdict"], result["release"]["status"]) == ("failed", "deployed")


def test_atomic_spares_a_release_that_someone_installs_meanwhile(verify, chart, kubectl, place, helm, monkeypatch):
    write_chart(chart, MESSAGE, {**REFUSED, "metadata": hook("test", "refused")["metadata"]})
    kubectl("create", "namespace", place)
    install_prerequisites = install.install_prerequisites

    def slow_enough_for_another_install(*arguments):
        helm("install", "other", chart)
        return install_prerequisites(*arguments)

    monkeypatch.setattr(install, "install_prerequisites", slow_enough_for_another_install)
    result = verify("install test", release_name="other", atomic=True)
    assert (result["verdict"], result["release"]["status"]) == ("failed", "deployed")
