# SPDX-License-Identifier: GPL-3.0-or-later
"""Which programs the http step reaches."""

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
