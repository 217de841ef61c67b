# SPDX-License-Identifier: GPL-3.0-or-later
"""The host's ports that a cluster takes."""

from __future__ import annotations

import contextlib
import errno
import socket
from collections.abc import Iterator

from ..._base.errors import SeatrialError
from .config import Config, port_mappings
from .failures import port_in_use

_LOOPBACK = "127.0.0.1"


def check_free(config: Config) -> None:
    """An engine that publishes a port only by address translation would silently take it from another program."""
    networking = config["networking"]
    wanted = [(networking.get("apiServerAddress") or _LOOPBACK, networking.get("apiServerPort"))]
    wanted += [
        (mapping.get("listenAddress") or "", mapping.get("hostPort"))
        for mapping in port_mappings(config)
        if str(mapping.get("protocol") or "TCP").upper() == "TCP"
    ]
    for address, port in wanted:
        # Any other refusal is about us, such as a port below 1024, and the engine may still be allowed.
        with contextlib.suppress(OSError, OverflowError):
            _listen(str(address), port or 0).close()


@contextlib.contextmanager
def held_for_private_engine(config: Config) -> Iterator[list[socket.socket]]:
    """Listeners on the host's loopback for the API server and each mapping. Sets the API's port in `config`."""
    with contextlib.ExitStack() as stack:
        api = stack.enter_context(_listen(_LOOPBACK, config["networking"].get("apiServerPort") or 0))
        config["networking"]["apiServerPort"] = api.getsockname()[1]
        listeners = [api]
        for mapping in port_mappings(config):
            is_local = mapping.get("listenAddress") in (None, "", "0.0.0.0", _LOOPBACK)
            if str(mapping.get("protocol") or "TCP").upper() != "TCP" or not mapping.get("hostPort") or not is_local:
                raise SeatrialError(
                    f"A private engine maps only fixed TCP ports of {_LOOPBACK}; drop the mapping of port "
                    f"{mapping.get('containerPort')}, or start Docker."
                )
            listeners.append(stack.enter_context(_listen(_LOOPBACK, mapping["hostPort"])))
        yield listeners


def _listen(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        return socket.create_server((address, max(port, 0)), family=family, backlog=512)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SeatrialError(port_in_use(f"{address or '0.0.0.0'}:{port}")) from error
        raise
