# SPDX-License-Identifier: GPL-3.0-or-later
"""Telling a Helm command that lost the API server from one that found a fault in the chart."""

from __future__ import annotations

import re

from ..._base.process import last_lines
from ..kube.errors import Unreachable

MOST_ATTEMPTS = 3
_SERVER_TROUBLE = re.compile(
    r"[Kk]ubernetes cluster unreachable|cluster reachability check failed"
    r"|http2: (client connection lost|server sent GOAWAY)"
    r"|etcdserver: (request timed out|leader changed|no leader)|apiserver (is shutting down|not ready)"
    r"|the server has received too many requests|Too many requests, please try again later"
)


class HelmInterrupted(Unreachable):
    """The API server went away while Helm worked. It is back, and the work may be started again."""

    def __init__(self, server: str, error: str) -> None:
        said = last_lines(error, 1)[:300]
        super().__init__(f"Helm kept losing the cluster at {server} ({said}): run again when the cluster is stable.")


def lost_server(error: str, server: str) -> bool:
    """Go quotes the URL of a request that got no answer. A webhook that fails has another URL than the server."""
    unanswered = rf'"{re.escape(server)}/[^"]*": (?!context (deadline exceeded|canceled))'
    return bool(re.search(unanswered, error) or _SERVER_TROUBLE.search(error))
