"""A pod with a PersistentVolumeClaim, to show that a restarted cluster has its data."""

import json
import subprocess

from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.packaged_images import BASE_IMAGE
from support.hosts import wait_until
from support.programs import program

_CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}
_POD = {
    "containers": [
        {
            "name": "store",
            "image": BASE_IMAGE,
            "command": ["sleep", "9999"],
            "volumeMounts": [{"name": "data", "mountPath": "/data"}],
        }
    ],
    "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "store"}}],
}


def kubectl(cluster, *words, stdin=""):
    command = [program("kubectl"), "--kubeconfig", cluster["kubeconfig"], *words]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def store_data(cluster):
    for kind, spec in (("PersistentVolumeClaim", _CLAIM), ("Pod", _POD)):
        manifest = {"apiVersion": "v1", "kind": kind, "metadata": {"name": "store"}, "spec": spec}
        kubectl(cluster, "create", "--filename=-", stdin=json.dumps(manifest))
    _in_pod(cluster, "echo 42 > /data/order && chmod 700 /data")


def assert_restarted_with_data(cluster):
    assert (cluster["verdict"], cluster.get("restarted"), cluster["created"]) == ("passed", True, False), cluster
    assert all(node["ready"] for node in cluster["nodes"])
    assert _in_pod(cluster, "cat /data/order; stat -c %a /data").split() == ["42", "700"]
    look_up = "nslookup -timeout=2 kubernetes.default.svc.cluster.local || true"
    wait_until(lambda: "10.96.0.1\n" in _in_pod(cluster, look_up))


def _in_pod(cluster, script):
    kubectl(cluster, "wait", "pod/store", "--for=condition=Ready", "--timeout=4m")
    return kubectl(cluster, "exec", "store", "--", "sh", "-c", script)
