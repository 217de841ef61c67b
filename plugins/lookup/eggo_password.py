# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: eggo_password
short_description: Read the password of an eggo cluster file
description:
  - The inventory plugin P(seatrial.k8s.eggo#inventory) sets C(ansible_password) to this lookup, so that a listing of
    the inventory does not show the password.
author: seatrial.k8s contributors
version_added: 1.1.0
options:
  _terms:
    description: Paths of eggo cluster files on the controller, which may be vaulted.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Reach another machine with the cluster's password
  ansible.builtin.ping:
  vars:
    ansible_password: "{{ lookup('seatrial.k8s.eggo_password', '/etc/eggo/deploy.yaml') }}"
"""

RETURN = r"""
_raw:
  description: The password of each file; empty where it has none.
  type: list
  elements: str
"""

from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils._base.errors import SeatrialError
from ..plugin_utils._ansible import loader_of
from ..plugin_utils._eggo.document import parse, read_text


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **kwargs: Any) -> list[str]:
        try:
            return [parse(read_text(path, loader_of(self)), path).text("password") for path in map(str, terms)]
        except SeatrialError as error:
            raise AnsibleLookupError(str(error)) from None
