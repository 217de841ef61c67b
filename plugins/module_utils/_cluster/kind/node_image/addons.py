# SPDX-License-Identifier: GPL-3.0-or-later
"""Pod network, volumes and cluster DNS for a node that is built from packages.

No distribution packages kindnet or the local-path provisioner, so small agents on each node do their jobs. They use
the kubelet's credentials, and kind applies the manifests that grant them their rights. With `disableDefaultCNI` the
network agent therefore never gets to act.
"""

from __future__ import annotations

from ...node_config import PLAIN_COREFILE_MANIFEST, cni_config

_PROVISIONER = "seatrial.k8s/local-path"

# The shell fills in the subnet and the MTU, which is a number and so loses its quotes.
_CNI_CONFIG = cni_config("node", "$1", "@MTU@", "/run/cni-ipam").replace('"@MTU@"', "$(cat /sys/class/net/eth0/mtu)")

_AWAIT_KUBELET = """#!/bin/bash
set -euo pipefail
until [ -s "$KUBECONFIG" ]; do sleep 0.5; done
# Starting kubectl over and over would slow the API server that it waits for.
server=$(sed -nE 's|.*server: https://(.*):([0-9]+)$|\\1/\\2|p' "$KUBECONFIG")
until (: < "/dev/tcp/$server") 2> /dev/null; do sleep 0.5; done
"""

_NETWORK = (
    _AWAIT_KUBELET
    + r"""
subnet=$(kubectl --namespace kube-system get configmap node-network --output 'jsonpath={.data.podSubnet}')
masquerade=(POSTROUTING --source "$subnet" ! --destination "$subnet" --jump MASQUERADE)
iptables --wait --table nat --check "${masquerade[@]}" 2> /dev/null ||
  iptables --wait --table nat --append "${masquerade[@]}"

configure_pods() {
  [ ! -s /etc/cni/net.d/10-node.conflist ] || return 0
  # The node is Ready once this file exists, and by then Services should work. There may be no kube-proxy, though.
  for _ in {1..150}; do
    if [[ $(iptables --wait --table nat --list-rules) = *KUBE-SVC-* ]]; then break; fi
    sleep 0.2
  done
  cat > /etc/cni/net.d/10-node.conflist <<JSON
@CNI_CONFIG@
JSON
}

while IFS='|' read -r node pods address; do
  if [ -z "$pods" ] || [ -z "$address" ]; then continue; fi
  if [ "$node" = "$HOSTNAME" ]; then configure_pods "$pods"; else ip route replace "$pods" via "$address"; fi
done < <(kubectl get nodes --watch --output \
  'jsonpath={.metadata.name}|{.spec.podCIDR}|{.status.addresses[?(@.type=="InternalIP")].address}{"\n"}')
""".replace("@CNI_CONFIG@", _CNI_CONFIG)
)

_PROVISION = (
    _AWAIT_KUBELET
    + r"""
fields='{.status.phase}|{.metadata.annotations.volume\.kubernetes\.io/storage-provisioner}'
fields+='|{.metadata.annotations.volume\.kubernetes\.io/selected-node}|{.spec.volumeMode}|{.metadata.namespace}'
fields+='|{.metadata.name}|{.metadata.uid}|{.spec.storageClassName}|{.spec.resources.requests.storage}'
fields+='|{.spec.accessModes}{"\n"}'

while IFS='|' read -r phase provisioner node mode namespace name uid class size access; do
  [ "$phase $provisioner $node $mode" = "Pending @PROVISIONER@ $HOSTNAME Filesystem" ] || continue
  install -d -m 0777 "/var/local-path/pvc-$uid"
  kubectl create --validate=false --filename - <<JSON || kubectl get persistentvolume "pvc-$uid"
{"apiVersion": "v1", "kind": "PersistentVolume",
 "metadata": {"name": "pvc-$uid", "labels": {"seatrial.k8s/node": "$HOSTNAME"},
              "annotations": {"pv.kubernetes.io/provisioned-by": "@PROVISIONER@"}},
 "spec": {"storageClassName": "$class", "capacity": {"storage": "$size"}, "accessModes": $access,
          "persistentVolumeReclaimPolicy": "$(kubectl get storageclass "$class" --output 'jsonpath={.reclaimPolicy}')",
          "claimRef": {"namespace": "$namespace", "name": "$name", "uid": "$uid"},
          "hostPath": {"path": "/var/local-path/pvc-$uid", "type": "Directory"},
          "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [
            {"key": "kubernetes.io/hostname", "operator": "In", "values": ["$HOSTNAME"]}]}]}}}}
JSON
done < <(kubectl get persistentvolumeclaims --all-namespaces --watch --output "jsonpath=$fields")
""".replace("@PROVISIONER@", _PROVISIONER)
)

_RECLAIM = (
    _AWAIT_KUBELET
    + r"""
while IFS='|' read -r state name; do
  [ "$state" = "Released Delete" ] || continue
  rm -rf "/var/local-path/$name"
  kubectl delete persistentvolume "$name" --ignore-not-found --wait=false
done < <(kubectl get persistentvolumes --selector "seatrial.k8s/node=$HOSTNAME" --watch --output \
  'jsonpath={.status.phase} {.spec.persistentVolumeReclaimPolicy}|{.metadata.name}{"\n"}')
"""
)

AGENTS = {"node-network": _NETWORK, "node-provision": _PROVISION, "node-reclaim": _RECLAIM}

_GRANT = """---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{name: {name}}}
rules: [{rules}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{name: {name}}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {name}}}
subjects: [{{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:nodes"}}]
"""

# The first line is the phrase that makes kind fill in the pod subnet.
_NETWORK_MANIFEST = """# would you kindly template this file
apiVersion: v1
kind: ConfigMap
metadata: {name: node-network, namespace: kube-system}
data: {podSubnet: "{{ .PodSubnet }}"}
""" + _GRANT.format(
    name="node-network",
    rules='{apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}, '
    '{apiGroups: [""], resources: [configmaps], resourceNames: [node-network], verbs: [get]}',
)

_STORAGE_MANIFEST = f"""apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard
  annotations: {{storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: {_PROVISIONER}
volumeBindingMode: WaitForFirstConsumer
""" + _GRANT.format(
    name="node-volumes",
    rules='{apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch]}, '
    '{apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch, create, delete]}, '
    "{apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get]}",
)

# kind applies the storage manifest, so that can replace the Corefile.
MANIFESTS = {
    "/kind/manifests/default-cni.yaml": _NETWORK_MANIFEST,
    "/kind/manifests/default-storage.yaml": _STORAGE_MANIFEST + PLAIN_COREFILE_MANIFEST,
}
