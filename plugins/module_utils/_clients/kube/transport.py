# SPDX-License-Identifier: GPL-3.0-or-later
"""HTTP to the API server. It waits out a pause of the server, and repeats what is safe to repeat."""

from __future__ import annotations

import contextlib
import json
import re
import socket
import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from ..._base.objects import Object
from ..._base.progress import progress
from ..._base.redact import Redactor
from ..proxies import pool_manager
from .connection import Connection
from .credentials import Credentials
from .errors import ApiError, Unreachable, is_lasting, unreachable

JSON = "application/json"
CONNECT_SECONDS = 5
RETRY_SECONDS = 10.0
PAUSE_SECONDS = 60.0  # how long a server that has answered before may stay away
# A server that has never answered is probably down, or its address is wrong, and the user should hear that soon.
FIRST_STALL_SECONDS = 25.0  # something accepts the connection and does not answer
FIRST_REFUSAL_SECONDS = 2.0
_MOST_PAUSES = 3  # for one request
_PROBE_INTERVAL = 0.5
_POOL_SIZE = 32
_SKEW_TOLERATED = 1.0
_SERVER_ERRORS = (500, 502, 503, 504)
_STORAGE_ERRORS = (b"etcdserver:", b"rpc error: code = Unavailable")
# After a webhook's pod is replaced, its Service follows a moment later. The API server has stored nothing by then.
_WEBHOOK_AWAY = re.compile(
    rb"failed calling webhook.*(connection refused|connection reset|no route to host|no endpoints available|: EOF)"
)


