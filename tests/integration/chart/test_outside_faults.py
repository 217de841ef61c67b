"""A registry or a chart repository that we cannot reach is no fault of the chart."""

import socket

import pytest

from support.charts import MESSAGE, deployment, helm_verify, hook, statuses, write_chart


@pytest.fixture
def closed_port():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{closed.getsockname()[1]}"


@pytest.mark.parametrize("scheme", ["http", "oci"])
def test_an_unreachable_repository_leaves_the_chart_unchecked(each_helm, chart, closed_port, scheme):
    needs = {"name": "a", "version": "1.0.0", "repository": f"{scheme}://{closed_port}/charts"}
    write_chart(chart, MESSAGE, dependencies=[needs])
    result = helm_verify(chart_ref=chart, stages=["render"], kube_version="1.34.0", binary_path=each_helm)

    assert (result["verdict"], result["findings"], result["failed"]) == ("incomplete", [], True)
    assert "connection refused" in result["msg"] and "Chart.yaml" not in result["text"]


def test_a_pod_that_ran_an_image_closes_its_gap(verify, chart, closed_port, monkeypatch):
    """The node has both images, which the stage is kept from knowing. The hook's pod is gone when the install ends."""
    facts = "ansible_collections.seatrial.k8s.plugins.module_utils._release.images.cluster_facts.ClusterFacts"
    monkeypatch.setattr(f"{facts}.is_loaded", lambda *_: False)
    always = {"imagePullPolicy": "Always"}
    migration = hook("pre-install", "migrate", policy="hook-succeeded", container={**always, "image": "busybox"})
    idle = deployment("idle", replicas=0, container={"image": "never-started:1"})
    write_chart(chart, deployment(container=always), migration, idle)
    result = verify("images install uninstall", registry_mirrors={"*": closed_port})

    assert statuses(result) == {"images": "incomplete", "install": "passed", "uninstall": "passed"}, result["text"]
    assert [gap["what"] for gap in result["not_checked"]] == ["image never-started:1"]
    assert sorted(row["status"] for row in result["images"]) == ["not_checked", "on_nodes", "on_nodes"]
