# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

import contextlib
import os
from pathlib import Path
from typing import Any

from ansible.utils.display import Display

from ..module_utils._base.errors import SeatrialError
from ..module_utils._base.files import write_together
from ..module_utils._base.redact import Redactor
from ..plugin_utils._action import Arguments, SeatrialAction
from ..plugin_utils._ansible import vaulted_strings
from ..plugin_utils._report.assemble import Data, heading_for
from ..plugin_utils._report.files import NAMES
from ..plugin_utils._report.github import annotation_lines, append_job_summary
from ..plugin_utils._report.labels import LANGUAGES
from ..plugin_utils._report.suite import load_share, summarize
from ..plugin_utils._report.suite_pages import render_summary, summary_text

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
        folder = self.destination(args["dest"])
        try:
            sources = dict.fromkeys(self.resolve(name, "report folder") for name in args["sources"] or ())
            shares = args["results"] or [load_share(source) for source in sources]
            heading = heading_for([], {"title": args["title"], "language": args["language"]})
            summary = summarize(shares, folder, heading, every_shard=bool(args["sources"]))
            summary = Redactor(vaulted_strings(self.task_vars)).data(summary)
            contents = {folder / NAMES[name]: content for name, content in render_summary(summary, folder).items()}
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise SeatrialError(
                f"The results are not as charts_verify gave them ({error!r}): pass them unchanged."
            ) from error
        if not self.check_mode:
            outdated = _earlier_cases(folder) - {row["report"] for row in summary["cases"]}
            write_together(contents)
            _remove_reports(folder, outdated)
            self._tell_github(summary, annotate=not args["sources"])
        return {
            "changed": not self.check_mode,
            **{key: summary[key] for key in ("verdict", "cases", "findings", "not_checked")},
            "files": {name: str(folder / file) for name, file in NAMES.items()},
            "text": summary_text(summary, [] if self.check_mode else list(contents)),
        }

    def _tell_github(self, summary: Data, annotate: bool) -> None:
        if annotate and os.environ.get("GITHUB_ACTIONS") == "true" and not self.task.no_log:
            for line in annotation_lines(summary):
                Display().display(line)
        if os.environ.get("GITHUB_STEP_SUMMARY"):
            append_job_summary(summary, os.environ["GITHUB_STEP_SUMMARY"])


def _earlier_cases(folder: Path) -> set[str]:
    """The folders of the summary that is about to be replaced."""
    with contextlib.suppress(SeatrialError, LookupError, TypeError):
        found = (os.path.relpath(row["report"], folder) for row in load_share(folder)["cases"] if row["report"])
        return {path for path in found if Path(path).parts[0] == "cases"}
    return set()


def _remove_reports(folder: Path, cases: set[str]) -> None:
    """Only the files that we wrote, and the folder if that empties it."""
    for case in cases:
        with contextlib.suppress(OSError):
            for kind in ("markdown", "html", "json"):
                (folder / case / NAMES[kind]).unlink(missing_ok=True)
            (folder / case).rmdir()
