"""The ready step agrees with the diagnosis of a Deployment that is Ready only on its leader."""

import pytest

from support.scenarios import run_scenarios


@pytest.mark.slow
def test_the_ready_step_takes_a_standby_as_healthy(play, kubeconfig, namespace, tmp_path):
    play("ok-standby-is-not-ready")
    scenario = {"name": "standby", "namespace": namespace, "steps": [{"ready": "deployment/artifact-server"}]}
    result = run_scenarios(kubeconfig, tmp_path / "cache", scenario, timeout="2m")
    assert result["verdict"] == "passed", result
    assert "1 on standby" in str(result)
