# SPDX-License-Identifier: GPL-3.0-or-later
"""What can go wrong between us and the API server."""

from __future__ import annotations

from ..._base.errors import SeatrialError, Unavailable
from ..._base.objects import Object

_CHECK_ADDRESS = "check that the cluster is running and that the kubeconfig points at it"
_CHECK_LOGIN = "give them in the proxy's URL, as USER:PASSWORD@HOST with special characters percent-encoded"
# Other TLS alerts, such as a bad record or an internal error, concern one connection only.
_CERTIFICATE_ALERTS = ("bad certificate", "certificate", "unsupported certificate", "unknown ca", "access denied")
_HANDSHAKE_SIGNS = ("alert protocol version", "alert handshake failure", "wrong version", "record layer")
# Each row has a part of urllib3's message, the cause and the next step. Waiting does not cure the first group.
_LASTING_CAUSES = (
    ("failed: 407", "its proxy refuses the user and password", _CHECK_LOGIN),
    ("socks5 authentication", "its proxy refuses the user and password", _CHECK_LOGIN),
    ("alert certificate expired", "the client certificate has expired", "renew the kubeconfig"),
    ("certificate verify failed", "its certificate is not trusted", "give its CA in the kubeconfig or `ca_cert`"),
    ("doesn't match", "its certificate is for another name", "correct the address, or set tls-server-name"),
    *((f"alert {alert}", "it refused the client certificate", "renew the kubeconfig") for alert in _CERTIFICATE_ALERTS),
    ("unrecognized name", "it does not serve this host name", "correct the address, or set tls-server-name"),
    *((sign, "the TLS handshake failed", "check the scheme, port and client certificate") for sign in _HANDSHAKE_SIGNS),
)
_PASSING_CAUSES = (
    ("proxy", "its proxy does not answer or refuses it", "check `proxy` and `no_proxy`"),
    ("sockshttp", "its proxy does not answer or refuses it", "check `proxy` and `no_proxy`"),
    ("refused", "the connection was refused", _CHECK_ADDRESS),
    ("resol", "its name does not resolve", _CHECK_ADDRESS),
    ("timed out", "it did not answer in time", _CHECK_ADDRESS),
    ("not ready", "its API server is not ready", "check the control plane"),
    ("", "the connection failed", _CHECK_ADDRESS),
)


class NoCluster(SeatrialError):
    """No kubeconfig or host names a cluster at all."""


class Unreachable(Unavailable):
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


def unreachable(server: str, error: Exception) -> Unreachable:
    """A connection error of urllib3, as a sentence."""
    text = str(error).lower()
    _, cause, step = next(row for row in (*_LASTING_CAUSES, *_PASSING_CAUSES) if row[0] in text)
    return Unreachable(f"The cluster at {server} cannot be reached, because {cause}: {step}.")


def is_lasting(error: Exception) -> bool:
    return any(row[0] in str(error).lower() for row in _LASTING_CAUSES)
