#!/usr/bin/python
# SPDX-License-Identifier: GPL-3.0-or-later
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: operator_bundle
short_description: Write the OLM bundle of an operator's release
version_added: 1.2.0
author: seatrial.k8s contributors
description:
  - Writes C(bundle/) and C(bundle.Dockerfile) in a project of M(seatrial.k8s.operator_scaffold), from the base
    ClusterServiceVersion, the CRDs, the RBAC rules, the webhooks and the samples in its C(config/).
  - The project's C(make bundle) runs it, after C(make manifests).
attributes:
  check_mode:
    description: Reports whether the bundle would change, and writes nothing.
    support: full
  diff_mode:
    description: Shows no difference.
    support: none
options:
  dest:
    description: The project's folder, on the task's host.
    type: path
    required: true
  version:
    description: The release's semantic version, such as V(1.2.0).
    type: str
    required: true
  image:
    description: The operator's image, with a tag or a digest; C(NAME:VERSION) by default.
    type: str
  channels:
    description: The channels that offer this release.
    type: list
    elements: str
    default: [alpha]
  default_channel:
    description: The channel that a subscription follows if it names none.
    type: str
"""

EXAMPLES = r"""
- name: Write the bundle of release 1.2.0
  seatrial.k8s.operator_bundle:
    dest: memcached-operator
    version: 1.2.0
    image: registry.example.com/memcached-operator:1.2.0
    channels: [stable]
"""

RETURN = r"""
name:
  description: The name of the ClusterServiceVersion.
  returned: success
  type: str
files:
  description: The bundle's files, relative to O(dest).
  returned: success
  type: list
  elements: str
"""

from ..module_utils._base.module import run_module
from ..module_utils._operator.build.bundle import ARGUMENT_SPEC, write_bundle


def main() -> None:
    run_module(ARGUMENT_SPEC, write_bundle)


if __name__ == "__main__":
    main()
