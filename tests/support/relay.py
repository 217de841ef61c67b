"""A relay in front of the test cluster's API server, which a test can take away for a while."""

import contextlib
import socket
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

import yaml


class Relay:
    """During a pause it cuts the open connections, and closes new ones at once or leaves them without an answer."""

    def __init__(self, kubeconfig):
        self.kubeconfig = yaml.safe_load(Path(kubeconfig).read_text())
        cluster = self.kubeconfig["clusters"][0]["cluster"]
        self._target = urlsplit(cluster["server"])
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets, self._paused_until, self._stalls = [], 0, False
        self.pauses = 0
        cluster["server"] = f"https://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def pause(self, seconds, stall=False):
        self._paused_until, self._stalls = time.monotonic() + seconds, stall
        self.pauses += 1
        for one in list(self._sockets):
            _cut(one)

    def close(self):
        for one in (self._listener, *self._sockets):
            _cut(one)
            one.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, near):
        self._sockets.append(near)
        left = self._paused_until - time.monotonic()
        if left > 0 and not self._stalls:
            _cut(near)
            return
        time.sleep(max(left, 0))
        far = socket.create_connection((self._target.hostname, self._target.port))
        self._sockets.append(far)
        threading.Thread(target=_copy, args=(far, near), daemon=True).start()
        _copy(near, far)


def _copy(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    _cut(sink)


def _cut(one):
    with contextlib.suppress(OSError):
        one.shutdown(socket.SHUT_RDWR)
