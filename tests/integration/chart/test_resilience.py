"""The resilience stage, on a real cluster."""

from support.charts import RANDOM_SECRET, deployment, found, service, stage, stateful_set, statuses, write_chart


def steps(result):
    return {step: (status, observed) for step, status, observed in stage(result, "resilience")["details"][0]["rows"]}


def test_each_weakness_is_named(verify, chart):
    forgetful = stateful_set("cache")
    forgetful["spec"]["template"]["spec"]["containers"][0]["command"][-1] = "rm -f /data/.s*; exec httpd -f"
    late = deployment(replicas=2, script="sleep 1; exec httpd -f -p 8080")
    late["spec"]["template"]["metadata"]["annotations"] = {"revision": "r{{ .Release.Revision }}"}
    late["spec"]["strategy"] = {"type": "Recreate"}
    write_chart(chart, forgetful, late, service(), RANDOM_SECRET)
    waivers = [{"code": "restart-loses-data", "object": "StatefulSet/cache", "reason": "The later steps should run."}]
    result = verify("install resilience", throwaway=True, waivers=waivers)
    assert found(result, "error") == {("reapply-changes-secret", "login"), ("reapply-restarts-pods", "web")}, result[
        "text"
    ]
    assert found(result, "warning") == {("rollout-drops-connections", "web")}, (steps(result), result["not_covered"])
    assert [entry["finding"]["code"] for entry in result["waived"]] == ["restart-loses-data"]
    assert " 0 refused" not in steps(result)["roll Deployment web"][1]


def test_a_sound_release_passes_and_a_pod_that_cannot_return_fails(verify, chart, kubectl, place):
    write_chart(chart, stateful_set())
    result = verify("install resilience", throwaway=True)
    assert (result["verdict"], stage(result, "resilience")["summary"]) == ("passed", "2 of 2 steps passed"), result[
        "text"
    ]
    assert steps(result)["replace a pod of StatefulSet db"] == ("passed", "it came back, with its data in /data")
    pod = kubectl("get", "pods", "-n", place, "-o", "jsonpath={..uid}")
    assert statuses(verify("resilience")) == {"resilience": "incomplete"}
    assert kubectl("get", "pods", "-n", place, "-o", "jsonpath={..uid}") == pod
    kubectl("label", "namespace", place, "pod-security.kubernetes.io/enforce=restricted")
    assert ("pod-not-replaced", "db") in found(verify("resilience", throwaway=True, timeout=2), "error")
