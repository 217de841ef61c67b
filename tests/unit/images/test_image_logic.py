# SPDX-License-Identifier: GPL-3.0-or-later
"""Image names, credentials' keys, options, and what nodes make of a registry's answer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._base.findings import Gap
from ansible_collections.seatrial.k8s.plugins.module_utils._base.image_names import (
    ImageName,
    name_fault,
    parse_image_name,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.registry.credentials import ANONYMOUS, key_matches
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.registry.lookup import Answer
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.registry.options import ImageSettings
from ansible_collections.seatrial.k8s.plugins.module_utils._release.images.cluster_facts import ClusterFacts
from ansible_collections.seatrial.k8s.plugins.module_utils._release.images.faults import ImageCheck, faults_of
from ansible_collections.seatrial.k8s.plugins.module_utils._release.images.uses import image_uses
from support.preflight import deployment, release_of

DIGEST = "sha256:" + "a" * 64


def node(architecture, images=()):
    status = {"nodeInfo": {"operatingSystem": "linux", "architecture": architecture}, "images": list(images)}
    return {"metadata": {"name": architecture, "labels": {"kubernetes.io/arch": architecture}}, "status": status}


def use_of(obj):
    return next(image_uses(release_of(obj)))


@pytest.mark.parametrize(
    ("text", "full"),
    [
        ("busybox", "docker.io/library/busybox:latest"),
        ("index.docker.io/team/app:1", "docker.io/team/app:1"),
        ("localhost/app", "localhost/app:latest"),
        ("host:5000/app", "host:5000/app:latest"),
        ("host:5000", "docker.io/library/host:5000"),
        (f"[::1]:5000/a__b/c-d:V1@{DIGEST}", f"[::1]:5000/a__b/c-d:V1@{DIGEST}"),
    ],
)
def test_names_are_completed_as_a_runtime_does(text, full):
    assert str(ImageName.parse(text)) == full


@pytest.mark.parametrize(
    "text", ["", "app:", ":1", "/app", "a//b", "App", "https://host/app", "app:1+b", "app@sha256:1", "app:1\n", "a:1:2"]
)
def test_a_bad_name_has_a_reason(text):
    assert name_fault(text)


@given(st.text("ab1A.:/@-_ ", max_size=14))
def test_the_full_form_of_a_name_reads_back_the_same(text):
    image = parse_image_name(text)

    assert ImageName.parse(str(image)) == image if image else name_fault(text)


@pytest.mark.parametrize(
    ("key", "host", "matches"),
    [
        ("https://index.docker.io/v1/", "docker.io", True),
        ("*.example.com", "eu.example.com", True),
        ("*.example.com", "a.eu.example.com", False),
        ("example.com", "example.com:5000", False),
        ("example.com", "example.com.example.net", False),
        ("example.com/shop", "example.com", True),
        ("example.com/other", "example.com", False),
    ],
)
def test_a_login_goes_only_to_its_own_registry(key, host, matches):
    assert key_matches(key, host, "shop/web") == matches


@pytest.mark.parametrize(
    "params",
    [
        {"expected_images": [{"image": "app", "digest": "abc"}]},
        {"expected_images": [{"image": "app", "platforms": ["arm64"]}]},
        {"loaded_images": ["App:"]},
        {"registry_mirrors": {"docker.io": 5}},
        {"registry_ca_certs": ["/no/such/file"]},
        {"registry_timeout": 0},
    ],
)
def test_bad_options_are_refused(params):
    with pytest.raises(SeatrialError):
        ImageSettings.from_params(params)


def test_images_are_found_in_volumes_and_custom_resources():
    workload = deployment("a:1", volumes=[{"name": "v", "image": {"reference": "b:1"}}])
    spec = {"image": "c:1", "exporter": {"sidecarImage": "host:5000/d:1"}, "logo": {"image": "https://example.com/x"}}
    custom = {"apiVersion": "example.com/v1", "kind": "Cache", "metadata": {"name": "c"}, "spec": spec}

    found = [(use.text, use.certain) for use in image_uses(release_of(workload, custom))]

    assert found == [("a:1", True), ("b:1", True), ("c:1", False), ("host:5000/d:1", False)]


@pytest.mark.parametrize(
    ("kind", "selector", "severities"),
    [("Deployment", {}, ["warning"]), ("DaemonSet", {}, ["error"]), ("DaemonSet", {"kubernetes.io/arch": "amd64"}, [])],
)
def test_only_the_nodes_that_could_run_it_count(kind, selector, severities):
    cluster = ClusterFacts(None, [], "shop", [])
    cluster.nodes = [node("amd64"), node("arm64")]
    use = use_of({**deployment(nodeSelector=selector), "kind": kind})
    answer = Answer("available", platforms=("linux/amd64",), tried=(ANONYMOUS,))

    faults = faults_of(ImageCheck(use, cluster.nodes_of(use), cluster.nodes_of(use), [], answer=answer))

    assert [fault.severity for fault in faults] == severities


def test_a_nodes_status_gives_the_digest_and_who_lacks_the_image():
    cluster, image = ClusterFacts(None, [], "shop", []), ImageName.parse("app:1")
    cluster.nodes = [
        node("amd64", [{"names": [f"docker.io/library/app@{DIGEST}", "docker.io/library/app:1"]}]),
        node("arm64"),
    ]

    assert cluster.lacking(image, cluster.nodes) == cluster.nodes[1:]
    assert cluster.digest_on(image, cluster.nodes[:1]) == DIGEST


def test_a_full_node_status_proves_no_absence():
    nodes = [node("amd64", [{"names": [f"app:{number}"]} for number in range(50)])]

    assert [type(found) for found in faults_of(ImageCheck(use_of(deployment(policy="Never")), nodes, nodes, []))] == [
        Gap
    ]


def test_a_cloud_registry_that_refuses_strangers_is_no_fault():
    answer = Answer("denied", "1.dkr.ecr.eu-west-1.amazonaws.com", tried=(ANONYMOUS,))

    assert [type(found) for found in faults_of(ImageCheck(use_of(deployment()), [], [], [], answer=answer))] == [Gap]
