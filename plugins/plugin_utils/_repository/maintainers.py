# SPDX-License-Identifier: GPL-3.0-or-later
"""chart-testing's rules on maintainers: a chart has some, a deprecated one has none, and each has an account."""

from __future__ import annotations

import functools
import re
import ssl
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote, urlsplit

from ...module_utils._base.findings import Finding, Fix, Gap, ObjectRef, Severity, Source
from ...module_utils._base.objects import each
from ...module_utils._clients.helm.chart_files import chart_metadata
from ...module_utils._clients.registry.transport import Http, NoAnswer

CODES = {
    "maintainers-wrong": "A chart names no maintainer, or a deprecated chart still names some.",
    "maintainer-unknown": "The forge that holds the repository has no account with a maintainer's name.",
}
_TIMEOUT_SECONDS = 10
_AS_SCP_WRITES_IT = re.compile(r"(?:[^@/]+@)?([^@/:]+):(?!//).+")


def forge_of(remote_url: str) -> str | None:
    """The address of the web site, without credentials. None for a remote that is a folder."""
    if scp := _AS_SCP_WRITES_IT.fullmatch(remote_url):
        return f"https://{scp[1]}"
    parts = urlsplit(remote_url)
    if parts.scheme in ("http", "https"):
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    return parts.hostname and f"https://{parts.hostname}"


class Maintainers:
    def __init__(self, forge: str | None, severity: Severity) -> None:
        self._forge, self._severity = forge, severity
        self._http = Http(forge or "", _TIMEOUT_SECONDS, ssl.create_default_context())
        self._has_account = functools.cache(self._look_up)
        self._why_unknown = "" if forge else "the git remote names no host to ask"

    def check(self, chart: Path) -> tuple[list[Finding], list[Gap]]:
        metadata = chart_metadata(chart)
        names = [str(entry.get("name") or "") for entry in each(metadata, "maintainers")]
        ref, source = ObjectRef("Chart", str(metadata.get("name") or chart.name)), Source("Chart.yaml")
        is_deprecated = metadata.get("deprecated") is True
        if is_deprecated == bool(names):
            fault = "is deprecated, and still names maintainers" if names else "names no maintainer"
            fix = Fix(f"{'Remove' if names else 'Add'} maintainers, or set validate-maintainers to false in ct.yaml.")
            return [Finding("maintainers-wrong", self._severity, ref, f"{ref} {fault}.", fix, source=source)], []
        findings, fix = [], Fix("Give the name of the account as the maintainer's name.")
        for name in (name for name in names if self._has_account(name) is False):
            summary = f"The maintainer '{name}' has no account at {self._forge}."
            findings.append(Finding("maintainer-unknown", self._severity, ref, summary, fix, source=source))
        is_open = any(self._has_account(name) is None for name in names)
        return findings, [Gap("the maintainers' accounts", self._why_unknown)] if is_open else []

    def _look_up(self, name: str) -> bool | None:
        """None where the forge does not say. It is then not asked again."""
        if self._why_unknown:
            return None
        try:
            status = self._http.send("HEAD", f"{self._forge}/{quote(name)}").status
        except NoAnswer as error:
            self._why_unknown = str(error)
            return None
        if status not in (HTTPStatus.OK, HTTPStatus.NOT_FOUND):
            self._why_unknown = f"{self._forge} answers HTTP {status}"
            return None
        return status == HTTPStatus.OK
