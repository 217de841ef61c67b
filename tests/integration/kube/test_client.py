import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import (
    CONFIG_MAPS,
    NAMESPACES,
    discover,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.errors import (
    ApiError,
    UnknownKind,
    Unreachable,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.namespaces import ensure_namespace
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.watcher import Watches
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.health.assess import assess


def config_map(namespace, **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "namespace": namespace}, "data": data}


def test_kinds_are_found_as_kubectl_spells_them(client):
    found = {
        client.resource_named(name) for name in ("deploy", "Deployment", "deployments.apps", "deployments.v1.apps")
    }
    assert found == {client.resource("apps/v1", "Deployment")}
    with pytest.raises(UnknownKind, match="Did you mean 'deployment'"):
        client.resource_named("deploymnt")


def test_discovery_for_older_servers_finds_the_same(client):
    older = discover(lambda path: client.request("GET", path, retry_seconds=0)).by_name("sts")
    assert older == client.resource_named("sts")
    assert "scale" in older.subresources


def test_a_watch_follows_changes_and_deletion(client, namespace):
    with Watches(client) as watches:
        watch = watches.of(CONFIG_MAPS, namespace)
        client.create(config_map(namespace, n="1"))
        client.apply(config_map(namespace, n="2"))
        assert watches.wait_until(lambda: (watch.get("a") or {}).get("data") == {"n": "2"}, 60)
        assert not client.delete(CONFIG_MAPS, "a", namespace, uid="someone-elses")
        assert client.delete(CONFIG_MAPS, "a", namespace)
        assert watches.wait_until(lambda: watch.get("a") is None, 60)


def test_creating_waits_out_a_terminating_namespace(client, namespace):
    before = client.get(NAMESPACES, namespace)["metadata"]["uid"]
    assert not ensure_namespace(client, namespace)
    client.delete(NAMESPACES, namespace)
    assert ensure_namespace(client, namespace, timeout=180)
    assert client.get(NAMESPACES, namespace)["metadata"]["uid"] != before


def test_a_wrong_token_is_not_rescued_by_the_kubeconfigs_certificate(kubeconfig):
    with pytest.raises(Unreachable, match="wrong or have expired"):
        KubeClient.from_params({"kubeconfig": kubeconfig, "api_key": "expired"}).list(NAMESPACES)


def test_impersonation_carries_every_group(kubeconfig):
    as_ada = {"kubeconfig": kubeconfig, "impersonate_user": "ada"}
    with pytest.raises(ApiError, match='User "ada" cannot list'):
        KubeClient.from_params(as_ada).list(NAMESPACES)
    assert KubeClient.from_params({**as_ada, "impersonate_groups": ["system:masters", "other"]}).list(NAMESPACES)


def test_a_job_is_ready_when_it_completes_and_failed_when_it_fails(client, kubectl, namespace):
    for name in ("true", "false"):
        spec = {"restartPolicy": "Never", "containers": [{"name": "a", "image": "busybox:1.36", "command": [name]}]}
        job = {"metadata": {"name": f"is-{name}"}, "spec": {"backoffLimit": 0, "template": {"spec": spec}}}
        kubectl("-n", namespace, "create", "-f-", stdin={"apiVersion": "batch/v1", "kind": "Job", **job})
    with Watches(client) as watches:
        jobs = watches.of(client.resource_named("job"), namespace)
        watches.wait_until(lambda: all(assess(job).state != "progressing" for job in jobs.objects()), 120)
        assert [assess(jobs.get(name)).state for name in ("is-true", "is-false")] == ["ready", "failed"]


def test_the_servers_certificate_is_checked_unless_the_user_turns_that_off(kubeconfig):
    config = yaml.safe_load(Path(kubeconfig).read_text())
    cluster = config["clusters"][0]["cluster"]
    cluster["tls-server-name"] = "another.invalid"
    with pytest.raises(Unreachable, match="its certificate is"):
        KubeClient.from_params({"kubeconfig": config}).version()
    del cluster["tls-server-name"], cluster["certificate-authority-data"]
    with pytest.raises(Unreachable, match="its certificate is not trusted"):
        KubeClient.from_params({"kubeconfig": config}).version()
    assert KubeClient.from_params({"kubeconfig": config, "validate_certs": False}).get(NAMESPACES, "default")


def test_a_client_key_needs_no_temporary_file_and_no_slow_import(kubeconfig, tmp_path):
    script = (
        f"import os, sys; from {KubeClient.__module__} import KubeClient; "
        f"KubeClient.from_params({{'kubeconfig': {str(kubeconfig)!r}}}).version(); "
        "print('kubernetes' in sys.modules, os.listdir(os.environ['TMPDIR']))"
    )
    env = {**os.environ, "TMPDIR": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True) == "False []\n"
