#!/usr/bin/python
# SPDX-License-Identifier: GPL-3.0-or-later
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: operator_image
short_description: Compile and test an operator, and make its image
version_added: 1.0.0
author: seatrial.k8s contributors
description:
  - Takes a project through the stages C(generate), C(compile), C(unit-test), C(package) and C(push), and stops at the
    first that fails. The role C(seatrial.k8s.operator_build) goes on to prove the image on a cluster.
  - In a project from M(seatrial.k8s.operator_scaffold), types and RBAC markers that were edited by hand reach the CRDs
    and the chart, and the output goes to its C(bin) folder.
  - Any other kubebuilder project is left as it is. Its kustomize config becomes a chart in the cache folder.
  - The image's tag is a hash of its content.
extends_documentation_fragment:
  - seatrial.k8s.programs
attributes:
  check_mode:
    description: Builds and downloads nothing. Reports a change if a file is newer than the last image.
    support: full
  diff_mode:
    description: Returns no diff.
    support: none
options:
  dest:
    description: The project's folder, on the task's host.
    type: path
    required: true
  image:
    description: The image's name without a tag; C(seatrial.local/NAME) by default.
    type: str
  architectures:
    description:
      - The processors to build for; this host's by default.
      - V(amd64) and V(arm64), and for Go also V(riscv64), V(ppc64le) and V(s390x).
    type: list
    elements: str
  base_image:
    description:
      - The image to build on. By default there is none, and no registry is asked.
      - A Python operator then gets Python and a C library from conda-forge.
    type: str
  builder:
    description:
      - V(engine) builds the project's Dockerfile in Docker or Podman, and V(none) assembles the image without one.
      - V(auto) takes the engine if one answers and the scaffold wrote the project.
      - An architecture other than the engine's own is always assembled.
    type: str
    choices: [auto, engine, none]
    default: auto
  run_tests:
    description: Run C(go vet) and C(go test), or ruff, mypy and pytest.
    type: bool
    default: true
  go_binary:
    description: The Go to use; by default the one on E(PATH).
    type: path
  go_proxy:
    description: The value of E(GOPROXY) for the build.
    type: str
  kustomization:
    description: The folder that deploys a kubebuilder project, relative to O(dest).
    type: str
    default: config/default
  push:
    description: Push the image to the registry in O(image). Several architectures go under one tag.
    type: bool
    default: false
  registry_username:
    description: The user at the registry of O(image). By default your Docker logins apply.
    type: str
  registry_password:
    description: That user's password or token.
    type: str
  registry_ca_cert:
    description: A file on the task's host with the certificate that signs the registry's.
    type: path
  registry_insecure:
    description: Allow that registry plain HTTP, or a certificate that cannot be verified.
    type: bool
    default: false
  fail_on:
    description: Whether a failed stage fails the task. The whole result is returned either way.
    type: str
    choices: [error, never]
    default: error
seealso:
  - module: seatrial.k8s.operator_scaffold
"""

EXAMPLES = r"""
- name: Build for two architectures and push
  seatrial.k8s.operator_image:
    dest: memcached-operator
    image: registry.example.com/platform/memcached-operator
    architectures: [amd64, arm64]
    push: true
    registry_username: ci
    registry_password: "{{ registry_token }}"
  register: built

- name: Install it
  seatrial.k8s.helm_verify:
    chart_ref: "{{ built.chart_path }}"
    remote_src: true
    release_name: "{{ built.name }}"
    release_namespace: "{{ built.namespace }}"
    release_values: "{{ built.chart_values }}"
    stages: [preflight, install, health]
  when: not ansible_check_mode  # which makes no image
"""

RETURN = r"""
verdict:
  description: V(passed) or V(failed).
  returned: when the options are valid
  type: str
stages:
  description: Each stage with its C(name), C(status), C(seconds) and C(summary).
  returned: when the options are valid
  type: list
  elements: dict
findings:
  description: Why a stage failed, and what to do.
  returned: when the options are valid
  type: list
  elements: dict
name:
  description: The operator's name.
  returned: when the project exists
  type: str
scaffolded:
  description: Whether M(seatrial.k8s.operator_scaffold) wrote the project.
  returned: when the project exists
  type: bool
chart_path:
  description: The chart that installs the operator.
  returned: when the project exists
  type: str
namespace:
  description: The namespace to install it in.
  returned: when the project exists
  type: str
sample_paths:
  description: The project's C(config/samples), if it has some, for M(seatrial.k8s.operator_verify).
  returned: success
  type: list
  elements: str
  version_added: 1.2.0
scenario_paths:
  description: The project's scenarios, for M(seatrial.k8s.k8s_scenario).
  returned: when the project exists
  type: list
  elements: str
image:
  description: The image with its tag.
  returned: when the image was made
  type: str
  sample: seatrial.local/memcached-operator:5d41402abc4b2a76
tag:
  description: The tag alone.
  returned: when the image was made
  type: str
archives:
  description: The image's archive for each architecture, for M(seatrial.k8s.k8s_cluster) or C(docker load).
  returned: when the image was made
  type: dict
builder:
  description: V(engine) or V(none).
  returned: when the image was made
  type: str
chart_values:
  description: The values that make the chart run this image.
  returned: when the image was made
  type: dict
digest:
  description: The image's digest in the registry.
  returned: when it was pushed
  type: str
"""

from ..module_utils._base.module import run_module
from ..module_utils._operator.build.api import ARGUMENT_SPEC, CONSTRAINTS, build


def main() -> None:
    run_module(ARGUMENT_SPEC, build, **CONSTRAINTS)


if __name__ == "__main__":
    main()
