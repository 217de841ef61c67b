import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind import config
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.images import full_version, official_image
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.options import checked_settings

CONTROL_PLANE = {"role": "control-plane"}
MARK = {"hostPath": "/dev/null", "containerPath": "/etc/seatrial/id", "readOnly": True}


def configured(**options):
    return config.kind_config(checked_settings(options), "id")


def test_nothing_asked_is_one_marked_control_plane():
    assert checked_settings({"nodes": None, "port_mappings": []}) == {}
    assert configured()["nodes"] == [{**CONTROL_PLANE, "extraMounts": [MARK]}]


def test_groups_become_nodes_with_kinds_names():
    made = configured(nodes=[{"count": 2}, {**CONTROL_PLANE, "count": 2}, {"count": 0}])
    assert config.node_names("c", made) == ["c-control-plane", "c-control-plane2", "c-worker", "c-worker2"]
    assert config.needs_load_balancer(made)


def test_one_cluster_has_one_spelling():
    short = {"count": 2, "labels": {"gpu": True, "rack": 7}, "taints": ["a=b:NoSchedule", "c:NoExecute"]}
    taints = [{"key": "a", "value": "b", "effect": "NoSchedule"}, {"key": "c", "effect": "NoExecute"}]
    long = {"role": "worker", "labels": {"rack": "7", "gpu": "true"}, "taints": taints}
    assert checked_settings({"nodes": [short, CONTROL_PLANE]}) == checked_settings(
        {"nodes": [CONTROL_PLANE, long, long]}
    )


def test_options_are_laid_over_the_users_config_without_changing_it():
    worker = {"role": "worker", "image": "mine:1", "extraMounts": [{"hostPath": "/data", "containerPath": "/data"}]}
    theirs = {"name": "ignored", "nodes": [worker, {}, worker], "containerdConfigPatches": ["first"]}
    before = json.dumps(theirs)
    mappings = [{"host_port": 8080, "container_port": 80}]
    made = configured(kind_config=theirs, port_mappings=mappings, api_port=7443, insecure_registries=["r:5000"])

    assert json.dumps(theirs) == before
    assert "name" not in made
    assert [len(node["extraMounts"]) for node in made["nodes"]] == [2, 1, 2]
    assert made["nodes"][1]["extraPortMappings"] == [
        {"hostPort": 8080, "containerPort": 80, "protocol": "TCP", "listenAddress": "127.0.0.1"}
    ]
    assert made["networking"] == {"apiServerPort": 7443}
    assert made["containerdConfigPatches"][0] == "first"
    assert config.mounted_paths(made) == ["/data"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"kubernetes_version": 1.3}, "put it in quotes"),
        ({"kubernetes_version": "latest"}, "is not a Kubernetes version"),
        ({"nodes": [{"count": 2}]}, "no control plane"),
        ({"nodes": [{**CONTROL_PLANE, "count": -1}]}, "give 0 or more"),
        ({"nodes": [{**CONTROL_PLANE, "labels": {"a b": "c"}}]}, "not a valid node label"),
        ({"nodes": [{**CONTROL_PLANE, "taints": ["a=b"]}]}, "no known effect"),
        ({"nodes": [{**CONTROL_PLANE, "taints": [":NoSchedule"]}]}, "not a valid node taint"),
        ({"nodes": [CONTROL_PLANE], "kind_config": {"nodes": [{}]}}, "keep one of the two"),
        ({"port_mappings": [{"host_port": 70000, "container_port": 80}]}, "from 1 to 65535"),
        ({"kind_config": {"kind": "Pod"}}, "not a kind configuration"),
        ({"kind_config": {"nodes": ["worker"]}}, "nodes in kind_config has the wrong shape"),
        ({"kind_config": "/no/such/file"}, "cannot be read"),
    ],
)
def test_bad_options_are_refused(options, said):
    with pytest.raises(SeatrialError, match=said):
        checked_settings(options)


LISTS = ["nodes", "extraMounts", "extraPortMappings", "containerdConfigPatches"]
KEYS = st.sampled_from([*LISTS, "networking", "role", "image", "hostPort", "apiServerPort"])
LEAVES = st.sampled_from([None, True, 0, 80, "", "worker"])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3))


@given(st.dictionaries(KEYS, VALUES, min_size=1, max_size=3))
def test_any_kind_config_is_refused_in_words_or_has_every_node_marked(theirs):
    with contextlib.suppress(SeatrialError):
        made = configured(kind_config=theirs, api_port=7443, insecure_registries=["r:5000"])
        assert all(MARK in node["extraMounts"] for node in made["nodes"])
        assert len(set(config.node_names("c", made))) == len(made["nodes"])


def test_official_images_are_pinned_where_the_digest_is_known():
    assert official_image(full_version(None)).startswith("kindest/node:v1.34.3@sha256:")
    assert official_image(full_version("1.32")).startswith("kindest/node:v1.32.11@sha256:")
    assert official_image(full_version("1.30.2")) == "kindest/node:v1.30.2"
    with pytest.raises(SeatrialError, match="No node image is pinned"):
        full_version("1.3")
