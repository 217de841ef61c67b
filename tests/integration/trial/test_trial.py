import json
import re
import socket

import jsonschema
import pytest
import yaml

from support.ansible_runs import ROOT
from support.charts import MESSAGE, write_chart
from support.installs import succeed
from support.interrupts import kill_at_first_request


def leftovers(kubectl, namespace):
    return kubectl("-n", namespace, "get", "deployments,pods,services,secrets", "-o", "name").split()


def test_a_service_that_selects_nothing_fails_with_the_cause_last(trial, chart, kubectl, namespace, tmp_path):
    service = chart / "templates/service.yaml"
    service.write_text(service.read_text().replace('{{- include "web.selector" . | nindent 4 }}', "app: nothing"))

    done = trial(trial_chart="my charts/web")

    assert done.returncode != 0
    assert all(word in done.last_lines for word in ("FAILED", "Service web", "app=nothing")), done.stdout
    assert done.report["verdict"] == "failed"
    jsonschema.validate(done.report, json.loads((ROOT / "docs/schemas/report.schema.json").read_text()))
    assert "app=nothing" in (tmp_path / "reports/report.md").read_text()
    assert leftovers(kubectl, namespace) == []


def test_scenarios_see_the_release_and_a_failed_one_still_cleans_up(trial, chart, kubectl, namespace, tmp_path):
    (tmp_path / "values.yaml").write_bytes("\ufeffgreeting: Ahoy\r\n".encode())
    steps = [
        {"http": {"target": "svc/${release_name}", "namespace": "${release_namespace}", "contains": "Ahoy"}},
        {"expect": "deploy/absent", "timeout": 1},
    ]
    (tmp_path / "page.yaml").write_text(json.dumps({"name": "Page", "steps": steps}))

    done = trial(trial_chart=str(chart), trial_values_files="values.yaml", trial_scenarios="page.yaml")

    assert done.returncode != 0
    assert [step["status"] for step in done.report["scenarios"][0]["steps"]] == ["passed", "failed"], done.stdout
    assert done.report["overridden"] == [{"key": "greeting"}]
    assert "absent" in done.last_lines
    assert leftovers(kubectl, namespace) == []


def test_what_a_scenario_could_not_check_is_printed_once(trial, tmp_path):
    write_chart(tmp_path / "plain", MESSAGE)
    scenarios = [{"steps": [{"expect": "configmap/message"}]}]
    done = trial("--check", trial_chart="plain", trial_scenarios=scenarios, chart_install_stages="render")
    assert done.stdout.count("NOT CHECKED") == done.stdout.count("- Scenarios: check mode") == 1, done.stdout


def test_someone_elses_release_is_refused_and_stays(trial, chart, helm_path, kubeconfig, namespace):
    helm = (helm_path, "--kubeconfig", kubeconfig, "-n", namespace)
    succeed(*helm, "install", "web", chart, "--set", "replicas=0")

    done = trial(trial_chart=str(chart))

    assert done.returncode != 0
    assert "release" in done.last_lines.lower()
    history = json.loads(succeed(*helm, "history", "web", "-o", "json"))
    assert [(entry["revision"], entry["status"]) for entry in history] == [(1, "deployed")]


@pytest.mark.slow
def test_keep_leaves_the_release(trial, chart, kubectl, namespace):
    done = trial(trial_chart=str(chart), trial_keep=True)
    assert done.returncode == 0, done.stdout
    assert "deployment.apps/web" in leftovers(kubectl, namespace)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"trial_chart": "./no/chart"}, "./no/chart does not exist"),
        ({"trial_chart": "no-chart"}, "no-chart does not exist"),
        ({"trial_scenarios": "absent.yaml"}, "absent.yaml does not exist"),
        ({"chart_install_chart": "chart"}, "Name the chart in trial_chart"),
        ({"chart_install_stages": "lint,helth"}, "Did you mean 'health'"),
    ],
)
def test_bad_input_is_the_last_line_and_is_in_the_report(trial, variables, cause):
    done = trial(**variables)
    assert done.returncode != 0
    assert cause in done.stdout.splitlines()[-1]
    assert [cause in finding["summary"] for finding in done.report["findings"]] == [True]


