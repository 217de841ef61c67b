# SPDX-License-Identifier: GPL-3.0-or-later
"""What can go wrong between us and the API server."""

from __future__ import annotations

from ..._base.errors import SeatrialError
from ..._base.objects import Object


class NoCluster(SeatrialError):
    """No kubeconfig or host names a cluster at all."""


class Unreachable(SeatrialError):
    """The API server gave no answer, or refused our credentials. This is never the fault of a chart."""


class UnknownKind(SeatrialError):
    """The cluster serves no such kind."""


class ApiError(SeatrialError):
    """The API server refused one request."""

    def __init__(self, attempt: str, status: int, body: Object) -> None:
        self.status = status
        self.body = body
        self.reason = str(body.get("reason") or "")
        self.message = str(body.get("message") or f"HTTP {status}")
        super().__init__(f"Could not {attempt}: {self.message}")
