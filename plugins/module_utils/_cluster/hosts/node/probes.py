# SPDX-License-Identifier: GPL-3.0-or-later
"""Trying the cluster's ports before there is a cluster: a temporary listener answers on them for a moment."""

from __future__ import annotations

import contextlib
import os
import select
import socket
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

# An abstract socket leaves no file behind.
_CONTROL = "\0seatrial-listener"
_GREETING = b"seatrial"
_TRIES, _SECONDS_A_TRY = 3, 1.0
_KINDS = {"tcp": socket.SOCK_STREAM, "udp": socket.SOCK_DGRAM}


def listen(ports: Sequence[str], seconds: float) -> list[str]:
    """Answers on those of the ports that are free, and returns them, until `stop_listening` or for `seconds`."""
    bound = {}
    for port in ports:
        with contextlib.suppress(OSError):
            bound[port] = _bind(port)
    if not bound:
        return []
    with socket.socket(socket.AF_UNIX) as control:
        control.bind(_CONTROL)
        control.listen()
        if not os.fork():
            try:
                _detach([control, *bound.values()])
                _answer(control, list(bound.values()), time.monotonic() + seconds)
            finally:
                os._exit(0)
    for one in bound.values():
        one.close()
    return list(bound)


def stop_listening() -> None:
    """Returns when the ports are free."""
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as control:
        control.settimeout(5)
        control.connect(_CONTROL)
        control.recv(1)


def probe(targets: Sequence[str]) -> dict[str, str]:
    """What went wrong with each `HOST:PORT/PROTOCOL`; empty for one that answers."""
    with ThreadPoolExecutor(64) as pool:
        return dict(zip(targets, pool.map(_try, targets)))


def _try(target: str) -> str:
    host, _, port = target.rpartition(":")
    number, protocol = port.split("/")
    for _attempt in range(_TRIES):
        with socket.socket(type=_KINDS[protocol]) as one:
            one.settimeout(_SECONDS_A_TRY)
            try:
                one.connect((host, int(number)))
                if protocol == "udp":
                    one.send(_GREETING)
                    one.recv(len(_GREETING))
            except socket.timeout:
                continue
            except OSError as error:
                return str(error.strerror or error).lower()
            return ""
    return "no answer"


def _bind(port: str) -> socket.socket:
    number, protocol = port.split("/")
    one = socket.socket(type=_KINDS[protocol])
    try:
        one.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, protocol == "tcp")
        one.bind(("", int(number)))
        if protocol == "tcp":
            one.listen(128)
    except OSError:
        one.close()
        raise
    return one


def _detach(keeping: Sequence[socket.socket]) -> None:
    """SSH waits for whoever holds its streams, and the next phase for whoever holds the host's lock."""
    os.setsid()
    os.chdir("/")
    for handle in set(map(int, os.listdir("/proc/self/fd"))) - {one.fileno() for one in keeping}:
        with contextlib.suppress(OSError):
            os.close(handle)


def _answer(control: socket.socket, ports: list[socket.socket], deadline: float) -> None:
    while ready := select.select([control, *ports], [], [], max(0, deadline - time.monotonic()))[0]:
        if control in ready:
            for one in ports:
                one.close()
            return
        for one in ready:
            with contextlib.suppress(OSError):
                if one.type == socket.SOCK_STREAM:
                    one.accept()[0].close()
                elif (received := one.recvfrom(64))[0] == _GREETING:
                    one.sendto(*received)
