# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_cluster
short_description: Create, inspect and remove a throwaway Kubernetes cluster
description:
  - Brings a real cluster up on the task's host, loads images into it, reports on it, and removes it.
  - A cluster that has stopped, for example at a reboot, is started again with its data.
  - The kubeconfig goes to a file of its own. C(~/.kube/config) and the host's kernel settings are left alone.
  - Apart from O(addons), only clusters that this module created are changed.
    It also removes those that interrupted runs left behind.
  - The connection options apply to O(provider=existing) alone. With another provider they cause a warning.
author: seatrial.k8s contributors
version_added: 1.0.0
extends_documentation_fragment:
  - seatrial.k8s.connection
  - seatrial.k8s.kind
  - seatrial.k8s.programs
requirements:
  - kubernetes
  - cryptography, for O(provider=embedded)
  - git, only to download O(addons)
  - py-rattler, only to download programs that are missing
options:
  name:
    description: The cluster's name, of up to 40 lower-case letters, digits and hyphens.
    type: str
    default: seatrial
  state:
    description: V(status) only reports.
    type: str
    choices: [present, absent, status]
    default: present
  provider:
    description:
      - V(kind) runs each node as a container in Docker or Podman.
      - V(embedded) runs upstream Kubernetes in private Linux namespaces, with no container engine.
        Without root it gives a control plane alone.
      - V(existing) reports on the cluster that the connection options name, and changes nothing but to add O(addons).
      - V(auto) takes our cluster of that name if there is one, and else V(kind) where an engine answers and a node
        image can be had, and else V(embedded).
        It never takes V(existing), and never V(embedded) on a remote host.
    type: str
    choices: [auto, kind, embedded, existing]
    default: auto
  lifetime:
    description:
      - V(kept) lasts until O(state=absent). V(run) ends with the Ansible run at the latest, even one that is killed.
        On a remote host, the next run from the same controller removes what an ended run has left.
      - An existing cluster keeps its lifetime, except that V(kept) turns another run's throwaway into a kept cluster.
      - With V(run) and the default O(name), runs at the same time get C(seatrial-2) and so on; see RV(name).
    type: str
    choices: [kept, run]
    default: kept
  replace:
    description: Whether a cluster of this name that has other settings, or has stopped, is replaced by an empty one.
    type: bool
    default: false
  force:
    description: With O(state=absent), whether to remove the cluster even though another run may still be using it.
    type: bool
    default: false
  timeout:
    description: How long a new or restarted cluster may take to become Ready, in seconds or as a Go duration.
    type: raw
    default: 5m
  egress:
    description: Whether an embedded cluster can reach other machines. A new one can, unless this is V(false).
    type: bool
  control_plane_only:
    description: Whether a new embedded cluster has no node, even for root. That is enough for dry runs.
    type: bool
    default: false
  api_port:
    description: The API server's port on 127.0.0.1. By default a free one.
    type: int
  registry_mirrors:
    description: For each registry, such as C(docker.io), the URLs of mirrors to try before it.
    type: dict
  insecure_registries:
    description: Registries, as C(host:port), that speak plain HTTP.
    type: list
    elements: str
  images:
    description: Images to load from the host's container engine. The embedded provider takes only O(image_archives).
    type: list
    elements: str
  image_archives:
    description:
      - Image archives on the controller, as C(docker save) or an OCI tool writes them, compressed or not.
      - An image that is already loaded is not loaded again. C(seatrial.local/busybox:1) is always loaded.
    type: list
    elements: path
  addons:
    description:
      - What charts commonly assume of a cluster. The names are V(monitoring-crds), V(gateway-api-crds),
        V(cert-manager), V(metrics-server) and V(ingress-controller).
      - They come from upstream at pinned versions, are cached for offline use, and must be ready within O(timeout).
      - They are installed with O(provider=existing) too, and stay there. No object that exists is changed, and a
        cluster that has its own gets no second one.
    type: list
    elements: str
    version_added: 1.2.0
  remote_src:
    description: Whether O(image_archives) are on the task's host.
    type: bool
    default: false
  fail_on:
    description: With V(never), an error is returned as RV(verdict=failed) with C(msg), and the task does not fail.
    type: str
    choices: [error, never]
    default: error
  controller:
    description: Internal. The action plugin names the Ansible run in it, for O(lifetime=run).
    type: dict
attributes:
  check_mode:
    description: Predicts the change. Creates and downloads nothing.
    support: full
  diff_mode:
    description: Shows the cluster's settings and images, before and after.
    support: full
"""

EXAMPLES = r"""
- name: Start a cluster for this run, with our image in it
  seatrial.k8s.k8s_cluster:
    lifetime: run
    image_archives: [build/shop.tar]
  register: cluster

- name: Verify a chart on it
  seatrial.k8s.helm_verify:
    kubeconfig: "{{ cluster.kubeconfig }}"
    chart_ref: charts/shop

- name: Remove it
  seatrial.k8s.k8s_cluster:
    name: "{{ cluster.name }}"
    state: absent
"""

RETURN = r"""
name:
  description: The cluster's name.
  type: str
  returned: always
verdict:
  description: V(passed), or V(failed) after an error.
  type: str
  returned: always
provider:
  description: The cluster's provider.
  type: str
  returned: always
provider_reason:
  description: Why that provider was taken.
  type: str
  returned: always
state:
  description:
    - V(present), V(absent), V(stopped) for a cluster of ours whose processes have ended, or V(unknown).
    - In check mode, a cluster that would be created is V(absent).
  type: str
  returned: always
kubeconfig:
  description:
    - The path of the kubeconfig on the task's host. The file exists only while the cluster does.
    - For O(provider=existing), the path given, if any.
  type: str
  returned: always
context:
  description: The context to use in that kubeconfig.
  type: str
  returned: always
server:
  description: The API server's URL.
  type: str
  returned: always
version:
  description: The Kubernetes version.
  type: str
  returned: always
created:
  description: Whether this task created the cluster.
  type: bool
  returned: always
restarted:
  description: Whether this task started a stopped cluster again, with its data.
  type: bool
  returned: for O(state=present) and O(state=absent), unless O(provider=existing)
throwaway:
  description: Whether the cluster belongs to this run, which should remove it when done.
  type: bool
  returned: always
runs_pods:
  description: Whether a node is Ready. Null if the user may not list nodes.
  type: bool
  returned: always
nodes:
  description:
    Each node's C(name), C(ready), C(provider_id), C(kubelet_version), C(runtime), C(architecture) and
    C(os_image).
  type: list
  elements: dict
  returned: always
images:
  description: The full references of the loaded images.
  type: list
  elements: str
  returned: always
addons:
  description:
    - For each of O(addons), its C(name), C(version), C(changed), C(text) and C(state), and in C(kept) the objects that
      were there before.
    - The state is V(present), V(provided) if the cluster has its own, or V(crds_only) if it has no nodes.
  type: list
  elements: dict
  returned: always
leftovers:
  description: The other clusters that were removed because interrupted runs had left them.
  type: list
  elements: str
  returned: for O(state=present) and O(state=absent)
clusters:
  description: The names of all our clusters on the host.
  type: list
  elements: str
  returned: for O(state=status)
seconds:
  description: How long the task took.
  type: float
  returned: always
text:
  description: The result in a few lines.
  type: str
  returned: always
"""

from ..module_utils._base.module import run_module
from ..module_utils._cluster.api import manage
from ..module_utils._cluster.options import ARGUMENT_SPEC


def main() -> None:
    run_module(ARGUMENT_SPEC, manage)


if __name__ == "__main__":
    main()
