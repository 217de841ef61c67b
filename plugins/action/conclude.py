# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

from typing import Any

from ..module_utils._base.module import fail_on_option
from ..plugin_utils._action import Arguments, SeatrialAction
from ..plugin_utils._progress_view import show
from ..plugin_utils._verdicts import failure_message, results_in

ARGUMENT_SPEC = {
    "result": {"type": "dict", "required": True},
    "fail": {"type": "bool", "default": True},
    **fail_on_option("error"),
    "allow_incomplete": {"type": "bool", "default": False},
    "show": {"type": "bool", "default": True},
}


class ActionModule(SeatrialAction):
    needs_connection = False

    def perform(self, args: Arguments) -> dict[str, Any]:
        args = self.validated(ARGUMENT_SPEC, args)
        for result in results_in(args["result"]):
            if args["show"] and result.get("text") and not self.task.no_log:
                show(result["text"])
        message = failure_message(args["result"], args["fail_on"], args["allow_incomplete"] or self.check_mode)
        return {"changed": False, "failed": True, "msg": message} if message and args["fail"] else {"changed": False}
