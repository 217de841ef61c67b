# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..module_utils._base.errors import SeatrialError
from ..module_utils._base.files import write_together
from ..module_utils._base.redact import Redactor
from ..plugin_utils._action import Arguments, SeatrialAction
from ..plugin_utils._ansible import vaulted_strings
from ..plugin_utils._report.assemble import Data, assemble, heading_for
from ..plugin_utils._report.files import NAMES, load_report, render_all
from ..plugin_utils._report.labels import LANGUAGES
from ..plugin_utils._report.summary import closing_text

ARGUMENT_SPEC = {
    "results": {"type": "list", "elements": "dict"},
    "source": {"type": "str"},
    "cluster": {"type": "dict", "default": {}},
    "dest": {"type": "str", "default": "reports"},
    "title": {"type": "str"},
    "language": {"type": "str", "choices": list(LANGUAGES)},
    "command": {"type": "str"},
}


class ActionModule(SeatrialAction):
    needs_connection = False

    def perform(self, args: Arguments) -> dict[str, Any]:
        args = self.validated(ARGUMENT_SPEC, args)
        if (args["results"] is None) == (args["source"] is None):
            raise SeatrialError("trial_report needs either `results` or `source`, a stored report.json.")
        folder = self._folder(args["dest"])
        try:
            report = self._report(args)
            contents = {folder / NAMES[name]: content for name, content in render_all(report).items()}
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            given = args["source"] or "`results`"
            raise SeatrialError(f"{given} is not as seatrial.k8s wrote it ({error!r}): pass it unchanged.") from error

        changed = any(not path.is_file() or path.read_bytes() != content for path, content in contents.items())
        if changed and not self.check_mode:
            write_together(contents)
        return {
            "changed": changed,
            **{key: report[key] for key in ("verdict", "findings", "not_checked")},
            "files": {name: str(folder / file) for name, file in NAMES.items()},
            "text": closing_text(report, [] if self.check_mode else list(contents)),
        }

    def _folder(self, dest: str) -> Path:
        several = len(self.task_vars.get("ansible_play_hosts_all", ())) > 1 and not self.run_once
        host = str(self.task_vars["inventory_hostname"]).replace("/", "_")
        return self.destination(dest) / (host if several and host not in Path(dest).parts else "")

    def _report(self, args: Arguments) -> Data:
        chosen = {key: args[key] for key in ("title", "language", "command") if args[key] is not None}
        if args["source"]:
            return {**load_report(self.resolve(args["source"], "report")), **chosen}
        heading = heading_for(args["results"], chosen)
        report: Data = Redactor(vaulted_strings(self.task_vars)).data(
            assemble(args["results"], args["cluster"], heading)
        )
        return report
