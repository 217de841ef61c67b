import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.plugin_utils._report.command import repeat_command
from support.reports import recorded_results, report_of


def test_two_calls_and_scenarios_merge_into_one_list_of_stages():
    stages = {stage["name"]: stage["status"] for stage in report_of(recorded_results())["stages"]}
    assert list(stages)[-3:] == ["test", "scenarios", "uninstall"]
    assert [name for name, status in stages.items() if status != "passed"] == ["scenarios"]


def test_a_task_that_failed_without_a_result_fails_the_report():
    report = report_of([{"failed": True, "msg": "The chart is missing."}])
    assert report["verdict"] == "failed"
    assert [(item["code"], item["summary"]) for item in report["findings"]] == [
        ("run-stopped", "The chart is missing.")
    ]


@pytest.mark.parametrize(("healthy", "verdict"), [(True, "passed"), (False, "failed"), (None, "incomplete")])
def test_a_diagnosis_gives_a_verdict(healthy, verdict):
    assert report_of([{"healthy": healthy, "findings": [], "not_checked": []}])["verdict"] == verdict


def test_nothing_checked_is_not_passed():
    assert report_of([{"skipped": True, "changed": False}, {}])["verdict"] == "incomplete"


def test_a_foreign_result_is_refused():
    with pytest.raises(SeatrialError, match="must come from helm_verify"):
        report_of([{"rc": 0}])


def test_the_repeating_command_keeps_paths_and_drops_what_may_be_secret():
    argv = [
        "/venv/bin/ansible-playbook",
        "seatrial.k8s.trial",
        "-e",
        "trial_chart='my chart' token=hunter2",
        "-e@v.yml",
    ]
    argv += ["--extra-vars", '{"chart_install_release_values": {"a": "hunter2"}, "trial_keep": true}']
    argv += ["-etrial_chart=oci://me:hunter2@registry.invalid/web", "-e", "hunter2'"]
    argv += ["--extra-var", "token=hunter2", "-vve", "token=hunter2", "--extra=token=hunter2"]
    command = repeat_command(argv)
    assert "hunter2" not in command
    assert all(kept in command for kept in ("ansible-playbook seatrial.k8s.trial", "my chart", "@v.yml", ": true"))


def test_bad_input_that_a_stage_met_is_a_finding_of_that_stage():
    stage = {"name": "lint", "status": "failed"}
    report = report_of([{"verdict": "failed", "stages": [stage], "findings": [], "msg": "v.yaml is not valid YAML."}])
    assert [(item["stage"], item["summary"]) for item in report["findings"]] == [("lint", "v.yaml is not valid YAML.")]


def test_what_a_stage_did_not_try_is_listed_and_leaves_the_verdict():
    untried = {"what": "CronJob backup", "reason": "it is suspended"}
    report = report_of([{"verdict": "passed", "stages": [], "not_covered": [untried]}] * 2)
    assert report["verdict"] == "passed"
    assert report["not_covered"] == [{"code": "not-tried", "detail": "CronJob backup: it is suspended"}]
