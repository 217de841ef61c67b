# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: health
short_description: Say whether a Kubernetes object is ready
description:
  - Reads any object, built in or custom, as the health stage, the scenario step C(ready) and diagnosis do.
  - A custom resource is read by the conventions that operators share, such as conditions, phases, error fields and
    counts. A status that follows none of them gives V(unknown), never V(ready).
author: seatrial.k8s contributors
version_added: 1.2.0
options:
  _input:
    description: One object, as the API server returns it.
    type: dict
    required: true
  crd:
    description: The object's CustomResourceDefinition. Its printer columns say which fields matter.
    type: dict
  custom_health:
    description: How to read kinds that follow no convention, as M(seatrial.k8s.helm_verify) takes it.
    type: list
    elements: dict
"""

EXAMPLES = r"""
- name: Read the health of an object
  ansible.builtin.assert:
    that: (database | seatrial.k8s.health).state == 'failed'
  vars:
    database:
      apiVersion: example.com/v1
      kind: Database
      status: {conditions: [{type: Ready, status: "False", reason: BackupFailed}]}
"""

RETURN = r"""
_value:
  description: C(state) is V(ready), V(progressing), V(suspended), V(failed) or V(unknown). C(message) says why.
  type: dict
"""

from collections.abc import Callable, Mapping
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils._base.errors import SeatrialError
from ..module_utils._base.objects import dig
from ..module_utils._judge.health.assess import assess
from ..module_utils._judge.health.declared import checked_declarations
from ..plugin_utils._ansible import plain


def health(obj: Any, crd: Any = None, custom_health: Any = None) -> dict[str, str]:
    if not isinstance(obj, Mapping) or not obj.get("kind") or not obj.get("apiVersion"):
        raise AnsibleFilterError(
            "seatrial.k8s.health takes one Kubernetes object, with its apiVersion and kind. "
            "For a list of objects, write map('seatrial.k8s.health')."
        )
    if crd and (not isinstance(crd, Mapping) or dig(plain(crd), "spec", "names", "kind") != obj["kind"]):
        raise AnsibleFilterError(f"The crd of seatrial.k8s.health must be the CRD of {obj['kind']}.")
    try:
        found = assess(plain(obj), plain(crd), checked_declarations(plain(custom_health)))
    except SeatrialError as error:
        raise AnsibleFilterError(str(error)) from error
    return {"state": found.state, "message": found.message}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., dict[str, str]]]:
        return {"health": health}