def test_the_named_context_is_the_only_one_used(trial, chart, kubeconfig, tmp_path):
    with open(kubeconfig) as file, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        config = yaml.safe_load(file)
        config["clusters"].append(
            {"name": "dead", "cluster": {"server": f"https://127.0.0.1:{closed.getsockname()[1]}"}}
        )
        config["contexts"].append({"name": "dead", "context": {"cluster": "dead"}})
        (tmp_path / "two").write_text(json.dumps({**config, "current-context": "dead"}))
        variables = {"trial_chart": str(chart), "cluster_setup_kubeconfig": "two", "chart_install_stages": "preflight"}

        unreachable = trial(**variables, trial_allow_incomplete=True)
        named = trial(**variables, cluster_setup_context=config["current-context"])

    assert "cannot be reached" in unreachable.last_lines
    assert unreachable.returncode != 0
    assert (unreachable.report["verdict"], unreachable.report["findings"]) == ("incomplete", [])
    assert named.returncode == 0, named.stdout
    assert named.report["environment"]["context"] == config["current-context"]
    before_stages = named.stdout.partition("preflight passed")[0]
    assert "The existing cluster is up" in before_stages and config["clusters"][0]["cluster"]["server"] in before_stages


@pytest.mark.slow
def test_each_roles_options_and_results_are_its_own(run_playbook, kubeconfig, namespace, tmp_path):
    write_chart(tmp_path / "sound", MESSAGE)
    write_chart(tmp_path / "broken", "{{ fail `no` }}")
    failing = [{"name": "Fails", "steps": [{"expect": "configmap/absent", "timeout": 1}]}]

    def trial(name, **variables):
        role = {"ansible.builtin.include_role": {"name": "seatrial.k8s.trial"}, "vars": variables}
        parts = "[trial_result, cluster_setup_result, chart_install_result, scenario_verify_result]"
        told = f"{name}: {{{{ {parts} | map(attribute='verdict', default='none') | join(' ') }}}}"
        return {"block": [role], "rescue": [{"debug": {"msg": f"{name} fails"}}], "always": [{"debug": {"msg": told}}]}

    tasks = [
        trial("chart", trial_chart="broken", trial_scenarios=failing, scenario_verify_fail_on="never"),
        trial("scenario", trial_chart="sound", trial_scenarios=failing, chart_install_fail_on="never"),
        trial("own", trial_chart="sound", trial_scenarios=failing, scenario_verify_fail_on="never"),
    ]
    variables = {
        "cluster_setup_provider": "existing",
        "cluster_setup_kubeconfig": kubeconfig,
        "chart_install_release_namespace": namespace,
        "chart_install_stages": "render",
    }
    done = run_playbook([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}], variables=variables)

    assert re.findall(r'"msg": "((?:chart|scenario|own)(?: fails|: .*))"', done.stdout) == [
        "chart fails",
        "chart: failed passed failed none",
        "scenario fails",
        "scenario: failed passed passed failed",
        "own: failed passed passed failed",
    ], done.stdout


def test_a_killed_trial_leaves_a_report_that_says_so(tmp_path):
    """It is killed while it waits for a cluster that never answers."""
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports/report.json").write_text('{"verdict": "passed"}')
    write_chart(tmp_path / "chart", MESSAGE)
    kill_at_first_request("seatrial.k8s.trial", {"trial_chart": "chart"}, tmp_path)
    report = json.loads((tmp_path / "reports/report.json").read_text())
    assert report["verdict"] == "incomplete" and "interrupted" in report["not_checked"][0]["reason"]
    jsonschema.validate(report, json.loads((ROOT / "docs/schemas/report.schema.json").read_text()))
    assert "<error" in (tmp_path / "reports/junit.xml").read_text()


def test_an_unwritable_report_folder_is_refused_before_any_work(trial, tmp_path):
    (tmp_path / "file").touch()
    done = trial(trial_report_dir="file/reports")
    assert done.returncode == 2 and "cannot be written" in done.last_lines and "lint" not in done.stdout, done.stdout


def test_the_findings_are_printed_when_the_report_cannot_be_written_at_the_end(trial, tmp_path, helm_path):
    write_chart(tmp_path / "broken", "{{ fail `the real cause` }}")
    spoiler = tmp_path / "helm"
    page = tmp_path / "reports/report.html"
    spoiler.write_text(f'#!/bin/sh\n[ -d {page} ] || {{ rm {page}; mkdir {page}; }}\nexec {helm_path} "$@"\n')
    spoiler.chmod(0o755)
    done = trial(trial_chart="broken", chart_install_stages="render", chart_install_binary_path=spoiler)
    assert done.returncode == 2 and "the real cause" in done.stdout and "cannot be written" in done.stdout, done.stdout
    assert done.report["verdict"] == "incomplete"
