# SPDX-License-Identifier: GPL-3.0-or-later
"""A session with one registry: TLS or plain, password or token."""

from __future__ import annotations

import re
import ssl
import threading
from urllib.parse import urlencode, urlsplit

from ..._base.errors import SeatrialError
from ..._base.image_names import DOCKER_HUB
from ..._base.objects import each
from ..proxies import is_loopback
from .credentials import ANONYMOUS, Credential
from .options import Endpoint, ImageSettings
from .transport import Http, NoAnswer, PlainHttp, Response, origin_of


class Denied(SeatrialError):
    """The registry or its token service refused the credentials."""


class Busy(NoAnswer):
    """The registry limits our requests or fails them, which it may not do to another login."""


class Session:
    """Safe to share between threads. A registry that is down costs one time-out, however many images it holds."""

    def __init__(self, endpoint: Endpoint, settings: ImageSettings, trusted: ssl.SSLContext) -> None:
        self.host = endpoint.host
        self._address = "registry-1.docker.io" if endpoint.host == DOCKER_HUB else endpoint.host
        self._scheme = endpoint.scheme or "https"
        self._insecure = endpoint.host in settings.insecure
        is_local = is_loopback(endpoint.host) or endpoint.host.partition(":")[0].endswith(".localhost")
        self._may_be_plain = self._insecure or self._scheme == "http" or is_local
        self._http = Http(endpoint.host, settings.timeout, None if self._insecure else trusted)
        self._lock = threading.Lock()
        self._greeting: Response | NoAnswer | None = None
        self._rate_limited: dict[Credential, Busy] = {}
        self._authorizations: dict[tuple[str, Credential], dict[str, str]] = {}  # each by the origin that it is for

    def request(self, method: str, repository: str, path: str, credential: Credential, accept: str = "*/*") -> Response:
        greeting = self._greet()
        if credential in self._rate_limited:
            raise self._rate_limited[credential]
        url = f"{self._scheme}://{self._address}/v2/{repository}/{path}"
        held = self._authorizations.setdefault((repository, credential), {})
        answered: set[str] = set()
        while True:
            response = self._http.send(method, url, {"Accept": accept}, held)
            # A registry that limits anonymous clients may do so without asking for a login first.
            unasked = response.is_busy and credential is not ANONYMOUS and not held
            challenge = greeting if unasked else response
            if not (unasked or response.status == 401) or challenge.origin in answered:
                break
            answered.add(challenge.origin)
            # The host that stores a blob could name itself as the token service, and so get the password.
            is_storage = path.startswith("blobs/") and not self._is_own(challenge.origin)
            held[challenge.origin] = self._authorize(challenge, repository, ANONYMOUS if is_storage else credential)
        self._raise_if_busy(response, credential)
        if response.status in (401, 403):
            self._refuse(response)
        return response

    def _is_own(self, origin: str) -> bool:
        return origin in (f"{self._scheme}://{self._address}", f"https://{self._address}")

    def _raise_if_busy(self, response: Response, credential: Credential) -> None:
        if response.status == 429:
            limited = Busy(f"{self.host} is limiting our requests (HTTP 429); log in or try again later")
            raise self._rate_limited.setdefault(credential, limited)
        if response.is_busy:
            raise Busy(f"{self.host} answered with {response.complaint}")

    def _refuse(self, response: Response) -> None:
        if response.status == 403 and response.body and not each(response.json(), "errors"):
            raise NoAnswer(f"something other than a registry, such as a proxy, answers for {self.host} with HTTP 403")
        raise Denied(response.complaint)

    def _greet(self) -> Response:
        with self._lock:
            try:
                self._greeting = self._greeting or self._find_scheme()
            except NoAnswer as error:
                self._greeting = error
        if isinstance(self._greeting, NoAnswer):
            raise self._greeting
        return self._greeting

    def _find_scheme(self) -> Response:
        try:
            response = self._http.send("GET", f"{self._scheme}://{self._address}/v2/")
        except NoAnswer as error:
            on_port_80 = self._insecure and not urlsplit(f"//{self._address}").port
            if not (self._may_be_plain and self._scheme == "https" and (on_port_80 or isinstance(error, PlainHttp))):
                raise
            self._scheme = "http"
            response = self._http.send("GET", f"http://{self._address}/v2/")
        if response.status == 404 and not response.json():
            raise NoAnswer(f"{self.host} does not serve the registry API")
        return response

    def _authorize(self, challenged: Response, repository: str, credential: Credential) -> str:
        """A host that the registry redirects to gets a token of its own. Only its token service gets the password."""
        scheme, _, rest = challenged.headers.get("WWW-Authenticate", "").partition(" ")
        challenge = {key.lower(): a or b for key, a, b in re.findall(r'(\w+)=(?:"([^"]*)"|([^,\s]*))', rest)}
        safe = ("https://", "http://") if self._may_be_plain else "https://"
        if scheme.lower() != "bearer":
            if credential is ANONYMOUS or not self._is_own(challenged.origin):
                raise Denied(challenged.complaint)
            return f"Basic {credential.basic}"
        realm = challenge.get("realm", "")
        if not (realm.startswith(safe) and challenged.origin.startswith(safe)):
            raise NoAnswer(f"{self.host} names a token service without TLS; allow that in insecure_registries")
        # Behind a redirect the repository may have another name, which the challenge gives.
        scope = challenge.get("scope") or f"repository:{repository}:pull"
        response = self._ask_for_token(realm, {"service": challenge.get("service", ""), "scope": scope}, credential)
        self._raise_if_busy(response, credential)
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
            return self._http.send("POST", realm, form, body=urlencode({**query, **grant}))
        login = {} if credential is ANONYMOUS else {origin_of(realm): f"Basic {credential.basic}"}
        return self._http.send("GET", realm + ("&" if "?" in realm else "?") + urlencode(query), None, login)
