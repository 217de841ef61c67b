# SPDX-License-Identifier: GPL-3.0-or-later
"""How a node that is built from packages boots: its entry point, systemd units and containerd settings."""

from __future__ import annotations

from ...node_config import containerd_config

ENTRYPOINT = "/usr/local/bin/entrypoint"
COMMON_IMAGES = "/kind/images/common.tar"
CONTROL_PLANE_IMAGES = "/kind/images/control-plane.tar"

SHIELD_KERNEL = r"""#!/bin/bash
set -euo pipefail

# A node is privileged and shares the host's kernel. Only the network settings are its own.
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys
mount -o remount,bind,ro /sys

# The kubelet insists on these values, so it is shown plain files that hold them.
mkdir -p /run/sysctl
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=/run/sysctl/$(basename "${setting%=*}")
  echo "${setting#*=}" > "$file"
  mount --bind "$file" "/proc/sys/${setting%=*}"
done
"""

_START_NODE = r"""echo 1 > /proc/sys/net/ipv4/ip_forward
echo 1 > /proc/sys/net/bridge/bridge-nf-call-iptables || true
mount --make-rshared /

[ -s /etc/ssl/certs/ca-certificates.crt ] ||
  cat /usr/share/ca-certificates/mozilla/*.crt > /etc/ssl/certs/ca-certificates.crt
[ -s /etc/machine-id ] || tr -d - < /proc/sys/kernel/random/uuid > /etc/machine-id

# The engine's resolver listens on the node's loopback, which pods cannot reach, so node-dns relays to it.
address=$(ip -4 -o address show dev eth0 | sed -E 's|.* inet ([0-9.]+)/.*|\1|;q')
echo "nameserver $address" > /run/pod-resolv.conf
printf '.:53 {\n  bind %s\n  forward . /etc/resolv.conf\n}\n' "$address" > /run/node-dns.conf

# The engine may give a restarted node another address, and kubeadm has written the old one into these files.
earlier=$(cat /kind/address 2> /dev/null || true)
if [ -n "$earlier" ] && [ "$earlier" != "$address" ]; then
  for file in /kind/kubeadm.conf /var/lib/kubelet/kubeadm-flags.env /etc/kubernetes/{*.conf,manifests/*.yaml}; do
    [ ! -f "$file" ] || sed -i "s/\b${earlier//./\\.}\b/$address/g" "$file"
  done
  if [ -f /etc/kubernetes/manifests/kube-apiserver.yaml ]; then
    rm -f /etc/kubernetes/pki/apiserver.{crt,key}
    kubeadm init phase certs apiserver --config /kind/kubeadm.conf
  fi
fi
echo "$address" > /kind/address

# On cgroup v1, systemd would also mount the v2 hierarchy, in which the node may have no group of its own.
exec /lib/systemd/systemd systemd.legacy_systemd_cgroup_controller=1
"""

_LOAD_IMAGES = f"""#!/bin/bash
set -euo pipefail
exec 9> /run/load-images.lock
flock 9
load() {{
  [ ! -e "/var/lib/loaded-${{1##*/}}" ] || return 0
  ctr --namespace k8s.io images import "$1"
  touch "/var/lib/loaded-${{1##*/}}"
}}
load {COMMON_IMAGES}
[ ! -e /etc/kubernetes/manifests/kube-apiserver.yaml ] || load {CONTROL_PLANE_IMAGES}
"""

# Flags win over the configuration that kind writes, so that plain `kind create cluster --image` works too.
_KUBELET_FLAGS = (
    "--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf "
    "--config=/var/lib/kubelet/config.yaml --cgroup-driver=cgroupfs --cgroup-root=/ --oom-score-adj=0 "
    "--feature-gates=KubeletInUserNamespace=true --resolv-conf=/run/pod-resolv.conf"
)

_UNUSED_SNAPSHOTTERS = [f"io.containerd.snapshotter.v1.{name}" for name in ("aufs", "btrfs", "devmapper", "zfs")]

