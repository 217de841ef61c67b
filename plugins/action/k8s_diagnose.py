# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps snapshot files on the controller, whichever host the task runs on."""

from __future__ import annotations

import base64
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._base.errors import SeatrialError
from ..module_utils._base.files import write_atomically
from ..plugin_utils._action import Arguments, SeatrialAction


class ActionModule(SeatrialAction):
    module = "k8s_diagnose"
    label = "diagnosing"

    def perform(self, args: Arguments) -> dict[str, Any]:
        if boolean(args.get("remote_src", False), strict=False):
            return super().perform(args)
        if args.get("snapshot"):
            args["snapshot"] = self.carry(self.resolve(str(args["snapshot"]), "snapshot"))
        if not args.get("save_snapshot"):
            return super().perform(args)
        destination = str(self.destination(str(args["save_snapshot"])))
        if not self.remote or self.check_mode:
            return super().perform({**args, "save_snapshot": destination})
        draft = self.path_in_task_folder("snapshot.json")
        result = super().perform({**args, "save_snapshot": draft})
        if "findings" in result:
            write_atomically(destination, self._fetch(draft), 0o600)
        return result

    def _fetch(self, path: str) -> bytes:
        answer = self.execute_module("ansible.legacy.slurp", {"src": path}, self.task_vars)
        if answer.get("failed"):
            raise SeatrialError(f"The snapshot could not be fetched ({answer.get('msg')}): set remote_src to leave it.")
        return base64.b64decode(answer["content"])
