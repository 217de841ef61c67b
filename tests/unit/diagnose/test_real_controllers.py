"""Snapshots of what real controllers made of the manifests in tests/faults/controllers."""

import gzip

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.api import diagnose_snapshot
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.store import parse_snapshot
from support.faults import FOLDER, outline

CAUSES = {
    "cert-manager": {
        "error reference-missing Certificate/blog-tls": "There is a ClusterIssuer of that name",
        "error reference-missing Certificate/team-ca": "The nearest ClusterIssuer is company",
        "error secret-missing ClusterIssuer/root": "One of that name is in namespace cert-manager",
    },
    "traefik": {
        "error backend-missing HTTPRoute/no-backend": "The nearest Service is web",
        "error custom-resource-failing HTTPRoute/no-grant": "Create a ReferenceGrant",
        "error custom-resource-failing HTTPRoute/not-allowed": '{"from": "Same"}',
        "error custom-resource-failing HTTPRoute/other-host": "*.example.test",
        "error reference-missing Gateway/wrong-class": "The nearest GatewayClass is traefik",
        "error reference-missing HTTPRoute/parent-elsewhere": "is in namespace traefik-other",
        "error secret-missing Secret/site-tls": "certificateRefs",
    },
}


@pytest.mark.parametrize("later", [0, 900, 86400])
@pytest.mark.parametrize("controller", CAUSES)
def test_each_chain_has_one_root_at_any_age(controller, later):
    text = gzip.decompress((FOLDER / "controllers" / f"{controller}.json.gz").read_bytes()).decode()
    snapshot = parse_snapshot(text, controller)
    snapshot.taken_at += later
    errors = [finding for finding in diagnose_snapshot(snapshot).findings if finding.severity == "error"]
    assert outline(errors) == list(CAUSES[controller])
    for finding in errors:
        assert CAUSES[controller][outline([finding])[0]] in f"{finding.summary} {finding.fix.description}"