_SERVICES = {
    "systemd-journald": """[Unit]
DefaultDependencies=no
Requires=systemd-journald.socket
After=systemd-journald.socket
[Service]
Type=notify
ExecStart=/lib/systemd/systemd-journald
FileDescriptorStoreMax=256
StandardOutput=null
""",
    "containerd": """[Service]
Type=notify
ExecStart=/usr/bin/containerd
Delegate=yes
KillMode=process
Restart=always
TasksMax=infinity
""",
    # A head start for the kubelet, which makes sure of the images. The boot cannot wait: kind allows it 30 s.
    "node-images": "[Unit]\nAfter=containerd.service\n[Service]\nExecStart=/usr/local/bin/load-images\n",
    "kubelet": f"""[Unit]
After=containerd.service
ConditionPathExists=/var/lib/kubelet/config.yaml
StartLimitIntervalSec=0
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStartPre=/usr/local/bin/load-images
ExecStart=/usr/bin/kubelet {_KUBELET_FLAGS} $KUBELET_KUBEADM_ARGS
TimeoutStartSec=5min
Restart=always
RestartSec=1
""",
    "node-dns": "[Service]\nExecStart=/usr/bin/coredns -quiet -conf /run/node-dns.conf\nRestart=always\n",
}

_AGENT_SERVICE = """[Unit]
StartLimitIntervalSec=0
[Service]
ExecStart=/usr/local/bin/{name}
Environment=KUBECONFIG=/etc/kubernetes/kubelet.conf HOME=/root
Restart=always
RestartSec=1
"""

_UNITS = {
    "sysinit.target": (
        "[Unit]\nDefaultDependencies=no\nWants=systemd-journald.service\nAfter=systemd-journald.service\n"
    ),
    "basic.target": "[Unit]\nDefaultDependencies=no\nRequires=sysinit.target\nAfter=sysinit.target\n",
    "systemd-journald.socket": (
        "[Unit]\nDefaultDependencies=no\n[Socket]\nListenStream=/run/systemd/journal/stdout\n"
        "ListenDatagram=/run/systemd/journal/socket\nPassCredentials=yes\n"
    ),
    "shutdown.target": "[Unit]\nDefaultDependencies=no\n",
    "halt.target": (
        "[Unit]\nDefaultDependencies=no\nRequires=shutdown.target\nAfter=shutdown.target\nSuccessAction=exit-force\n"
    ),
}


def programs() -> dict[str, str]:
    """Scripts by their path in the node."""
    return {ENTRYPOINT: SHIELD_KERNEL + _START_NODE, "/usr/local/bin/load-images": _LOAD_IMAGES}


def settings(pause_image: str, agents: list[str]) -> dict[str, str]:
    """Plain files by their path in the node. These units are the only ones that its systemd has."""
    services = {**_SERVICES, **{name: _AGENT_SERVICE.format(name=name) for name in agents}}
    units = {**_UNITS, **{f"{name}.service": text for name, text in services.items()}}
    wanted = " ".join(f"{name}.service" for name in services)
    # kind waits for this description on the console.
    units["default.target"] = f"[Unit]\nDescription=Multi-User System\nWants={wanted}\n"
    return {
        **{f"/etc/systemd/system/{name}": text for name, text in units.items()},
        "/etc/systemd/journald.conf": "[Journal]\nReadKMsg=no\nAudit=no\nRateLimitBurst=0\n",
        "/etc/containerd/config.toml": containerd_config(
            pause_image=pause_image,
            cni_folder="/opt/cni/bin",
            snapshotter="overlayfs",
            confined=True,
            general={"disabled_plugins": _UNUSED_SNAPSHOTTERS},
            cri={"disable_hugetlb_controller": True},
        ),
        "/etc/passwd": "root:x:0:0:root:/root:/bin/bash\n",
        "/etc/group": "root:x:0:\n",
        "/etc/machine-id": "",
    }
