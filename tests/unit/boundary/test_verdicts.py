"""What `conclude` passes, and which verdict is published."""

import re

import pytest

from ansible_collections.seatrial.k8s.plugins.plugin_utils._verdicts import failure_message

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
