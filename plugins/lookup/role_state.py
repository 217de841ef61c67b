# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: role_state
short_description: What the collection's roles pass on and publish (internal)
description: Internal to the collection's roles. It may change in any release, so do not use it in a playbook.
author: seatrial.k8s contributors
version_added: 1.1.0
options:
  _terms:
    description:
      - V(connection) gives the connection options for the cluster in C(cluster_setup_result).
      - V(verdicts), followed by names of roles, gives each role's worst verdict in this run, as data for C(set_stats).
    required: true
"""

RETURN = r"""
_raw:
  description: One mapping.
  type: list
  elements: dict
"""

from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

from ..module_utils._base.errors import SeatrialError
from ..plugin_utils._ansible import templar_of
from ..plugin_utils._role_options import RoleVariables
from ..plugin_utils._verdicts import worst_verdicts


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: dict[str, Any]) -> list[dict[str, Any]]:
        if terms[0] == "verdicts":
            return [worst_verdicts(terms[1:], variables)]
        try:
            return [RoleVariables(variables, templar_of(self)).connection_after_cluster_setup()]
        except SeatrialError as error:
            raise AnsibleError(str(error)) from error
