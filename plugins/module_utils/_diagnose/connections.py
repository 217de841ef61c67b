# SPDX-License-Identifier: GPL-3.0-or-later
"""Opening one TCP connection to a pod, to learn whether something listens on a port. Nothing is sent."""

from __future__ import annotations

import socket

from .._clients.kube.client import KubeClient
from .._clients.kube.streams import StreamError, forwarded
from .._snapshot.questions import PortAccepts
from .reader import NotAnswered

_SECONDS_FOR_A_REFUSAL = 2


def port_accepts(client: KubeClient, question: PortAccepts) -> bool:
    """The kubelet reports no success. It closes the stream when it cannot connect."""
    try:
        with forwarded(client, question.namespace, question.pod, question.port) as connection:
            connection.settimeout(_SECONDS_FOR_A_REFUSAL)
            try:
                if not connection.recv(1):
                    raise ConnectionResetError
            except socket.timeout:
                pass  # most servers wait for the client to speak first
    except StreamError as error:
        if "connection refused" in str(error):
            return False
        raise NotAnswered(str(error)) from error
    return True
