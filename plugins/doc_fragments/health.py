# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  custom_health:
    description: >-
      How to read kinds of custom resource that follow no convention. Each entry has a C(kind), and either a C(field)
      with its C(ready) and C(failed) values, or C(configuration).
    type: list
    elements: dict
    version_added: 1.2.0
"""
