# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes a trial's report, or a chart repository's summary, and gives the task's result.

If the files cannot be written, the result is a failure that still holds the verdict, the findings and their text.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from ansible.utils.display import Display

from ...module_utils._base.errors import SeatrialError
from ...module_utils._base.files import write_together
from ...module_utils._base.redact import Redactor
from .._action import SeatrialAction
from .._ansible import vaulted_strings
from .assemble import INTERRUPTED, Data, assemble, heading_for
from .files import NAMES, load_report, remove_earlier_patch, render_all
from .github import annotation_lines, append_job_summary
from .suite import load_share, summarize
from .suite_pages import render_summary, summary_text
from .summary import closing_text


def write_report(action: SeatrialAction, results: list[Data], cluster: Data, dest: str, chosen: Data) -> Data:
    """`chosen` may hold a title, a language and a command."""
    with _refusing_other_data("`results`"):
        report = _masked(action, assemble(results, cluster, heading_for(results, _given(chosen))))
        return _write_report(action, report, dest)


def rewrite_report(action: SeatrialAction, source: str, dest: str, chosen: Data) -> Data:
    with _refusing_other_data(source):
        return _write_report(action, {**load_report(action.resolve(source, "report")), **_given(chosen)}, dest)


def write_summary(
    action: SeatrialAction, shares: list[Data] | None, sources: list[str] | None, dest: str, chosen: Data
) -> Data:
    """From results of charts_verify, or else from the report folders of shards."""
    folder = action.destination(dest)
    with _refusing_other_data("A result of charts_verify"):
        found = dict.fromkeys(action.resolve(name, "report folder") for name in sources or ())
        shares = shares or [load_share(source) for source in found]
        summary = _masked(action, summarize(shares, folder, heading_for([], chosen), every_shard=bool(sources)))
        contents = render_summary(summary, folder)
    outdated = _earlier_cases(folder) - {row["report"] for row in summary["cases"]}
    result = _write(action, folder, contents, lambda paths: summary_text(summary, paths))
    if not action.check_mode and not result.get("failed"):
        _remove_reports(folder, outdated)
    if not action.check_mode and shares != [INTERRUPTED]:
        _tell_github(action, summary, annotate=not sources)
    return {**result, **{key: summary[key] for key in ("verdict", "cases", "findings", "not_checked")}}


def _write_report(action: SeatrialAction, report: Data, dest: str) -> Data:
    folder, variables = action.destination(dest), action.task_vars
    host = str(variables["inventory_hostname"]).replace("/", "_")
    if len(variables.get("ansible_play_hosts_all", ())) > 1 and not action.run_once and host not in Path(dest).parts:
        folder /= host
    contents = render_all(report)
    if "patch" not in contents and not action.check_mode:
        remove_earlier_patch(folder)
    result = _write(action, folder, contents, lambda paths: closing_text(report, paths))
    return {**result, **{key: report[key] for key in ("verdict", "findings", "not_checked")}}


def _write(
    action: SeatrialAction, folder: Path, contents: Mapping[str, bytes], text: Callable[[list[Path]], str]
) -> Data:
    files = {folder / NAMES[name]: content for name, content in contents.items()}
    changed = not all(_holds(path, content) for path, content in files.items())
    try:
        if changed and not action.check_mode:
            write_together(files)
    except SeatrialError as error:
        return {"changed": False, "failed": True, "msg": str(error), "files": {}, "text": f"{text([])}\n{error}"}
    return {
        "changed": changed,
        "files": {name: str(folder / NAMES[name]) for name in contents},
        "text": text([] if action.check_mode else list(files)),
    }


def _holds(path: Path, content: bytes) -> bool:
    with contextlib.suppress(OSError):
        return path.read_bytes() == content
    return False


@contextlib.contextmanager
def _refusing_other_data(what: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise SeatrialError(f"{what} is not as seatrial.k8s wrote it ({error!r}): pass it unchanged.") from error


def _given(chosen: Data) -> Data:
    return {key: value for key, value in chosen.items() if value is not None}


def _masked(action: SeatrialAction, report: Data) -> Data:
    return dict(Redactor(vaulted_strings(action.task_vars)).data(report))


def _tell_github(action: SeatrialAction, summary: Data, annotate: bool) -> None:
    if annotate and os.environ.get("GITHUB_ACTIONS") == "true" and not action.task.no_log:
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
            remove_earlier_patch(folder / case)
            for kind in ("markdown", "html", "json"):
                (folder / case / NAMES[kind]).unlink(missing_ok=True)
            (folder / case).rmdir()
