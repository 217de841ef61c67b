"""What operator_build does after its build. A small chart stands in for the build, which takes minutes."""

import json

import pytest

from support.charts import crd, thing, write_chart


def test_an_operator_is_incomplete_until_a_custom_resource_is_tried(run_playbook, kubeconfig, namespace, tmp_path):
    group = f"{namespace}.example.com"
    built = {
        "verdict": "passed",
        "name": "demo",
        "namespace": namespace,
        "scaffolded": False,
        "chart_path": write_chart(tmp_path / "chart", crd(group)),
        "chart_values": {},
        "scenario_paths": [],
    }

    def prove(obj):
        step = {"seatrial.k8s.trial_step": {"role": "operator_build", "step": "begin"}, "register": "_trial_begun"}
        rest = {"ansible.builtin.include_role": {"name": "seatrial.k8s.trial", "tasks_from": "run"}}
        scenarios = [{"name": "Applies", "namespace": namespace, "steps": [{"apply": obj}]}]
        told = {"debug": {"msg": "{{ _trial_report.operator.verdict }}: {{ _trial_report.failure or 'passes' }}"}}
        return {"block": [step, rest, told], "vars": {"operator_build_scenarios": scenarios}}

    variables = {
        "_trial_role": "operator_build",
        "_operator_build_image": built,
        "operator_build_dest": "project",
        "operator_build_push": True,
        "cluster_setup_provider": "existing",
        "cluster_setup_kubeconfig": kubeconfig,
        "chart_install_stages": "install",
        "scenario_verify_allow_incomplete": True,
    }
    tasks = [prove(thing("ConfigMap", "note")), prove(thing("Widget", "one", f"{group}/v1"))]
    done = run_playbook([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}], variables=variables)

    assert "incomplete: Nothing failed, but this was not checked: the operator's reconciler" in done.stdout, done.stdout
    assert "passed: passes" in done.stdout, done.stdout
    assert done.stdout.count("uninstall passed") == 2


@pytest.mark.parametrize(("built", "verdict", "returncode"), [("passed", "incomplete", 0), ("failed", "failed", 2)])
def test_a_build_alone_never_passes_and_fails_the_play_only_if_it_failed(
    run_playbook, tmp_path, built, verdict, returncode
):
    tasks = [
        {"seatrial.k8s.trial_step": {"role": "operator_build", "step": "begin"}, "register": "_trial_begun"},
        {"ansible.builtin.include_role": {"name": "seatrial.k8s.trial", "tasks_from": "run"}},
        {"seatrial.k8s.trial_step": {"role": "operator_build", "step": "conclude"}},
    ]
    variables = {
        "_trial_role": "operator_build",
        "_operator_build_image": {"verdict": built, "stages": [{"name": "compile", "status": built}]},
        "operator_build_dest": "project",
        "operator_build_deploy": "false",
        "operator_build_fail": True,
    }
    done = run_playbook([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}], variables=variables)

    report = json.loads((tmp_path / "reports/report.json").read_text())
    assert (report["verdict"], done.returncode) == (verdict, returncode), done.stdout
    assert [gap["what"] for gap in report["not_checked"]] == (
        ["the operator on a cluster"] if built == "passed" else []
    )
