# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: options
short_description: A role's variables that are set, as its module's options (internal)
description: Not for playbooks. The roles use it to hand on the variables of other roles.
author: seatrial.k8s contributors
version_added: 1.1.0
options:
  _terms:
    description: The variables' prefixes. Where an option is set under several, the last wins.
    required: true
  names:
    description: The options' names, separated by spaces. By default the connection options.
    type: str
"""

RETURN = r"""
_raw:
  description: One mapping of options to values.
  type: list
  elements: dict
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

_CONNECTION = (
    "kubeconfig context host api_key ca_cert client_cert client_key validate_certs proxy no_proxy "
    "impersonate_user impersonate_groups"
)


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: dict[str, Any], names: str = _CONNECTION) -> list[dict[str, Any]]:
        found = {name: prefix + name for prefix in terms for name in names.split() if prefix + name in variables}
        return [{name: self._templar.template(variables[variable]) for name, variable in found.items()}]
