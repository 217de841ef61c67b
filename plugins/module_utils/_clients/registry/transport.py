# SPDX-License-Identifier: GPL-3.0-or-later
"""HTTP to a registry and to the hosts that it names: proxies, redirects and backing off."""

from __future__ import annotations

import json
import re
import ssl
import time
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from ..._base.errors import SeatrialError
from ..._base.objects import Object, each, mapping
from ..proxies import pool_manager, proxy_for
from .options import ImageSettings

PARALLEL_REQUESTS = 8
_LARGEST_ANSWER = 8 << 20
_MOST_REDIRECTS = 10
_PAUSES = (0.25, 0.5, 1.0)  # before each new attempt at a busy registry
_PLAIN_HTTP_SIGNS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "record layer failure", "UNKNOWN_PROTOCOL")


class NoAnswer(SeatrialError):
    """The registry told us nothing about the image."""


class PlainHttp(NoAnswer):
    """The registry does not speak TLS."""


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes
    origin: str  # of the host that answered, after any redirects

    @property
    def is_busy(self) -> bool:
        return self.status == 429 or self.status >= 500

    def json(self) -> Object:
        try:
            return mapping(json.loads(self.body))
        except (ValueError, RecursionError):
            return {}

    @property
    def complaint(self) -> str:
        said = "; ".join(str(error.get("message")) for error in each(self.json(), "errors"))
        return f"HTTP {self.status}" + (f", {said[:200]}" if said else "")


def trust_store(settings: ImageSettings) -> ssl.SSLContext:
    context = ssl.create_default_context()
    # Python 3.13 refuses many private CAs that container runtimes accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    for certificate in settings.ca_certs:
        try:
            context.load_verify_locations(cadata=certificate)
        except (ssl.SSLError, TypeError, ValueError) as error:
            raise SeatrialError("An entry of registry_ca_certs holds no certificate: give it as PEM.") from error
    return context


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


class Http:
    """Safe to share between threads. Without `trusted`, certificates are not verified."""

    def __init__(self, host: str, timeout: float, trusted: ssl.SSLContext | None) -> None:
        self._host, self._timeout, self._trusted = host, timeout, trusted
        self._pools: dict[str | None, Any] = {}

    def send(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str] | None = None,
        authorizations: Mapping[str, str] | None = None,
        body: str | None = None,
    ) -> Response:
        """Each origin on the way gets its own entry of `authorizations`. The pauses add up to the time-out at most."""
        import urllib3

        pauses, patience = list(_PAUSES), self._timeout
        try:
            for _ in range(_MOST_REDIRECTS + len(_PAUSES)):
                login = (authorizations or {}).get(origin_of(url))
                sent = {"User-Agent": "seatrial", **(headers or {}), **({"Authorization": login} if login else {})}
                answer = self._pool_for(url).request(
                    method,
                    url,
                    body=body,
                    headers=sent,
                    redirect=False,
                    retries=False,
                    timeout=self._timeout,
                    preload_content=False,
                )
                response = Response(answer.status, answer.headers, answer.read(_LARGEST_ANSWER), origin_of(url))
                if method != "POST" and (location := answer.get_redirect_location()):
                    url = urljoin(url, location)
                    continue
                if not (response.is_busy and pauses):
                    return response
                asked = response.headers.get("Retry-After", "")
                pause = max(pauses.pop(0), int(asked) if asked.isdigit() else 0)
                if pause > patience:
                    return response
                patience -= pause
                time.sleep(pause)
        except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            raise self._explain(error) from error
        raise NoAnswer(f"{self._host} redirects without end")

    def _pool_for(self, url: str) -> Any:
        import urllib3

        proxy = proxy_for(url)
        if proxy not in self._pools:
            options: dict[str, Any] = {"maxsize": PARALLEL_REQUESTS, "ssl_context": self._trusted}
            if self._trusted is None:
                options["cert_reqs"] = "CERT_NONE"
                warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)
            self._pools[proxy] = pool_manager(proxy, **options)
        return self._pools[proxy]

    def _explain(self, error: Exception) -> NoAnswer:
        said = str(getattr(error, "reason", None) or error)
        if any(sign in said for sign in _PLAIN_HTTP_SIGNS):
            return PlainHttp(f"{self._host} speaks plain HTTP; list it in insecure_registries if the nodes allow that")
        if untrusted := re.search(r"certificate verify failed: ([^(]*)", said):
            why = untrusted[1].strip()
            return NoAnswer(f"the certificate of {self._host} is not trusted ({why}); give its CA in registry_ca_certs")
        if "failed: 407" in said or "SOCKS5 authentication" in said:
            return NoAnswer(f"the proxy to {self._host} refuses the user and password in its URL, or wants them")
        if "timed out" in said:
            return NoAnswer(f"{self._host} did not answer within {self._timeout:g} s")
        cause = re.search(r"\[Errno -?\d+\] ([^'\")]*)", said)
        return NoAnswer(f"{self._host} cannot be reached ({cause[1] if cause else type(error).__name__})")
