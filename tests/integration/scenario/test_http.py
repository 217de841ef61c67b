# SPDX-License-Identifier: GPL-3.0-or-later
"""Which programs the http step reaches."""

import pytest

from support.scenarios import failed_step, manifest, pod_spec

PAGE = '<A href="/next">ahoy</A>'
SERVERS = f"""
mkdir -p /tmp/www/docs && echo '{PAGE}' > /tmp/www/index.html && echo > /tmp/www/docs/index.html
httpd -p "$POD_IP:8080" -h /tmp/www
nc -ll -p 6379 -e sh -c 'read -r _; echo "-ERR unknown command"; sleep 1' &
trap exit TERM; wait
"""


def test_a_program_on_its_pods_address_is_reached_and_another_protocol_is_refused_at_once(steps):
    address = {"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}
    probe = {"tcpSocket": {"port": 6379}, "periodSeconds": 1}
    spec = pod_spec(SERVERS, env=[address], readinessProbe=probe)
    pod = manifest("Pod", "r", metadata={"labels": {"app": "r"}}, spec=spec)
    ports = [{"name": "web", "port": 80, "targetPort": 8080}, {"name": "redis", "port": 6379}]
    result = steps(
        {"apply": [pod, manifest("Service", "r", spec={"selector": {"app": "r"}, "ports": ports})]},
        {"http": {"target": "svc/r:80", "contains": 'href="/next">ahoy'}},
        {"http": {"target": "pod/r:8080", "path": "/missing", "status": 404}},
        {"http": {"target": "svc/r:web", "path": "/docs", "status": 302}, "capture": {"to": "headers.location"}},
        {"http": {"target": "svc/r:web", "path": "${to}"}},
        {"http": {"target": "svc/r:6379"}},
    )
    step = failed_step(result)
    assert "Port 6379 of pod r answers, but not in HTTP" in step["observed"] and "timed out" not in step["message"]


@pytest.mark.slow
@pytest.mark.parametrize(("answer", "is_refused"), [("-ERR unknown command", True), ("HTTP/1.0 200 OK", False)])
def test_a_program_that_hangs_up_as_redis_does_is_told_from_a_web_server(steps, answer, is_refused):
    serves = f'read -r _; read -r second; [ ${{#second}} -gt 1 ] || echo "{answer}"; sleep 0.2'
    probe = {"tcpSocket": {"port": 6379}, "periodSeconds": 1}
    spec = pod_spec(f"nc -ll -p 6379 -e sh -c '{serves}' & trap exit TERM; wait", readinessProbe=probe)
    result = steps(
        {"apply": manifest("Pod", "r", spec=spec)}, {"ready": "pod/r"}, {"http": "pod/r:6379", "timeout": "5s"}
    )
    step = failed_step(result)
    assert ("not in HTTP" in step["observed"], "timed out" in step["message"]) == (is_refused, not is_refused)
