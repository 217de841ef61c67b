"""An inventory of hosts, each with a real cluster of its own."""

import uuid

import pytest

from support.charts import MESSAGE
from support.cluster import k8s_cluster

LOCAL = {"ansible_connection": "local", "ansible_python_interpreter": "{{ ansible_playbook_python }}"}


def run_on(repository, hosts):
    repository.write("matrix.yml", {"all": {"vars": LOCAL, "hosts": hosts}})
    done = repository.run("-i", "matrix.yml", all=True)
    assert done.returncode == 0, done.stdout
    rows = repository.summary()["cases"]
    servers = {row["host"]: repository.summary(f"reports/{row['report']}")["environment"]["server"] for row in rows}
    return {(row["name"], row["host"]) for row in rows}, servers


def own_cluster(name):
    return {"cluster_setup_provider": "embedded", "cluster_setup_egress": False, "cluster_setup_name": name}


@pytest.mark.slow
def test_different_clusters_each_run_every_case(repository, kubeconfig):
    name = f"matrix-{uuid.uuid4().hex[:6]}"
    repository.chart("charts/a", MESSAGE)
    repository.chart("charts/b", MESSAGE)
    existing = {"cluster_setup_provider": "existing", "cluster_setup_kubeconfig": kubeconfig}

    ran, servers = run_on(repository, {"lab": existing, "fresh": own_cluster(name)})

    assert ran == {(f"charts/{chart}", host) for chart in "ab" for host in ("lab", "fresh")}
    assert len(set(servers.values())) == 2
    assert k8s_cluster(name=name, state="status")["state"] == "absent"


@pytest.mark.slow
def test_equal_hosts_divide_the_cases_and_still_have_a_cluster_each(repository):
    for name in "abc":
        repository.chart(f"charts/{name}", MESSAGE)

    ran, servers = run_on(repository, {"one": own_cluster("seatrial"), "two": own_cluster("seatrial")})

    assert ran == {("charts/a", "one"), ("charts/b", "two"), ("charts/c", "one")}
    assert len(set(servers.values())) == 2