class Transport:
    """Safe to share between threads."""

    def __init__(self, connection: Connection, redactor: Redactor) -> None:
        self.connection = connection
        self.credentials = Credentials(connection, redactor)
        self._redactor = redactor
        self._pool = self._make_pool()
        self._has_answered = False
        self._gave_up = False  # so that each request of a clean-up does not wait for a dead server again
        self._last_pause = float("-inf")

    def headers(self) -> list[tuple[str, str]]:
        """Credentials and impersonation; a name can repeat."""
        user = self.connection.user
        headers: list[tuple[str, Any]] = [("User-Agent", "seatrial.k8s")]
        headers += [("Authorization", self.credentials.authorization())]
        headers += [("Impersonate-User", user.get("as")), ("Impersonate-Uid", user.get("as-uid"))]
        headers += [("Impersonate-Group", group) for group in user.get("as-groups") or ()]
        return [(name, value) for name, value in headers if value]

    def url(self, path: str, query: Mapping[str, Any] | None = None) -> str:
        given = {key: value for key, value in (query or {}).items() if value is not None and value != ""}
        return self.connection.server + path + (f"?{urlencode(given, doseq=True)}" if given else "")

    def send(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, Any] | None = None,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 60,
        retry_seconds: float = RETRY_SECONDS,
        stream: bool = False,
    ) -> Any:
        """The urllib3 response, whatever its status.

        A pause of the whole server is waited out. A failure of this request alone is retried for `retry_seconds`; with
        0, nothing is retried or waited for.
        """
        url = self.url(path, query)

        def attempt() -> Any:
            return self._attempt(method, url, body, headers or {}, timeout, stream)

        is_read = method == "GET" or bool((query or {}).get("dryRun"))
        # A second create with a name is refused, and a second delete, apply or merge patch changes nothing.
        adds_again = b'"generateName"' in (body or b"") or "json-patch" in (headers or {}).get("Content-Type", "")
        answer = self._with_retries(attempt, method, is_read, is_read or not adds_again, retry_seconds)
        if isinstance(answer, Exception):
            raise unreachable(self.connection.server, answer) from answer
        return answer

    def open_socket(self, timeout: float) -> Any:
        """A connection to the API server for a WebSocket, with the proxy and the TLS settings of every request."""
        import urllib3

        pool = self._pool.connection_from_url(self.connection.server)
        connection = pool._new_conn()  # urllib3 has no public way to a connection without a request
        connection.timeout = timeout
        if pool.proxy:
            server = urllib3.util.parse_url(self.connection.server)
            port = server.port or (443 if server.scheme == "https" else 80)
            connection.set_tunnel(server.host, port, pool.proxy_headers, pool.proxy.scheme)
        try:
            connection.connect()
        except urllib3.exceptions.HTTPError as error:
            raise ConnectionError(str(unreachable(self.connection.server, error))) from error
        return connection.sock

    @cached_property
    def clock_skew(self) -> float:
        """How far the cluster's clock is ahead. Its Date header has whole seconds, so a small skew reads as none."""
        sent = time.time()
        header = self.send("GET", "/version").headers.get("Date")
        if not header:
            return 0
        theirs = parsedate_to_datetime(header).timestamp()
        return 0 if sent - 1 - _SKEW_TOLERATED <= theirs <= time.time() + _SKEW_TOLERATED else theirs - time.time()

    def server_time(self) -> float:
        """To compare with timestamps in objects. The clock of a cluster in a virtual machine can be minutes off."""
        return time.time() + self.clock_skew

    def ride_out_pause(self) -> bool:
        """Waits until the API server is ready, and says whether it had to. Raises `Unreachable` if it stays away."""
        started, paused = time.monotonic(), False
        while trouble := self._probe():
            if is_lasting(trouble) or time.monotonic() - started >= self._patience(trouble):
                self._gave_up = True
                raise unreachable(self.connection.server, trouble) from trouble
            progress(f"the API server at {self.connection.server} to answer")
            paused, self._last_pause = True, time.monotonic()  # another thread may be the first to see it end
            time.sleep(_PROBE_INTERVAL)
        if paused or time.monotonic() - started > CONNECT_SECONDS / 2:
            self._last_pause = time.monotonic()
        return self._last_pause >= started

    def paused_since(self, moment: float) -> bool:
        """Whether the API server was away after this `time.monotonic()`. A pause that still lasts is waited out."""
        return self.ride_out_pause() or self._last_pause >= moment

    def check(self, response: Any, attempt: str) -> None:
        """Raises for a refusal. `attempt` completes "Could not ..."."""
        if response.status == 401:
            raise Unreachable(
                f"The cluster at {self.connection.server} refused the credentials of context "
                f"'{self.connection.context}', which are wrong or have expired: log in again or renew them."
            )
        if response.status == 429:
            raise Unreachable(f"The cluster at {self.connection.server} is overloaded and refuses requests: try later.")
        if response.status >= 300:
            raise self.refusal(attempt, response.status, response.data)

    def refusal(self, attempt: str, status: int, data: bytes) -> ApiError:
        """The server quotes the values that it refuses, so its messages are masked before anything else sees them."""
        with contextlib.suppress(ValueError):
            if isinstance(body := json.loads(data), dict):
                return ApiError(attempt, status, json.loads(data, object_hook=self._mask_message))
        body = {"message": self._redactor.text(data.decode("utf-8", "replace"))[:500].strip()}
        return ApiError(attempt, status, body)

    def _mask_message(self, part: Object) -> Object:
        return {**part, "message": self._redactor.text(str(part["message"]))} if part.get("message") else part

    def _with_retries(
        self, attempt: Callable[[], Any], method: str, is_read: bool, is_repeatable: bool, seconds: float
    ) -> Any:
        """The last response, or the error that came in its place."""
        started = time.monotonic()
        deadline, delay, pauses = started + seconds, 0.1, 0
        unanswered: Exception | None = None  # an earlier attempt that the server may have carried out
        number = 0
        while True:
            began, number = time.monotonic(), number + 1
            answer = attempt()
            if not seconds:
                return answer
            if isinstance(answer, Exception):
                was_sent = not _failed_to_connect(answer)
                if is_lasting(answer) or (was_sent and not is_repeatable):
                    return answer
                unanswered = answer if was_sent else unanswered
                if not self._has_answered and not self._patience(answer):
                    return answer
                paused = self.paused_since(began)
            elif answer.status == 429:  # the server is busy and did nothing, so this is waited out like a pause
                deadline, paused = max(deadline, started + seconds * PAUSE_SECONDS / RETRY_SECONDS), False
                asked = answer.headers.get("Retry-After", "")
                delay = max(delay, int(asked) if asked.isdigit() else 0)
            elif answer.status in _SERVER_ERRORS and not is_read and _WEBHOOK_AWAY.search(answer.data):
                paused = False  # not for a dry run, whose job is to report a dead webhook at once
            elif answer.status in _SERVER_ERRORS and is_repeatable and b"webhook" not in answer.data:
                paused = self.paused_since(began)
                is_passing = method == "GET" or answer.status != 500 or any(e in answer.data for e in _STORAGE_ERRORS)
                if not paused and not is_passing:
                    return answer
            else:
                # After a create without an answer, nobody knows whether the object that now exists is ours.
                return unanswered if unanswered and method == "POST" and answer.status == 409 else answer
            if paused and pauses < _MOST_PAUSES:
                deadline, pauses = time.monotonic() + seconds, pauses + 1
            elif time.monotonic() + delay > deadline and not (isinstance(answer, Exception) and number == 1):
                return answer  # never after the first time-out, which may be that of one dead connection
            _discard(answer)
            time.sleep(delay)
            delay = min(delay * 2, 2)

    def _attempt(
        self, method: str, url: str, body: bytes | None, headers: Mapping[str, str], timeout: float, stream: bool
    ) -> Any:
        """The response, or the error that came in its place."""
        import urllib3

        try:
            response = self._pool.urlopen(
                method,
                url,
                body=body,
                headers=urllib3.HTTPHeaderDict([*self.headers(), *headers.items()]),
                timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=timeout),
                retries=False,
                redirect=False,
                preload_content=not stream,
            )
        except urllib3.exceptions.HTTPError as error:
            return error
        if response.status < 500:
            self._has_answered, self._gave_up = True, False
        return response

    def _probe(self) -> Exception | None:
        """Why the API server is not ready. A refusal of the probe itself still shows that the server works."""
        answer = self._attempt("GET", self.url("/readyz"), None, {}, CONNECT_SECONDS, stream=False)
        if isinstance(answer, Exception):
            return answer
        return ConnectionError("not ready") if answer.status in _SERVER_ERRORS else None

    def _patience(self, trouble: Exception) -> float:
        """How long to wait for a server that fails in this way."""
        import urllib3

        if self._gave_up:
            return 0
        if self._has_answered:
            return PAUSE_SECONDS
        if isinstance(trouble, (urllib3.exceptions.ReadTimeoutError, ConnectionError)):
            return FIRST_STALL_SECONDS
        return 0 if "timed out" in str(trouble) or "resol" in str(trouble) else FIRST_REFUSAL_SECONDS

    def _make_pool(self) -> Any:
        import urllib3

        urllib3.disable_warnings()
        options: dict[str, Any] = {"maxsize": _POOL_SIZE}
        if tls := self.credentials.tls:
            server_name = self.connection.cluster.get("tls-server-name")
            options.update(ssl_context=tls, cert_reqs=tls.verify_mode, server_hostname=server_name)
        return pool_manager(self.connection.proxy, **options)


def wake_reader(response: Any) -> None:
    """Ends a streamed response from another thread. Closing it would block behind the thread that reads."""
    # The reader may close the response at any moment, which sets each of these to None.
    if sock := getattr(getattr(response, "connection", None), "sock", None):
        with contextlib.suppress(OSError):
            socket.socket.shutdown(getattr(sock, "socket", sock), socket.SHUT_RDWR)  # https:// proxies add a layer


def _discard(answer: Any) -> None:
    """Frees the connection of a streamed response."""
    if not isinstance(answer, Exception):
        answer.drain_conn()


def _failed_to_connect(error: Exception) -> bool:
    import urllib3

    return isinstance(error, (urllib3.exceptions.ConnectTimeoutError, urllib3.exceptions.ProxyError))
