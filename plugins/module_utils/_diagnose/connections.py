# SPDX-License-Identifier: GPL-3.0-or-later
"""Three ways to learn whether a pod serves a port, none of which needs an image or a pod of ours.

The API server's proxy dials the pod's address from outside, as a client does. A port-forward dials the pod's loopback
address. /proc/net/tcp, read by exec, lists where the pod's programs listen.
"""

from __future__ import annotations

import contextlib
import re
import socket
import threading
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial
from ipaddress import IPv6Address, ip_address
from typing import NamedTuple

from .._base.errors import SeatrialError
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import PODS, Resource
from .._clients.kube.errors import Unreachable
from .._clients.kube.streams import StreamError, execute, forwarded
from .._snapshot.questions import Connect, ConnectAnswer, Listeners, PortAccepts
from .reader import NotAnswered

_SECONDS_FOR_A_REFUSAL = 2
_SECONDS_FOR_AN_ANSWER = 0.3
_SECONDS_FOR_A_HANDSHAKE = 13  # the API server ends a TLS handshake after 10 s, and a dial only after 30 s
_SECONDS_FOR_EXEC = 10
_PROXY_ERROR = re.compile(r'error trying to reach service: ((?:[^"\\]|\\.)*)')
_REFUSED = re.compile(r"dial tcp \S+ connect: connection refused")
_AFTER_CONNECTING = re.compile(r"tls:|TLS|x509|EOF|reset by peer|broken pipe|HTTP|http2|stream error|server closed")
_SOCKET = re.compile(r"^ *\d+: ([0-9A-F]{8}|[0-9A-F]{32}):([0-9A-F]{4}) \S+ (0A|01) ", re.MULTILINE)


class Socket(NamedTuple):
    host: str
    port: int
    listens: bool  # or else it is an open connection


class Connector:
    """Answers `Connect`. A port that has accepted, or that is shielded, is not tried again."""

    def __init__(self, client: KubeClient, seconds: float = _SECONDS_FOR_A_HANDSHAKE) -> None:
        self._client, self._seconds = client, seconds
        self._earlier: dict[Connect, ConnectAnswer] = {}

    def __call__(self, question: Connect) -> ConnectAnswer:
        answer = self._earlier.get(question)
        if answer is None or answer.outcome == "refused":
            answer = self._connect(question)
        if answer.outcome != "accepted":
            answer = self._look_inside(question, answer)
            is_open = answer.on_loopback or any(port == question.port for _, port in answer.listeners or ())
            if answer.outcome == "refused" and is_open:  # the program may have opened the port in between
                again = self._connect(question)
                answer = replace(answer, outcome=again.outcome, message=again.message)
        self._earlier[question] = answer
        return answer

    def listeners(self, question: Listeners) -> list[tuple[str, int]]:
        return sorted({(entry.host, entry.port) for entry in self._sockets(question.refused) or () if entry.listens})

    def _connect(self, question: Connect) -> ConnectAnswer:
        pending = start_dial(self._client, PODS, question.namespace, question.pod, question.port, self._seconds)
        if not wait([pending], _SECONDS_FOR_AN_ANSWER).done:
            # A program that waits for more input is as silent as a firewall, but its pod lists the open connection.
            for entry in self._sockets(question) or ():
                if entry.port == question.port and not entry.listens and not ip_address(entry.host).is_loopback:
                    return ConnectAnswer("accepted")
        return pending.result()

    def _look_inside(self, question: Connect, answer: ConnectAnswer) -> ConnectAnswer:
        sockets = self._sockets(question)
        if sockets is not None:
            own = (entry for entry in sockets if entry.port == question.port or not question.host_network)
            return replace(answer, listeners=tuple(sorted({(e.host, e.port) for e in own if e.listens})))
        with contextlib.suppress(NotAnswered, SeatrialError):
            on_loopback = port_accepts(self._client, PortAccepts(question.namespace, question.pod, question.port))
            return replace(answer, listeners=None, on_loopback=on_loopback)
        return replace(answer, listeners=None, on_loopback=None)

    def _sockets(self, question: Connect) -> list[Socket] | None:
        """The containers of a pod share their sockets, so any that has `cat` will do."""
        command = ["cat", "/proc/net/tcp", "/proc/net/tcp6"]
        for container in question.containers:
            with contextlib.suppress(SeatrialError):
                ran = execute(self._client, question.namespace, question.pod, container, command, _SECONDS_FOR_EXEC)
                if "local_address" in ran.stdout:
                    return parse_sockets(ran.stdout)
        return None


