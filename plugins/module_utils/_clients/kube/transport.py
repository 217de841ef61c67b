# SPDX-License-Identifier: GPL-3.0-or-later
"""HTTP to the API server: credentials, retries, and failures put into words."""

from __future__ import annotations

import contextlib
import json
import logging
import os
import time
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlencode, urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from ..._base.errors import SeatrialError
from ..._base.objects import Object, dig
from .connection import Connection
from .errors import ApiError, Unreachable

JSON = "application/json"
CONNECT_SECONDS = 5
RETRY_SECONDS = 10.0
_POOL_SIZE = 32
_RETRIED_READS = (429, 500, 502, 503, 504)


class Transport:
    """Safe to share between threads."""

    def __init__(self, connection: Connection) -> None:
        import urllib3
        from kubernetes.client.rest import RESTClientObject

        urllib3.disable_warnings()
        self.connection = connection
        self.configuration = _load_configuration(connection)
        self._pool = RESTClientObject(self.configuration).pool_manager

    def headers(self) -> list[tuple[str, str]]:
        """Credentials and impersonation; a name can repeat."""
        user = self.connection.user
        with _credential_errors(self.connection):
            token = dig(self.configuration.auth_settings(), "BearerToken", "value")
        headers = [("User-Agent", "seatrial.k8s"), ("Authorization", token)]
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
        """The urllib3 response, whatever its status. 429 is retried, and for reads 5xx and a dropped connection too."""
        import urllib3

        all_headers = urllib3.HTTPHeaderDict([*self.headers(), *(headers or {}).items()])
        deadline, pause = time.monotonic() + retry_seconds, 0.1
        while True:
            last_try = time.monotonic() + pause > deadline
            try:
                response = self._pool.urlopen(
                    method,
                    self.url(path, query),
                    body=body,
                    headers=all_headers,
                    timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=timeout),
                    retries=False,
                    redirect=False,
                    preload_content=not stream,
                )
            except urllib3.exceptions.HTTPError as error:
                if last_try or method != "GET" or not isinstance(error, urllib3.exceptions.ProtocolError):
                    raise _unreachable(self.connection, error) from error
            else:
                if last_try or response.status not in (_RETRIED_READS if method == "GET" else (429,)):
                    return response
                response.drain_conn()
                asked = response.headers.get("Retry-After", "")
                pause = max(pause, int(asked) if asked.isdigit() else 0)
            time.sleep(max(0, min(pause, deadline - time.monotonic())))
            pause *= 2

    def check(self, response: Any, attempt: str) -> None:
        """Raises for a refusal. `attempt` completes "Could not ..."."""
        if response.status == 401:
            raise Unreachable(
                f"The cluster at {self.connection.server} refused the credentials of context "
                f"'{self.connection.context}', which are wrong or have expired: log in again or renew them."
            )
        if response.status >= 300:
            raise ApiError(attempt, response.status, _status_of(response.data))


def _status_of(data: bytes) -> Object:
    with contextlib.suppress(ValueError):
        if isinstance(status := json.loads(data), dict):
            return status
    return {"message": data[:500].decode("utf-8", "replace").strip()}


def _load_configuration(connection: Connection) -> Any:
    from kubernetes.client import Configuration
    from kubernetes.config.kube_config import KubeConfigLoader

    configuration = Configuration()
    with _credential_errors(connection):
        loader = KubeConfigLoader(config_dict=connection.as_kubeconfig(), config_base_path=os.getcwd())
        loader.load_and_set(configuration)
    configuration.connection_pool_maxsize = _POOL_SIZE
    configuration.proxy = connection.cluster.get("proxy-url") or _proxy_from_environment(connection.server)
    configuration.no_proxy = None
    return configuration


def _proxy_from_environment(server: str) -> str | None:
    """As Go chooses, and so as Helm does: never for loopback."""
    url = urlsplit(server)
    if url.hostname in ("localhost", "127.0.0.1", "::1") or proxy_bypass_environment(url.netloc):
        return None
    return getproxies_environment().get(url.scheme)


@contextlib.contextmanager
def _credential_errors(connection: Connection) -> Iterator[None]:
    """The client only logs a failing exec plugin, and would then send the request anonymously."""
    from kubernetes.config import ConfigException

    logged: list[str] = []

    def catch(record: logging.LogRecord) -> bool:
        logged.append(record.getMessage())
        return False

    logging.getLogger().addFilter(catch)
    try:
        yield
    except (ConfigException, ValueError) as error:
        raise SeatrialError(f"The context '{connection.context}' is unusable ({error}): correct it.") from error
    finally:
        logging.getLogger().removeFilter(catch)
    if logged and "exec" in connection.user:
        command, said = dig(connection.user, "exec", "command"), " ".join(logged[0].split())[:300]
        raise Unreachable(f"The credential program {command} failed ({said}): install it, or log in again.")


def _unreachable(connection: Connection, error: Exception) -> Unreachable:
    text = str(error).lower()
    check_address = "check that the cluster is running and that the kubeconfig points at it"
    causes = (
        ("proxy", "its proxy does not answer or refuses it", "check `proxy` and `no_proxy`"),
        ("alert certificate expired", "the client certificate has expired", "renew the kubeconfig"),
        ("certificate verify failed", "its certificate is not trusted", "give its CA in the kubeconfig or `ca_cert`"),
        ("alert", "it refused the client certificate", "renew the kubeconfig"),
        ("ssl", "the TLS handshake failed", "check the scheme, port and client certificate"),
        ("refused", "the connection was refused", check_address),
        ("resol", "its name does not resolve", check_address),
        ("timed out", "it did not answer in time", check_address),
    )
    cause, step = next((entry[1:] for entry in causes if entry[0] in text), ("the connection failed", check_address))
    return Unreachable(f"The cluster at {connection.server} cannot be reached, because {cause}: {step}.")
