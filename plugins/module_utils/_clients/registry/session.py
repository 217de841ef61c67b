# SPDX-License-Identifier: GPL-3.0-or-later
"""HTTP to one registry: TLS or plain, password or token."""

from __future__ import annotations

import ipaddress
import json
import re
import ssl
import threading
import urllib.request
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

from ..._base.errors import SeatrialError
from ..._base.image_names import DOCKER_HUB
from ..._base.objects import Object, each, mapping
from .credentials import ANONYMOUS, Credential
from .options import Endpoint, ImageSettings

PARALLEL_REQUESTS = 8
_LARGEST_ANSWER = 8 << 20
_PLAIN_HTTP_SIGNS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "record layer failure", "UNKNOWN_PROTOCOL")


class NoAnswer(SeatrialError):
    """The registry told us nothing about the image."""


class Denied(SeatrialError):
    """The registry or its token service refused the credentials."""


class _PlainHttp(NoAnswer):
    pass


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes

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


class Session:
    """Safe to share between threads. A registry that is down costs one time-out, however many images it holds."""

    def __init__(self, endpoint: Endpoint, settings: ImageSettings, trusted: ssl.SSLContext) -> None:
        self.host = endpoint.host
        self._address = "registry-1.docker.io" if endpoint.host == DOCKER_HUB else endpoint.host
        self._scheme = endpoint.scheme or "https"
        self._insecure = endpoint.host in settings.insecure
        self._may_be_plain = self._insecure or self._scheme == "http" or _is_loopback(endpoint.host)
        self._timeout = settings.timeout
        self._pool = _pool_for(self._scheme, self._address, None if self._insecure else trusted)
        self._lock = threading.Lock()
        self._greeted = False
        self._silence: NoAnswer | None = None
        self._authorizations: dict[tuple[str, Credential], str] = {}

    def request(self, method: str, repository: str, path: str, credential: Credential, accept: str = "*/*") -> Response:
        self._greet()
        url, key = f"{self._scheme}://{self._address}/v2/{repository}/{path}", (repository, credential)
        response = self._send(method, url, {"Accept": accept, "Authorization": self._authorizations.get(key, "")})
        if response.status == 401:
            self._authorizations[key] = self._authorize(response, repository, credential)
            response = self._send(method, url, {"Accept": accept, "Authorization": self._authorizations[key]})
        if response.status in (401, 403):
            self._refuse(response)
        return response

    def _refuse(self, response: Response) -> None:
        if response.status == 403 and response.body and not each(response.json(), "errors"):
            raise NoAnswer(f"something other than a registry, such as a proxy, answers for {self.host} with HTTP 403")
        raise Denied(response.complaint)

    def _greet(self) -> None:
        with self._lock:
            if not self._greeted:
                self._greeted = True
                try:
                    self._find_scheme()
                except NoAnswer as error:
                    self._silence = error
        if self._silence:
            raise self._silence

    def _find_scheme(self) -> None:
        try:
            response = self._send("GET", f"{self._scheme}://{self._address}/v2/", {})
        except NoAnswer as error:
            on_port_80 = self._insecure and not urlsplit(f"//{self._address}").port
            if not (self._may_be_plain and self._scheme == "https" and (on_port_80 or isinstance(error, _PlainHttp))):
                raise
            self._scheme = "http"
            response = self._send("GET", f"http://{self._address}/v2/", {})
        if response.status == 404 and not response.json():
            raise NoAnswer(f"{self.host} does not serve the registry API")

    def _authorize(self, challenged: Response, repository: str, credential: Credential) -> str:
        scheme, _, rest = challenged.headers.get("WWW-Authenticate", "").partition(" ")
        if scheme.lower() != "bearer":
            if credential is ANONYMOUS:
                raise Denied(challenged.complaint)
            return f"Basic {credential.basic}"
        challenge = {key.lower(): a or b for key, a, b in re.findall(r'(\w+)=(?:"([^"]*)"|([^,\s]*))', rest)}
        realm = challenge.get("realm", "")
        if not realm.startswith(("https://", "http://") if self._may_be_plain else "https://"):
            raise NoAnswer(f"{self.host} names a token service without TLS; allow that in insecure_registries")
        query = {"service": challenge.get("service", ""), "scope": f"repository:{repository}:pull"}
        response = self._ask_for_token(realm, query, credential)
        token = response.json().get("token") or response.json().get("access_token")
        if response.status in (400, 401, 403, 404):
            self._refuse(response)
        if not token:
            raise NoAnswer(f"the token service of {self.host} gave no token ({response.complaint})")
        return f"Bearer {token}"

    def _ask_for_token(self, realm: str, query: dict[str, str], credential: Credential) -> Response:
        if credential.refresh_token:
            grant = {"grant_type": "refresh_token", "refresh_token": credential.refresh_token, "client_id": "seatrial"}
            form = {"Content-Type": "application/x-www-form-urlencoded"}
            return self._send("POST", realm, form, urlencode({**query, **grant}))
        login = {} if credential is ANONYMOUS else {"Authorization": f"Basic {credential.basic}"}
        return self._send("GET", realm + ("&" if "?" in realm else "?") + urlencode(query), login)

    def _send(self, method: str, url: str, headers: dict[str, str], body: str | None = None) -> Response:
        import urllib3

        # urllib3 drops the Authorization header when a redirect leaves the host.
        redirects = urllib3.Retry(None, connect=0, read=0, other=0, redirect=5, respect_retry_after_header=False)
        try:
            answer = self._pool.request(
                method,
                url,
                body=body,
                headers={"User-Agent": "seatrial", **{name: value for name, value in headers.items() if value}},
                retries=redirects if method != "POST" else False,
                timeout=self._timeout,
                preload_content=False,
            )
            response = Response(answer.status, answer.headers, answer.read(_LARGEST_ANSWER))
        except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            raise self._explain(error) from error
        if response.status == 429:
            self._silence = NoAnswer(f"{self.host} is limiting our requests (HTTP 429); log in or try again later")
            raise self._silence
        if response.status >= 500:
            raise NoAnswer(f"{self.host} answered with {response.complaint}")
        return response

    def _explain(self, error: Exception) -> NoAnswer:
        said = str(getattr(error, "reason", None) or error)
        if any(sign in said for sign in _PLAIN_HTTP_SIGNS):
            return _PlainHttp(f"{self.host} speaks plain HTTP; list it in insecure_registries if the nodes allow that")
        if untrusted := re.search(r"certificate verify failed: ([^(]*)", said):
            why = untrusted[1].strip()
            return NoAnswer(f"the certificate of {self.host} is not trusted ({why}); give its CA in registry_ca_certs")
        if "timed out" in said:
            return NoAnswer(f"{self.host} did not answer within {self._timeout:g} s")
        cause = re.search(r"\[Errno -?\d+\] ([^'\")]*)", said)
        return NoAnswer(f"{self.host} cannot be reached ({cause[1] if cause else type(error).__name__})")


def _is_loopback(host: str) -> bool:
    name = re.sub(r":\d+$", "", host).strip("[]")
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")


def _pool_for(scheme: str, address: str, trusted: ssl.SSLContext | None) -> Any:
    import urllib3

    options: dict[str, Any] = {"maxsize": PARALLEL_REQUESTS, "ssl_context": trusted}
    if trusted is None:
        options["cert_reqs"] = "CERT_NONE"
        warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)
    proxy = urllib.request.getproxies().get(scheme)
    if not proxy or _is_loopback(address) or urllib.request.proxy_bypass(address):
        return urllib3.PoolManager(**options)
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    login = urllib3.make_headers(proxy_basic_auth=urllib3.util.parse_url(proxy).auth)
    return urllib3.ProxyManager(proxy, proxy_headers=login, **options)
