import functools
import subprocess
import uuid

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import NAMESPACES
from support.charts import helm_verify


@pytest.fixture
def place(client):
    """The name of a namespace that does not exist yet."""
    name = f"chart-{uuid.uuid4().hex[:8]}"
    yield name
    client.delete(NAMESPACES, name)


@pytest.fixture
def chart(tmp_path):
    return tmp_path / "my chart"


@pytest.fixture(params=["helm_path", "helm4_path"])
def each_helm(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def options(kubeconfig, chart, place, helm_path):
    return {"kubeconfig": kubeconfig, "chart_ref": chart, "release_namespace": place, "binary_path": helm_path}


@pytest.fixture
def verify(options):
    def run(stages, **more):
        return helm_verify(**{**options, "stages": stages.split(), "timeout": 120, **more})

    return run


@pytest.fixture
def helm(kubeconfig, helm_path, place):
    """Helm as somebody else would run it."""
    run = functools.partial(subprocess.run, capture_output=True, text=True, check=True)
    return lambda *words: run([helm_path, *map(str, words), "--kubeconfig", kubeconfig, "-n", place]).stdout


@pytest.fixture
def names(kubectl, place):
    """The names of the objects of some kinds in the release's namespace."""

    def listed(kinds):
        words = kubectl("get", kinds, "-n", place, "-o", "jsonpath={.items[*].metadata.name}").split()
        return set(words) - {"kube-root-ca.crt"}

    return listed


@pytest.fixture
def namespace_stands(client, place):
    def stands():
        found = client.get(NAMESPACES, place)
        return bool(found) and "deletionTimestamp" not in found["metadata"]

    return stands
