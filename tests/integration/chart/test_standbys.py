"""A controller that is Ready only on its leader: the stages agree with the diagnosis."""

import pytest

from support.charts import deployment, found, service, stage, thing, write_chart

ELECTION = "echo attempting to acquire leader lease; case $(hostname) in *-0) exec httpd -f -p 8080;; esac; "


def write_controller(chart, standby="exec sleep 999"):
    probe = {"readinessProbe": {"tcpSocket": {"port": 8080}, "periodSeconds": 2, "timeoutSeconds": 5}}
    spec = deployment(replicas=2, script=ELECTION + standby, container=probe)["spec"]
    write_chart(
        chart,
        thing("StatefulSet", "web", "apps/v1", spec={**spec, "serviceName": "web", "podManagementPolicy": "Parallel"}),
        thing("Lease", "web", "coordination.k8s.io/v1", spec={"holderIdentity": "web-0_1f3a"}),
        service(),
    )


@pytest.mark.slow
def test_the_health_stage_takes_a_standby_as_healthy(verify, chart):
    write_controller(chart)
    result = verify("install health", wait=False)
    assert result["verdict"] == "passed", result["text"]
    assert "1 on standby" in str(stage(result, "health")["details"])


@pytest.mark.slow
def test_a_follower_that_logs_an_error_is_no_standby(verify, chart):
    write_controller(chart, "echo ERROR: cannot open the cache; exec sleep 999")
    result = verify("install health", wait=False, timeout=45)
    assert {name for _, name in found(result, "error")} == {"web"}, result["text"]


@pytest.mark.slow
def test_helms_own_wait_for_a_standby_is_explained(verify, chart):
    write_controller(chart)
    result = verify("install", timeout=45)
    assert found(result, "error") == {("helm-waits-for-standby", "web")}, result["text"]
