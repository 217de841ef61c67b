# SPDX-License-Identifier: GPL-3.0-or-later
"""What the builds of both languages share: their finding codes, time limit and test environment."""

from __future__ import annotations

import os

from ..._base.errors import SeatrialError
from ..._base.findings import Evidence, Finding, Fix, ObjectRef

CODES = {
    "go-missing": "The host that builds a Go operator has no Go.",
    "build-dependencies-unavailable": "The Go proxy or Python package index did not give what an operator needs.",
    "base-image-unavailable": "The base image of an operator's image could not be fetched.",
    "operator-tests-failed": "An operator's static checks or unit tests fail.",
    "operator-build-failed": "A stage of an operator's build failed; the summary quotes the program that said so.",
}

HOST = ObjectRef("Host", "localhost")
# The environment of a project's unit tests, so that they cannot find the user's cluster.
NO_CLUSTER = {"KUBECONFIG": os.devnull, "KUBERNETES_SERVICE_HOST": ""}
SLOWEST_STEP = 3600  # seconds; a cold build of controller-runtime on a small machine takes minutes

_EVIDENCE_LINES = 30


class BuildFailed(SeatrialError):
    def __init__(self, *findings: Finding) -> None:
        super().__init__(findings[0].summary)
        self.findings = list(findings)


def failure(code: str, summary: str, fix: str, output: str = "", subject: ObjectRef = HOST) -> BuildFailed:
    tail = "\n".join(line[:300] for line in output.strip().splitlines()[-_EVIDENCE_LINES:])
    evidence = (Evidence(subject, "log", tail),) if tail else ()
    return BuildFailed(Finding(code, "error", subject, summary, Fix(fix), evidence=evidence))
