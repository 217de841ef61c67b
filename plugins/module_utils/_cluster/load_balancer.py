# SPDX-License-Identifier: GPL-3.0-or-later
"""The controller that gives LoadBalancer Services an address, on every cluster that we make.

The address is the Service's own cluster IP. So it works from every pod and node, no two Services share one, and nothing
has to be allocated or routed. The controller is a shell script around kubectl, which runs beside the API server and so
needs no image.
"""

from __future__ import annotations

from string import Template

from .._clients.kube.nodes import LOAD_BALANCER

UNIT = "seatrial-load-balancer"

# With ipMode Proxy, kube-proxy writes no rules for the address, which would collide with those of the cluster IP.
SCRIPT = Template(r"""
kubectl() { command "${KUBECTL:-kubectl}" --cache-dir=/run/seatrial/kubectl --request-timeout=60s "$@" < /dev/null; }

fields='{.spec.type}|{.spec.loadBalancerClass}|{.status.loadBalancer.ingress}|{.metadata.namespace}|{.metadata.name}'
fields=$fields'|{.metadata.uid}|{.metadata.resourceVersion}|{.spec.clusterIPs[*]}{"\n"}'

while :; do
  if [ -s "$KUBECONFIG" ]; then
    kubectl create configmap $marker --namespace=$marker_namespace > /dev/null 2>&1
    echo new-watch
    kubectl get services --all-namespaces --watch --output="jsonpath=$fields"
  fi
  sleep 1
done | while IFS='|' read -r type class ingress namespace name uid version addresses; do
  # Between two watches, a Service may have lost its address through a change of type that we did not see.
  [ "$type" = new-watch ] && addressed= && continue
  case $yielded in *" $uid"*) continue; esac
  case $addressed in *" $uid"*)
    if [ "$type" != LoadBalancer ]; then
      addressed=${addressed%% $uid*}${addressed#* $uid}
    elif [ -z "$ingress" ]; then
      yielded="$yielded $uid"  # another controller has taken the address away, so the Service is its own
    fi
    continue
  esac
  [ "$type|$class" = "LoadBalancer|" ] || continue
  [ -n "$ingress" ] && addressed="$addressed $uid" && continue
  entries=
  for address in $addresses; do entries=$entries${entries:+,}'{"ip": "'$address'", "ipMode": "Proxy"}'; done
  kubectl patch service "$name" --namespace="$namespace" --subresource=status --type=merge --patch \
    '{"metadata": {"resourceVersion": "'$version'"}, "status": {"loadBalancer": {"ingress": ['"$entries"']}}}'
done
""").safe_substitute(marker=LOAD_BALANCER["name"], marker_namespace=LOAD_BALANCER["namespace"])

_SCRIPT_PATH = f"/etc/{UNIT}.sh"
SYSTEMD_FILES = {
    _SCRIPT_PATH: SCRIPT,
    f"/etc/systemd/system/{UNIT}.service": f"""\
[Unit]
Description=Addresses for LoadBalancer Services, by seatrial.k8s
[Service]
Environment=KUBECONFIG=/etc/kubernetes/admin.conf
ExecStart=/bin/sh {_SCRIPT_PATH}
Restart=always
RestartSec=1
[Install]
WantedBy=multi-user.target
""",
}
"""For a control-plane node that kubeadm has set up, as on kind and on hosts."""
