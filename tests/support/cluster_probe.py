"""For another machine: makes a cluster with the options in the first argument, runs a pod, and removes the cluster.

The last line that it prints is JSON: the cluster's result, with the memory limit that the pod's cgroup has.
"""

import json
import sys
import time

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import PODS
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.packaged_images import BASE_IMAGE
from support.cluster import k8s_cluster

MEMORY_LIMIT = 64 << 20
_REPORT = "cat /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes > /dev/termination-log; true"


def memory_limit_in_pod(cluster, image=BASE_IMAGE):
    client = KubeClient.from_params({"kubeconfig": cluster["kubeconfig"]})
    container = {"name": "probe", "image": image, "command": ["/bin/sh", "-c", _REPORT]}
    container["resources"] = {"limits": {"memory": str(MEMORY_LIMIT)}}
    metadata = {"generateName": "probe-", "namespace": "default"}
    spec = {"containers": [container], "restartPolicy": "Never"}
    pod = client.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    deadline = time.monotonic() + 600
    while pod["status"]["phase"] != "Succeeded":
        assert pod["status"]["phase"] != "Failed" and time.monotonic() < deadline, pod["status"]
        time.sleep(1)
        pod = client.get(PODS, pod["metadata"]["name"], "default")
    return int(pod["status"]["containerStatuses"][0]["state"]["terminated"]["message"])


def main(options):
    try:
        cluster = k8s_cluster(name="probe", timeout="30m", **options)
        assert cluster["verdict"] == "passed", cluster["msg"]
        print(cluster["text"], flush=True)
        cluster["memory_limit"] = memory_limit_in_pod(cluster, *options.get("images", ()))
    finally:
        removal = k8s_cluster(name="probe", state="absent")
    assert removal["verdict"] == "passed", removal["msg"]
    print(json.dumps(cluster))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
