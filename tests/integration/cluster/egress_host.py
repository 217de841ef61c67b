"""Run by test_other_hosts.py, on a host whose whole network is this script's registries and name server."""

import subprocess
import sys
from pathlib import Path

from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.packaged_images import busybox_layer
from support.cluster import start_cluster
from support.hosts import wait_until
from support.images import SETTINGS
from support.programs import program
from support.registry import Registry

ADDRESS = "192.0.2.1"

subprocess.run([program("busybox"), "ip", "address", "add", f"{ADDRESS}/32", "dev", "lo"], check=True)
# Like systemd-resolved, the name server listens on a loopback address.
Path("/etc/resolv.conf").write_text("nameserver 127.0.0.53\n")
Path("Corefile").write_text(f". {{\n bind 127.0.0.53\n hosts {{\n {ADDRESS} registry.test\n }}\n}}\n")
subprocess.Popen([program("coredns")], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

with Registry("/tmp", host=ADDRESS) as distant, Registry("/tmp") as local:
    for registry in (distant, local):
        registry.push_image("shop/web", "1", layer=busybox_layer(SETTINGS))
    named = f"registry.test:{distant.port}"
    options = {"insecure_registries": [named], "registry_mirrors": {"mirrored.test": local.url}}
    kubectl = [program("kubectl"), "--kubeconfig", start_cluster("egress", egress=sys.argv[1] == "on", **options)]

    def outcome(pod):
        reasons = "-o=jsonpath={.status.containerStatuses[0].state.*.reason}"
        reason = subprocess.check_output([*kubectl, "get", "pod", pod, reasons], text=True)
        return reason != "ContainerCreating" and reason.replace("ImagePullBackOff", "ErrImagePull")

    fetch = ["/bin/timeout", "20", "/bin/wget", "-qO-", f"http://{named}/v2/_catalog"]
    for pod, image in (("pulled", f"{named}/shop/web:1"), ("mirrored", "mirrored.test/shop/web:1")):
        subprocess.run([*kubectl, "run", pod, f"--image={image}", "--restart=Never", "--", *fetch], check=True)
    outcomes = [f"{pod}: {wait_until(lambda pod=pod: outcome(pod))}" for pod in ("pulled", "mirrored")]
    subprocess.run([*kubectl, "get", "events", "--field-selector=type=Warning"], check=True)
    print(*outcomes, sep="\n")
