# SPDX-License-Identifier: GPL-3.0-or-later
"""helm_verify with the defaults of kubernetes.core.helm: it installs, and reads its files on the task's host."""

from __future__ import annotations

from ..plugin_utils._action import Arguments
from . import helm_verify


class ActionModule(helm_verify.ActionModule):
    def prepare(self, args: Arguments) -> Arguments:
        state = {} if "state" in args else {"release_state": "present"}
        return super().prepare({**state, "remote_src": self.remote, **args})
