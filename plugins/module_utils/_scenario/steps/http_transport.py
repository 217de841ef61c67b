# SPDX-License-Identifier: GPL-3.0-or-later
"""Sending one HTTP request to a port of a pod."""

from __future__ import annotations

import contextlib
import http.client
import json
import ssl
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from ..._base.errors import SeatrialError
from ..._base.findings import ObjectRef
from ..._clients.kube.discovery import PODS
from ..._clients.kube.errors import Unreachable
from ..._clients.kube.streams import MAX_OUTPUT, StreamError, forwarded
from ..._diagnose.connections import Connector
from ..._snapshot.questions import Connect
from ..context import Context
from ..model import NotCheckable
from ..variables import as_text
from .commands import SHORTEST_TRY

# The API server takes these for itself.
_OWN_HEADERS = ("Authorization", "Host", "Impersonate-")
_URL_CHARACTERS = "/?&=%+:;,@!$'()*~[]"


@dataclass(frozen=True)
class Backend:
    ref: ObjectRef  # the pod
    port: int
    host: str
    behind_service: bool = False


@dataclass(frozen=True)
class _Request:
    method: str
    path: str
    body: bytes | None
    headers: dict[str, str]


_Response = tuple[int, bytes, list[tuple[str, str]]]  # status, body and headers


class NotHttp(StreamError):
    """The program answered in another protocol."""


def exchange(context: Context, backend: Backend, seconds: float) -> dict[str, Any]:
    """A port-forward changes nothing in a request, but reaches only loopback. The proxy dials the pod's address."""
    args, body = context.args, context.args.get("body")
    headers = {"Content-Type": "application/json"} if isinstance(body, (dict, list)) else {}
    headers.update({name.title(): value for name, value in args.get("headers", {}).items()})
    path = "/" + quote(args.get("path", "").removeprefix("/"), safe=_URL_CHARACTERS)
    request = _Request(args.get("method", "GET"), path, None if body is None else as_text(body).encode(), headers)
    try:
        status, raw, answered = _by_port_forward(context, backend, request, seconds)
    except StreamError as error:
        pod = context.client.get(PODS, backend.ref.name, backend.ref.namespace)
        if not pod or "connection refused" not in str(error):
            raise
        if Connector(context.client, SHORTEST_TRY)(Connect.to(pod, backend.port)).outcome != "accepted":
            raise
        status, raw, answered = _by_proxy(context, backend, request, seconds)
    if len(raw) > MAX_OUTPUT:
        raise SeatrialError(f"The answer is larger than {MAX_OUTPUT // 2**20} MiB; ask for less.")
    answer: dict[str, Any] = {"status": status, "body": raw.decode("utf-8", "replace")}
    with contextlib.suppress(ValueError, RecursionError):
        answer["json"] = json.loads(raw)
    return {**answer, "headers": {name.lower(): value for name, value in answered}}


def _by_port_forward(context: Context, backend: Backend, request: _Request, seconds: float) -> _Response:
    headers, connection = {"Host": backend.host, **request.headers}, http.client.HTTPConnection("localhost")
    with forwarded(context.client, backend.ref.namespace, backend.ref.name, backend.port) as link:
        link.settimeout(seconds)
        with contextlib.closing(connection):
            connection.sock = _secured(link, headers["Host"]) if context.args.get("scheme") == "https" else link
            try:
                connection.request(request.method, request.path, request.body, headers)
                response = connection.getresponse()
                return response.status, response.read(MAX_OUTPUT + 1), response.getheaders()
            except http.client.HTTPException as error:
                hung_up = isinstance(error, http.client.RemoteDisconnected) and context.args.get("scheme") != "https"
                is_other = type(error) is http.client.BadStatusLine or (
                    hung_up and _answers_otherwise(context, backend)
                )
                if not is_other:
                    raise OSError(f"no HTTP answer: {error}") from error
                problem = f"Port {backend.port} of pod {backend.ref.name} answers, but not in HTTP"
                raise NotHttp(f"{problem}; use exec, with a client for its protocol.") from error
            except ValueError as error:
                raise SeatrialError("A header has a character that HTTP forbids; remove it.") from error


def _answers_otherwise(context: Context, backend: Backend) -> bool:
    """Redis hangs up without a word when it sees a Host header, as a web server may do while it starts."""
    pod = backend.ref
    with contextlib.suppress(StreamError), forwarded(context.client, pod.namespace, pod.name, backend.port) as link:
        link.settimeout(SHORTEST_TRY)
        link.sendall(b"OPTIONS * HTTP/1.0\r\n\r\n")
        return not b"HTTP/".startswith(link.recv(5))
    return False


def _by_proxy(context: Context, backend: Backend, request: _Request, seconds: float) -> _Response:
    import urllib3

    for name in (name for name in request.headers if name.startswith(_OWN_HEADERS)):
        raise NotCheckable(
            f"the program listens only on its pod's address, and the API server's proxy passes no {name} header there"
        )
    address = f"{context.args.get('scheme', 'http')}:{backend.ref.name}:{backend.port}"
    prefix = PODS.path(backend.ref.namespace, address, "proxy")
    options: dict[str, Any] = {"body": request.body, "headers": request.headers, "timeout": seconds}
    try:
        response = context.client.transport.send(
            request.method, prefix + request.path, **options, retry_seconds=0, stream=True
        )
        with contextlib.closing(response):
            raw = response.read(MAX_OUTPUT + 1)
    except (Unreachable, urllib3.exceptions.HTTPError) as error:
        raise StreamError(f"Port {backend.port} of pod {backend.ref.name} gave no answer in time.") from error
    if response.status == 503 and b"error trying to reach service" in raw:
        raise StreamError(f"Port {backend.port} of pod {backend.ref.name} gave no HTTP answer.")
    # The proxy puts its own path before each link of a page, and before a redirection.
    raw = raw.replace(prefix.encode(), b"")
    return response.status, raw, [(name, value.replace(prefix, "")) for name, value in response.headers.items()]


def _secured(link: Any, host: str) -> Any:
    """Unverified: the API server has identified the pod, whose certificate is for names inside the cluster."""
    from urllib3.util.ssltransport import SSLTransport

    settings = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    settings.check_hostname, settings.verify_mode = False, ssl.CERT_NONE
    return SSLTransport(link, settings, server_hostname=host.partition(":")[0])
