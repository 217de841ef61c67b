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

from ..module_utils._judge.health.assess import assess
from ..plugin_utils._ansible import plain


def health(obj: Any) -> dict[str, str]:
    if not isinstance(obj, Mapping) or not obj.get("kind") or not obj.get("apiVersion"):
        raise AnsibleFilterError(
            "seatrial.k8s.health takes one Kubernetes object, with its apiVersion and kind. "
            "For a list of objects, write map('seatrial.k8s.health')."
        )
    found = assess(plain(obj))
    return {"state": found.state, "message": found.message}


class FilterModule:
    def filters(self) -> dict[str, Callable[[Any], dict[str, str]]]:
        return {"health": health}
