# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding codes of operator builds."""

from __future__ import annotations

CODES: dict[str, str] = {
    "go-missing": "The host that builds a Go operator has no Go.",
    "build-dependencies-unavailable": "The Go proxy or Python package index did not give what an operator needs.",
    "base-image-unavailable": "The base image of an operator's image could not be fetched.",
    "operator-tests-failed": "An operator's static checks or unit tests fail.",
    "operator-build-failed": "A stage of an operator's build failed; the summary quotes the program that said so.",
}
