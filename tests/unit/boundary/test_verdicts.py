"""What `conclude` passes, and which verdict is published."""

import json
import re
import socket
import sys

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramSettings
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.addons import catalog, manifests
from ansible_collections.seatrial.k8s.plugins.plugin_utils._verdicts import failure_message, verdict_in
from support.charts import MESSAGE, write_chart

PASSED = {"verdict": "passed"}
INCOMPLETE = {"verdict": "incomplete", "not_checked": [{"what": "images", "reason": "No registry answered."}]}


@pytest.mark.parametrize(
    ("result", "said"),
    [
        ({"failed": True, "msg": "No such file."}, "No such file."),
        ({"failed": False, "msg": "No such file."}, "No such file."),
        ({**PASSED, "failed": True, "failed_when_result": True}, "The task failed"),
        ({"unreachable": True, "msg": "No route."}, "No route."),
        ({"skipped": True}, "was skipped"),
        ({"changed": False}, "has no verdict"),
        ({"verdict": "fine"}, "has no verdict"),
        ({"results": [PASSED, INCOMPLETE, {"verdict": "failed", "msg": "Second."}], "msg": "All done"}, "Second."),
        ({"results": [PASSED, INCOMPLETE]}, "images (No registry answered)"),
        ({"results": [{"skipped": True}], "skipped": True}, "was skipped"),
    ],
)
def test_only_a_verdict_passes(result, said):
    assert said in failure_message(result, "error", allow_incomplete=False)


@pytest.mark.parametrize("result", [PASSED, INCOMPLETE, {"results": [PASSED, {"skipped": True}]}])
def test_a_good_verdict_passes(result):
    assert failure_message(result, "error", allow_incomplete=True) is None


@pytest.mark.parametrize("failed", [True, False], ids=["as returned", "after failed_when"])
def test_an_outage_is_incomplete_and_is_not_forgiven(failed):
    result = {**INCOMPLETE, "failed": failed, "msg": "The cluster is gone."}
    assert verdict_in(result) == "incomplete"
    assert failure_message(result, "error", allow_incomplete=True) == "The cluster is gone."


@pytest.mark.parametrize("keywords", [{}, {"serial": 1}], ids=["together", "one after the other"])
def test_the_worst_verdict_of_all_hosts_is_published(run_playbook, tmp_path, keywords):
    (tmp_path / "hosts").write_text("bad scenario_verify_scenarios=missing.yaml\ngood\n")
    scenario = {"name": "Valid", "steps": [{"expect": {"target": "pods", "count": 0}}]}
    (tmp_path / "group_vars").mkdir()
    (tmp_path / "group_vars/all.yml").write_text(
        f"{{scenario_verify_scenarios: [{scenario}], scenario_verify_fail: false, ansible_connection: local, "
        "ansible_python_interpreter: '{{ ansible_playbook_python }}'}"
    )
    play = {"hosts": "all", "gather_facts": False, "roles": ["seatrial.k8s.scenario_verify"], **keywords}
    done = run_playbook([play], "-i", "hosts", "--check", "-v", env={"ANSIBLE_SHOW_CUSTOM_STATS": "true"})
    assert re.search(r'\[good\].*"verdict": "(passed|incomplete)"', done.stdout), done.stdout
    assert '"scenario_verify_verdict": "failed"' in done.stdout.partition("CUSTOM STATS")[2], done.stdout


@pytest.mark.parametrize(
    ("playbook", "wrong"),
    [("trial", {"trial_report_language": "sunflower"}), ("charts", {"charts_parallel": "{{ undefined_name }}"})],
)
def test_a_wrong_variable_replaces_the_last_runs_report(run_playbook, tmp_path, playbook, wrong):
    (report := tmp_path / "reports/report.json").parent.mkdir()
    report.write_text('{"format": 1, "verdict": "passed"}')
    done = run_playbook(f"seatrial.k8s.{playbook}", variables=wrong)
    assert done.returncode == 2 and next(iter(wrong)) in done.stdout, done.stdout
    assert json.loads(report.read_text())["verdict"] == "failed"
    assert "sunflower" not in done.stdout + str(json.loads(report.read_text())["findings"])  # a value may be a secret


@pytest.mark.parametrize("mode", [{"charts_merge": "reports"}, {"charts_list_only": True}], ids=["merge", "list"])
def test_a_wrong_variable_spares_a_summary_that_the_run_only_reads(run_playbook, tmp_path, mode):
    (report := tmp_path / "reports/report.json").parent.mkdir()
    report.write_text("of a shard")
    done = run_playbook("seatrial.k8s.charts", variables={**mode, "charts_parallel": "many"})
    assert done.returncode == 2 and "charts_parallel" in done.stdout, done.stdout
    assert report.read_text() == "of a shard"


def test_a_host_with_a_wrong_variable_fails_the_summary_of_all(run_playbook, tmp_path, helm_path):
    write_chart(tmp_path / "charts/demo", MESSAGE)
    (tmp_path / "hosts").write_text("good\nbad charts_parallel=many\n")
    variables = {"charts_all": True, "charts_stages": ["render"], "chart_install_binary_path": helm_path}
    variables["ansible_python_interpreter"] = sys.executable
    done = run_playbook("seatrial.k8s.charts", "-i", "hosts", "-c", "local", variables=variables)
    report = json.loads((tmp_path / "reports/report.json").read_text())
    assert (report["verdict"], [case["verdict"] for case in report["cases"]]) == ("failed", ["passed"]), done.stdout
    assert report["findings"][0]["summary"].startswith("bad: The variable charts_parallel")


@pytest.fixture
def with_an_add_on(tmp_path, monkeypatch):
    """The variables for one that is in the cache, and has no files."""
    monkeypatch.setattr(manifests, "_download", lambda _, folder: folder.mkdir())
    (addon,), cache = catalog.chosen(["gateway-api-crds"]), str(tmp_path / "cache")
    manifests.folder_of(addon, ProgramSettings(cache_dir=cache))
    settings = {"addons": [addon.name], "cache_dir": cache, "allow_downloads": False}
    return {f"cluster_setup_{name}": value for name, value in settings.items()}


@pytest.mark.parametrize(("playbook", "has_add_on"), [("trial", False), ("charts", False), ("charts", True)])
def test_a_cluster_that_never_answers_is_no_fault_of_the_chart(
    run_playbook, tmp_path, helm_path, with_an_add_on, playbook, has_add_on
):
    write_chart(tmp_path / "charts/demo", MESSAGE)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        variables = {
            "cluster_setup_provider": "existing",
            "cluster_setup_host": f"https://127.0.0.1:{closed.getsockname()[1]}",
            "chart_install_binary_path": helm_path,
            f"{playbook}_allow_incomplete": True,
            # The example's cluster is first looked at by cluster_setup.
            **({} if playbook == "trial" else {"charts_all": True, "charts_stages": ["install"]}),
            **(with_an_add_on if has_add_on else {}),
        }
        done = run_playbook(f"seatrial.k8s.{playbook}", variables=variables)
    assert done.returncode == 2 and "cannot be reached" in done.stdout.rpartition("TASK [")[2], done.stdout
    report = json.loads((tmp_path / "reports/report.json").read_text())
    assert (report["verdict"], report["findings"]) == ("incomplete", [])
