# SPDX-License-Identifier: GPL-3.0-or-later
"""The built-in pod network: each pod is routed on its node, and a VXLAN joins the nodes. It needs no image."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Collection, Mapping

from ...._base.process import run
from ...node_config import cni_config
from ..kubeadm_config import CONFIG_FOLDER
from ..model import HostTask
from ..ports import VXLAN_PORT
from ..programs import installed
from . import addresses, system
from .record import HOME, HostRecord

UNIT = "seatrial-network"
DEVICE = "seatrial0"
CNI_CONFIG_FOLDER = "/etc/cni/net.d"
_VXLAN_OVERHEAD = 50
_OUR_CHAINS = ("KUBE-", "SEATRIAL-", "CNI-")

_SCRIPT = """\
#!/bin/sh
set -eu
[ -e /sys/class/net/{device} ] ||
  ip link add {device} address {mac} mtu {mtu} type vxlan id 1 local {address} dstport {port} nolearning
ip address replace {gateway}/32 dev {device}
ip link set {device} up
# Service addresses need a route, which a host without a default one lacks.
[ -n "$(ip route show default)" ] || ip route replace {services} dev {device}

iptables-restore --wait --noflush <<RULES
*nat
:SEATRIAL-POSTROUTING - [0:0]
-A SEATRIAL-POSTROUTING -s {pods} ! -d {pods} -j MASQUERADE
COMMIT
*filter
:SEATRIAL-FORWARD - [0:0]
-A SEATRIAL-FORWARD -s {pods} -j ACCEPT
-A SEATRIAL-FORWARD -d {pods} -m conntrack --ctstate RELATED,ESTABLISHED,DNAT -j ACCEPT
COMMIT
RULES
hook() {{
  iptables --wait -t "$1" -C "$2" -j "SEATRIAL-$2" 2> /dev/null || iptables --wait -t "$1" -A "$2" -j "SEATRIAL-$2"
}}
hook nat POSTROUTING
hook filter FORWARD

peer() {{
  ip neighbour replace "${{1%/*}}" lladdr "$2" dev {device} nud permanent
  bridge fdb replace "$2" dev {device} dst "$3" self permanent
  ip route replace "$1" via "${{1%/*}}" dev {device} onlink
}}
{peers}"""

_SERVICE = """\
[Unit]
Description=Pod network of seatrial.k8s
Wants=network-online.target
After=network-online.target
Before=kubelet.service
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh {script}
[Install]
WantedBy=multi-user.target
"""


def connect(record: HostRecord, task: HostTask) -> None:
    link = system.text_of(f"/sys/class/net/{addresses.interface_of(task.node.address)}/mtu")
    mtu, path = int(link or 1500) - _VXLAN_OVERHEAD, f"{CONFIG_FOLDER}/network.sh"
    record.write(path, script(task, record.peers, mtu), unit=UNIT)
    record.write(f"{system.UNIT_FOLDER}/{UNIT}.service", _SERVICE.format(script=path), unit=UNIT)
    record.write(
        f"{CNI_CONFIG_FOLDER}/05-seatrial.conflist", cni_config("seatrial", task.node.pods, mtu, f"{HOME}/ipam")
    )
    system.keep_running(record, UNIT)


def script(task: HostTask, peers: Mapping[str, str], mtu: int) -> str:
    others = sorted((pods, address) for pods, address in peers.items() if pods != task.node.pods)
    return _SCRIPT.format(
        device=DEVICE,
        port=VXLAN_PORT,
        mtu=mtu,
        address=task.node.address,
        mac=_mac(task.node.pods),
        gateway=task.node.pods.partition("/")[0],
        pods=task.settings.pod_network,
        services=task.settings.service_network,
        peers="".join(f"peer {pods} {_mac(pods)} {address}\n" for pods, address in others),
    )


def _mac(pods: str) -> str:
    """Every node can work out that of every other."""
    return "02:53:" + ipaddress.ip_network(pods).network_address.packed.hex(":")


def cluster_chains() -> list[str]:
    return sorted({name for family in _families() for name in _chains_in(run([f"{family}-save"]).stdout)})


def disconnect(record: HostRecord) -> None:
    if installed("ip") and record.settings["network_plugin"] == "vxlan":
        run(["ip", "link", "delete", DEVICE])
    for family in _families():
        if undoing := rules_to_undo(run([f"{family}-save"]).stdout, record.chains):
            run([f"{family}-restore", "--wait", "--noflush"], stdin=undoing, doing="Removing the cluster's rules")


def rules_to_undo(saved: str, earlier_chains: Collection[str]) -> str:
    """Input for iptables-restore that removes the chains of a cluster, and the rules that lead into them."""
    lines = []
    for table, body in re.findall(r"^\*(\w+)\n(.*?)^COMMIT", saved, re.MULTILINE | re.DOTALL):
        if ours := [name for name in _chains_in(body) if name not in earlier_chains]:
            jumps = re.findall(r"^-A ((\S+) .*-[jg] (\S+))$", body, re.MULTILINE)
            lines += [f"*{table}", *(f"-F {name}" for name in ours)]
            lines += [f"-D {rule}" for rule, chain, target in jumps if target in ours and chain not in ours]
            lines += [*(f"-X {name}" for name in ours), "COMMIT"]
    return "".join(f"{line}\n" for line in lines)


def _chains_in(saved: str) -> list[str]:
    return [name for name in re.findall(r"^:(\S+)", saved, re.MULTILINE) if name.startswith(_OUR_CHAINS)]


def _families() -> list[str]:
    return [family for family in ("iptables", "ip6tables") if installed(f"{family}-save")]
