# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: kind_node_image
short_description: Build a kind node image from packages
description:
  - Assembles a node image, with cluster DNS and a default StorageClass, from Debian and conda-forge packages, and
    caches it as an archive. That needs no registry, no container engine and no root.
  - M(seatrial.k8s.k8s_cluster) loads the cached image into the engine when it needs it.
author: seatrial.k8s contributors
version_added: 1.0.0
extends_documentation_fragment:
  - seatrial.k8s.programs
requirements:
  - Debian 12 or 13, with the processor that the nodes will have
  - py-rattler, unless the image or its programs are in the cache
options:
  kubernetes_version:
    description: A version that conda-forge has, in quotes, such as V("1.34.3"), which is the default.
    type: raw
attributes:
  check_mode:
    description: Predicts the change. Builds and downloads nothing.
    support: full
  diff_mode:
    description: There is nothing to compare.
    support: none
"""

EXAMPLES = r"""
- name: Build the node image
  seatrial.k8s.kind_node_image:
  register: node

- name: Take it to a host that has no network
  ansible.builtin.copy:
    src: "{{ node.archive }}"
    dest: /srv/images/kind-node.tar
    mode: "0644"
  delegate_to: offline-host
"""

RETURN = r"""
verdict:
  description: Always V(passed), so that M(seatrial.k8s.conclude) accepts the result.
  type: str
  returned: success
image:
  description: The image's name and tag.
  type: str
  returned: success
archive:
  description: The archive, for C(docker load). Null in check mode if it has not been built.
  type: str
  returned: success
"""

from ..module_utils._base.module import run_module
from ..module_utils._clients.programs.api import PROGRAMS_SPEC
from ..module_utils._cluster.kind.images import build_packaged_image

ARGUMENT_SPEC = {"kubernetes_version": {"type": "raw"}, **PROGRAMS_SPEC}


def main() -> None:
    run_module(ARGUMENT_SPEC, build_packaged_image)


if __name__ == "__main__":
    main()
