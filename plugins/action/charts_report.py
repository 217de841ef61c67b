# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

from typing import Any

from ..module_utils._base.errors import SeatrialError
from ..plugin_utils._action import Arguments, SeatrialAction
from ..plugin_utils._progress_view import show
from ..plugin_utils._report.labels import LANGUAGES
from ..plugin_utils._report.writing import write_summary

ARGUMENT_SPEC = {
    "results": {"type": "list", "elements": "dict"},
    "sources": {"type": "list", "elements": "str"},
    "dest": {"type": "str", "default": "reports"},
    "title": {"type": "str", "default": "charts"},
    "language": {"type": "str", "choices": list(LANGUAGES), "default": "en"},
}


class ActionModule(SeatrialAction):
    needs_connection = False

    def perform(self, args: Arguments) -> dict[str, Any]:
        args = self.validated(ARGUMENT_SPEC, args)
        if bool(args["results"]) == bool(args["sources"]):
            raise SeatrialError("charts_report needs either `results` or `sources`, the report folders of shards.")
        chosen = {key: args[key] for key in ("title", "language")}
        result = write_summary(self, args["results"], args["sources"], args["dest"], chosen)
        if result.get("failed") and not self.task.no_log:
            show(result["text"])  # the play ends here, and no file holds the findings
        return result
