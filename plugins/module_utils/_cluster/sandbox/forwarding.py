# SPDX-License-Identifier: GPL-3.0-or-later
"""TCP connections forwarded between network namespaces. A socket stays in the namespace where it was made."""

from __future__ import annotations

import contextlib
import socket
import threading
import time

from . import linux


def forward(listener: socket.socket, port: int, namespace: int | None = None) -> None:
    """From now on, forward each connection to a loopback `port` of ours, or of the network namespace given."""
    threading.Thread(target=_accept, args=(listener, port, namespace), daemon=True).start()


def _accept(listener: socket.socket, port: int, namespace: int | None) -> None:
    if namespace is not None:
        linux.enter_namespace(namespace)  # for this thread, and those that it starts
    while True:
        try:
            client = listener.accept()[0]
        except OSError:
            time.sleep(0.1)  # out of file descriptors, until a connection ends
            continue
        threading.Thread(target=_relay, args=(client, port), daemon=True).start()


def _relay(client: socket.socket, port: int) -> None:
    with contextlib.suppress(OSError), client, socket.socket() as server:
        server.connect(("127.0.0.1", port))
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        answers = threading.Thread(target=_copy, args=(server, client), daemon=True)
        answers.start()
        _copy(client, server)
        answers.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    ending = socket.SHUT_WR
    try:
        while data := source.recv(1 << 17):
            sink.sendall(data)
    except OSError:
        ending = socket.SHUT_RDWR
    with contextlib.suppress(OSError):
        sink.shutdown(ending)
