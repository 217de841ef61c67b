# SPDX-License-Identifier: GPL-3.0-or-later
"""Exec and port-forward over WebSockets. The kubernetes client's own helpers drop impersonation headers."""

from __future__ import annotations

import contextlib
import json
import socket
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.objects import each
from .client import KubeClient
from .discovery import PODS
from .errors import ApiError
from .transport import Transport

MAX_OUTPUT = 4 * 2**20
_PROTOCOL = "v4.channel.k8s.io"
_STDOUT, _STDERR, _STATUS = 1, 2, 3
_FORWARDED_DATA, _FORWARDED_ERROR = 0, 1
_HANDSHAKE_SECONDS = 20
_IDLE_SECONDS = 0.5


class StreamError(SeatrialError):
    """The stream broke or ran out of time."""


@dataclass(frozen=True)
class Execution:
    exit_code: int
    stdout: str
    stderr: str


def execute(
    client: KubeClient,
    namespace: str,
    pod: str,
    container: str,
    command: Sequence[str],
    timeout: float,
    meanwhile: Callable[[], None] = lambda: None,
) -> Execution:
    """`meanwhile` is called at least twice a second, and may raise to give up."""
    import websocket

    query = {"container": container, "command": list(command), "stdout": "true", "stderr": "true"}
    channels = {number: bytearray() for number in (_STDOUT, _STDERR, _STATUS)}
    deadline = time.monotonic() + timeout
    with _opened(client, PODS.path(namespace, pod, "exec"), query, f"run a command in pod {pod}") as stream:
        stream.settimeout(_IDLE_SECONDS)
        while True:
            meanwhile()
            if time.monotonic() > deadline:
                raise StreamError(f"The command in pod {pod} did not end in time; give the step a longer timeout.")
            try:
                frame = _receive(stream)
            except websocket.WebSocketTimeoutException:
                continue
            if frame is None:
                break
            channels.setdefault(frame[0], bytearray()).extend(frame[1])
            if len(channels[frame[0]]) > MAX_OUTPUT:
                raise StreamError(f"The command wrote more than {MAX_OUTPUT // 2**20} MiB; filter its output.")
    stdout, stderr, status = (channels[number].decode("utf-8", "replace") for number in (_STDOUT, _STDERR, _STATUS))
    return Execution(_exit_code(status, pod), stdout, stderr)


class _PodSocket(socket.socket):
    """A socket whose bytes travel in a port-forward's WebSocket.

    The caller's thread does all the reading and writing. A relay thread could outlive the WebSocket, and then write to
    the next connection that gets the same file descriptor.
    """

    def __init__(self, stream: Any) -> None:
        super().__init__(socket.AF_UNIX)
        self.complaint = bytearray()
        self._stream, self._unread = stream, bytearray()
        self._announced: set[int] = set()

    def settimeout(self, seconds: float | None) -> None:
        self._stream.settimeout(seconds)

    def sendall(self, data: Any, flags: int = 0) -> None:
        import websocket

        with contextlib.suppress(OSError, websocket.WebSocketException):  # the next read gets the kubelet's reason
            if data:
                self._stream.send_binary(bytes([_FORWARDED_DATA]) + data)

    def recv(self, size: int, flags: int = 0) -> bytes:
        import websocket

        try:
            while not self._unread and (frame := _receive(self._stream)):
                channel, data = frame
                port_bytes = 0 if channel in self._announced else 2  # each channel opens with the port's number
                self._announced.add(channel)
                (self.complaint if channel == _FORWARDED_ERROR else self._unread).extend(data[port_bytes:])
        except websocket.WebSocketTimeoutException as error:
            raise socket.timeout("timed out") from error
        data = bytes(self._unread[:size])
        del self._unread[:size]
        return data

    def recv_into(self, buffer: Any, nbytes: int = 0, flags: int = 0) -> int:
        data = self.recv(nbytes or len(buffer))
        buffer[: len(data)] = data
        return len(data)


@contextlib.contextmanager
def forwarded(client: KubeClient, namespace: str, pod: str, port: int) -> Iterator[socket.socket]:
    """One connection to a pod's port, with no local listener. An OSError inside gets the kubelet's reason."""
    path, attempt = PODS.path(namespace, pod, "portforward"), f"forward port {port} of pod {pod}"
    with _opened(client, path, {"ports": port}, attempt) as stream, _PodSocket(stream) as connection:
        try:
            yield connection
        except OSError as error:
            reason = connection.complaint.decode("utf-8", "replace") or str(error)
            reason = "connection refused" if "connection refused" in reason else reason
            raise StreamError(f"Port {port} of pod {pod} gave no answer ({reason}).") from error


@contextlib.contextmanager
def _opened(client: KubeClient, path: str, query: Mapping[str, Any], attempt: str) -> Iterator[Any]:
    try:
        stream = _connect(client.transport, path, query, attempt)
    except (ApiError, StreamError) as error:
        # No command has started before the handshake is complete, so it is safe to try again.
        if (isinstance(error, ApiError) and error.status < 500) or not client.transport.ride_out_pause():
            raise
        stream = _connect(client.transport, path, query, attempt)
    try:
        yield stream
    finally:
        stream.shutdown()


def _connect(transport: Transport, path: str, query: Mapping[str, Any], attempt: str) -> Any:
    import websocket

    stream = websocket.WebSocket()
    try:
        stream.connect(
            "ws" + transport.url(path, query).removeprefix("http"),
            header=[f"{name}: {value}" for name, value in transport.headers()],
            subprotocols=[_PROTOCOL],
            timeout=_HANDSHAKE_SECONDS,
            redirect_limit=0,
            socket=transport.open_socket(_HANDSHAKE_SECONDS),
        )
    except websocket.WebSocketBadStatusException as error:
        raise transport.refusal(attempt, error.status_code, getattr(error, "resp_body", None) or b"") from error
    except (websocket.WebSocketException, OSError) as error:
        raise StreamError(f"Could not {attempt}: {error}") from error
    return stream


def _receive(stream: Any) -> tuple[int, bytes] | None:
    """A channel and its bytes; None at the end."""
    import websocket

    try:
        opcode, data = stream.recv_data()
    except (websocket.WebSocketConnectionClosedException, websocket.WebSocketProtocolException, OSError):
        return None
    return None if opcode == websocket.ABNF.OPCODE_CLOSE or not data else (data[0], data[1:])


def _exit_code(text: str, pod: str) -> int:
    try:
        status = json.loads(text)
    except ValueError as error:
        raise StreamError(f"The connection to pod {pod} ended before the command did.") from error
    if status.get("status") == "Success":
        return 0
    for cause in each(status, "details", "causes"):
        if cause.get("reason") == "ExitCode":
            return int(cause["message"])
    raise StreamError(f"The command could not be run in pod {pod}: {status.get('message')}")
