# SPDX-License-Identifier: GPL-3.0-or-later
"""A guess about a port becomes an error only if the running pod bears it out."""

from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.api import diagnose_snapshot
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.store import dump_snapshot, parse_snapshot
from support.faults import diagnosis_when
from support.preflight import deployment, named


def test_an_undeclared_port_is_a_fault_only_if_it_refuses_connections(client, kubectl, namespace):
    container = {
        "name": "main",
        "image": "busybox:1.36",
        "command": ["sh", "-c", "httpd -p $((9000+90)); exec httpd -f -p 8080"],
        "readinessProbe": {"tcpSocket": {"port": 8080}, "periodSeconds": 1},
    }
    services = [
        named("Service", name, spec={"selector": {"app": "web"}, "ports": [{"port": 80, "targetPort": port}]})
        for name, port in (("served", 9090), ("dead", 7070))
    ]
    for obj in (deployment(containers=[container], terminationGracePeriodSeconds=0), *services):
        client.create({**obj, "metadata": {**obj["metadata"], "namespace": namespace}})
    kubectl("-n", namespace, "wait", "deployment/web", "--for=condition=Available", "--timeout=120s")

    diagnosis = diagnosis_when(client, namespace, lambda found: len(found.snapshot.answers) == 2)

    expected = [("service-port-mismatch", "error", "dead")]
    assert [(f.code, f.severity, f.object.name) for f in diagnosis.findings] == expected
    assert diagnose_snapshot(parse_snapshot(dump_snapshot(diagnosis.snapshot), "saved")).findings == diagnosis.findings
