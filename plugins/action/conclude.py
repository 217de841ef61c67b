# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

from typing import Any

from ..module_utils._base.codes import RUN_STOPPED
from ..module_utils._base.module import fail_on_option
from ..plugin_utils._action import Arguments, SeatrialAction
from ..plugin_utils._progress_view import show

ARGUMENT_SPEC = {
    "result": {"type": "dict", "required": True},
    "fail": {"type": "bool", "default": True},
    **fail_on_option("error"),
    "allow_incomplete": {"type": "bool", "default": False},
    "show": {"type": "bool", "default": True},
}


class ActionModule(SeatrialAction):
    _requires_connection = False

    def perform(self, args: Arguments) -> dict[str, Any]:
        args = self.validated(ARGUMENT_SPEC, args)
        result, verdict = args["result"], args["result"].get("verdict")
        if args["show"] and result.get("text") and not self._task.no_log:
            show(result["text"])
        if not args["fail"] or args["fail_on"] == "never":
            return {"changed": False}
        warned = any(finding["severity"] == "warning" for finding in result.get("findings", []))
        if verdict == "failed" or (warned and args["fail_on"] == "warning"):
            return {"changed": False, "failed": True, "msg": _cause(result)}
        if verdict == "incomplete" and not (args["allow_incomplete"] or self._task.check_mode):
            return {"changed": False, "failed": True, "msg": _gaps(result)}
        return {"changed": False}


def _gaps(result: dict[str, Any]) -> str:
    gaps = "; ".join(f"{gap['what']} ({gap['reason'].rstrip('.')})" for gap in result.get("not_checked", [])[:3])
    return (
        f"Nothing failed, but this was not checked: {gaps}. To pass anyway, set the role's allow_incomplete variable."
    )


def _cause(result: dict[str, Any]) -> str:
    findings = result.get("findings", [])
    errors = [finding for finding in findings if finding["severity"] == "error"]
    errors = errors or ([] if result.get("msg") else findings)
    if not errors:
        return str(result.get("msg") or "The verdict is failed.")
    more = f" ({len(errors) - 1} more above.)" if len(errors) > 1 else ""
    fix = "" if errors[0]["code"] == RUN_STOPPED else f" Fix: {errors[0]['fix']['description']}"
    return f"{errors[0]['summary']}{fix}{more}"