def parse_sockets(table: str) -> list[Socket]:
    """The kernel writes an address as 32-bit words, each with its lowest byte first."""
    sockets = []
    for words, port, state in _SOCKET.findall(table):
        address = ip_address(b"".join(bytes.fromhex(word)[::-1] for word in re.findall(".{8}", words)))
        mapped = address.ipv4_mapped if isinstance(address, IPv6Address) else None
        sockets.append(Socket(str(mapped or address), int(port, 16), state == "0A"))
    return sockets


def start_dial(
    client: KubeClient,
    resource: Resource,
    namespace: str,
    name: str,
    port: int,
    seconds: float = _SECONDS_FOR_A_HANDSHAKE,
) -> Future[ConnectAnswer]:
    """One connection from the API server to a pod, or to one of a Service's pods.

    The proxy cannot connect without sending something. It is asked for https, because no plain protocol takes a TLS
    greeting for a command, while Redis, for one, logs an HTTP request as an attack.
    """
    import urllib3

    path = resource.path(namespace, f"https:{name}:{port}", "proxy/seatrial-connection-check")
    result: Future[ConnectAnswer] = Future()

    def dial() -> None:
        try:
            response = client.transport.send("GET", path, timeout=seconds, retry_seconds=0, stream=True)
            with contextlib.closing(response):
                result.set_result(read_proxy_answer(response.status, response.read(4096).decode("utf-8", "replace")))
        except (Unreachable, urllib3.exceptions.HTTPError):
            result.set_result(ConnectAnswer("blocked", f"no answer in {seconds:g} s"))
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=dial, daemon=True).start()  # nobody need wait for a silent program
    return result


def read_proxy_answer(status: int, body: str) -> ConnectAnswer:
    """The answer is the API server's own, or that of a program that speaks HTTPS. The latter is never quoted."""
    if failure := _PROXY_ERROR.search(body):
        if refusal := _REFUSED.search(failure[1]):
            return ConnectAnswer("refused", refusal[0])
        if "dial" not in failure[1] and _AFTER_CONNECTING.search(failure[1]):
            return ConnectAnswer("accepted")
        return ConnectAnswer("blocked", failure[1][:200])
    if status == 503 and "no endpoints available" in body:
        return ConnectAnswer("refused", "the Service has no ready endpoint")
    if status == 403 and re.search("(pods|services)/proxy", body):
        return ConnectAnswer("forbidden", "the API server does not let this user connect")
    is_about_target = status >= 400 and re.search(r'"kind": ?"(pods|services|endpoints)"|address not allowed', body)
    if is_about_target or status == 429 or status >= 500:
        return ConnectAnswer("blocked", f"HTTP status {status}")
    return ConnectAnswer("accepted")


def port_accepts(client: KubeClient, question: PortAccepts) -> bool:
    """The kubelet reports no success. It closes the stream when it cannot connect.

    Most servers wait for the client to speak first, and a stalled node is just as silent. So silence counts only if it
    lasts after the node has answered a later request.
    """
    forward = partial(forwarded, client, question.namespace, question.pod, question.port)
    try:
        with forward() as connection:
            if _stays_silent(connection, _SECONDS_FOR_A_REFUSAL):
                with forward():
                    pass
                _stays_silent(connection, _SECONDS_FOR_AN_ANSWER)
    except StreamError as error:
        if "connection refused" in str(error):
            return False
        raise NotAnswered(str(error)) from error
    return True


def _stays_silent(connection: socket.socket, seconds: float) -> bool:
    """Raises if the other end closes the connection."""
    connection.settimeout(seconds)
    try:
        if not connection.recv(1):
            raise ConnectionResetError
    except socket.timeout:
        return True
    return False
