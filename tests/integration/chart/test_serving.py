"""The health stage connects to every port of every Service, and runs the CronJobs."""

import pytest

from support.charts import deployment, found, pod_spec, service, stage, thing, write_chart
from support.hosts import wait_until

QUIET = "P=$((8000+80)); "  # so that no command line gives the port away
PROBE = {"readinessProbe": {"exec": {"command": ["true"]}, "periodSeconds": 2, "timeoutSeconds": 10}}


def ports(name, app, *numbers, **spec):
    listed = [{"name": f"p{number}", "port": number} for number in numbers]
    return thing("Service", name, spec={"selector": {"app": app}, "ports": listed, **spec})


def results(result):
    (table,) = (block for block in stage(result, "health")["details"] if block["title"] == "Connections")
    return {f"{name}:{port}": outcome for name, port, outcome in table["rows"]}


def test_a_refused_probe_is_explained_by_the_sockets_of_its_pod(verify, chart):
    def probed(name, script, **handler):
        return deployment(name, script=QUIET + script, container={"readinessProbe": {**handler, "periodSeconds": 2}})

    ask = {"command": ["sh", "-c", "nc -z 127.0.0.1 80 || { echo localhost:80 - no response; exit 1; }"]}
    write_chart(
        chart,
        probed("port", "exec httpd -f -p $P", tcpSocket={"port": 80}),
        probed("client", "exec httpd -f -p $P", exec=ask),
        probed("local", "A=127.0.0; exec httpd -f -p $A.1:$P", tcpSocket={"port": 8080}),
    )
    assert verify("install", wait=False)["verdict"] == "passed"
    expected = {("probe-wrong", "port"), ("probe-wrong", "client"), ("listens-on-loopback", "local")}

    def once_each_pod_was_probed():
        result = verify("health", timeout=2)
        return found(result, "error") == expected and result

    result = wait_until(once_each_pod_was_probed, 120)
    assert sum("on port 80; the program listens on port 8080" in f["summary"] for f in result["findings"]) == 2


@pytest.mark.slow
def test_a_probe_that_kills_is_explained_by_the_sockets_too(verify, chart):
    probe = {"tcpSocket": {"port": 80}, "periodSeconds": 2, "failureThreshold": 15}
    write_chart(chart, deployment(script=QUIET + "exec httpd -f -p $P", container={"startupProbe": probe}))
    result = verify("install", timeout=300)
    assert found(result, "error") == {("probe-wrong", "web")}, result["text"]
    assert "deadline exceeded" not in str(stage(result, "install")["details"])


def test_dead_ports_are_named_with_their_cause(verify, chart, place):
    script = QUIET + "httpd -p $P; A=127.0.0; httpd -p $A.1:$((P+1)); sleep 999"
    backend = {"service": {"name": "used", "port": {"name": "p7001"}}}
    caller = {"env": [{"name": "WEB", "value": "http://called:7002"}], **PROBE}
    write_chart(
        chart,
        deployment(script=script, container=PROBE),
        deployment("idle", script="sleep 999", container=caller),
        ports("elsewhere", "web", 80),
        ports("local", "web", 8081),
        ports("spare", "web", 8080, 7000),
        ports("used", "web", 8080, 7001),
        ports("called", "web", 8080, 7002),
        ports("names", "web", 1234, clusterIP="None"),
        ports("silent", "idle", 80),
        thing("Ingress", "front", "networking.k8s.io/v1", spec={"defaultBackend": backend}),
    )
    assert verify("install")["verdict"] == "passed"
    ready = [
        {"ready": f"service/{name}"} for name in ["elsewhere", "local", "spare", "used", "called", "names", "silent"]
    ]
    listens = [{"exec": {"target": "deploy/web", "command": "until grep -q :1F91 /proc/net/tcp; do sleep 0.2; done"}}]
    started = verify("scenarios", scenarios=[{"namespace": place, "steps": ready + listens}])
    assert started["verdict"] == "passed", started["text"]
    scenario = {"name": "local", "namespace": place, "steps": [{"http": {"target": "service/local"}, "timeout": 1}]}
    result = verify("health", timeout=4)
    assert found(result, "error") == {
        ("service-port-mismatch", "elsewhere"),
        ("listens-on-loopback", "web"),
        *(("service-port-dead", name) for name in ("used", "called", "silent")),
    }, result["text"]
    assert {("service-port-dead", "spare"), ("service-port-mismatch", "names")} <= found(result, "warning")
    said = " ".join(result["text"].split())
    assert "the program listens on port 8080" in said and "listens on no TCP port" in said
    assert "used by Ingress front" in said and "used by Deployment idle" in said
    asked = verify("scenarios", scenarios=[scenario])
    assert "only on loopback" in str(asked["scenarios"])


def test_slow_silent_and_idle_programs_raise_no_alarm(verify, chart):
    script = QUIET + "nc -ll -p $((P+1)) -e sleep 30 & nc -ll -p $((P+2)) -e echo hello & sleep 6; exec httpd -f -p $P"
    udp = thing("Service", "udp", spec={"selector": {"app": "web"}, "ports": [{"port": 53, "protocol": "UDP"}]})
    write_chart(
        chart,
        deployment(script=script),
        deployment("off", replicas=0),
        ports("web", "web", 8080, 8081, 8082),
        service("off", app="off"),
        thing("Service", "manual", spec={"ports": [{"port": 80}]}),
        udp,
    )
    result = verify("install health")
    assert (result["verdict"], found(result, "warning")) == ("passed", set()), result["text"]
    assert {results(result)[f"web:{port}"] for port in (8080, 8081, 8082)} == {"accepts connections"}
    assert {item["what"] for item in result["not_covered"]} == {
        "port 8080 of Service off",
        "port 80 of Service manual",
        "port 53 of Service udp",
        "faults that appear later",
    }


def cron_job(name, script, **spec):
    job = {"spec": {"template": {"spec": pod_spec(script, restartPolicy="Never")}}}
    return thing("CronJob", name, "batch/v1", spec={"schedule": "0 3 29 2 *", "jobTemplate": job, **spec})


def test_cron_jobs_run_once_and_only_on_a_throwaway(verify, chart, names):
    good = cron_job("good", "true", successfulJobsHistoryLimit=0, concurrencyPolicy="Forbid")
    write_chart(chart, cron_job("bad", "no-such-program"), good, cron_job("off", "false", suspend=True))
    result = verify("install health", throwaway=True)
    assert {name for _, name in found(result)} == {"bad"} and "no-such-program" in result["text"], result["text"]
    assert stage(result, "health")["details"][-1]["rows"] == [["bad", "failed"], ["good", "passed"]]
    assert stage(result, "health")["summary"].endswith("; errors in CronJob bad")
    assert result["not_covered"] == [{"what": "CronJob off", "reason": "it is suspended"}]
    assert not names("jobs,pods")
    lasting = verify("health")
    assert (lasting["verdict"], len(lasting["not_covered"])) == ("passed", 3)
