# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

from typing import Any

from ..module_utils._base.errors import SeatrialError
from ..plugin_utils._action import Arguments, SeatrialAction
from ..plugin_utils._progress_view import show
from ..plugin_utils._report.labels import LANGUAGES
from ..plugin_utils._report.writing import rewrite_report, write_report

ARGUMENT_SPEC = {
    "results": {"type": "list", "elements": "dict"},
    "source": {"type": "str"},
    "cluster": {"type": "dict", "default": {}},
    "dest": {"type": "str", "default": "reports"},
    "title": {"type": "str"},
    "notes": {"type": "str"},
    "language": {"type": "str", "choices": list(LANGUAGES)},
    "command": {"type": "str"},
}


class ActionModule(SeatrialAction):
    needs_connection = False

    def perform(self, args: Arguments) -> dict[str, Any]:
        args = self.validated(ARGUMENT_SPEC, args)
        if (args["results"] is None) == (args["source"] is None):
            raise SeatrialError("trial_report needs either `results` or `source`, a stored report.json.")
        chosen = {key: args[key] for key in ("title", "notes", "language", "command")}
        if args["source"]:
            result = rewrite_report(self, args["source"], args["dest"], chosen)
        else:
            result = write_report(self, args["results"], args["cluster"], args["dest"], chosen)
        if result.get("failed") and not self.task.no_log:
            show(result["text"])  # the play ends here, and no file holds the findings
        return result
