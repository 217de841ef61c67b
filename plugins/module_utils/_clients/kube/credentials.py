# SPDX-License-Identifier: GPL-3.0-or-later
"""A kubeconfig's user as a TLS context and an Authorization header, with no key written to disk.

The `kubernetes` package writes client keys to temporary files and takes long to import. So it is loaded only for the
users that need it: those with a credential program (`exec`) or an `auth-provider`.
"""

from __future__ import annotations

import base64
import os
import ssl
import threading
import time
from pathlib import Path

from ..._base.errors import SeatrialError
from ..._base.files import private_file, read_text
from ..._base.objects import Object, dig, epoch
from ..._base.redact import Redactor
from .connection import Connection
from .errors import Unreachable

_RENEW_EARLY_SECONDS = 60
_REREAD_SECONDS = 60  # the kubelet replaces a ServiceAccount's token file while the pod runs


class Credentials:
    """Safe to share between threads."""

    def __init__(self, connection: Connection, redactor: Redactor) -> None:
        self._connection, self._redactor = connection, redactor
        self._lock = threading.Lock()
        self._header, self._renew_at = "", 0.0
        self.tls: ssl.SSLContext | None = None
        try:
            if connection.server.startswith("https"):
                self.tls = _tls_context(connection.cluster)
                self._present(_pem(connection.user, "client-certificate"), _pem(connection.user, "client-key"))
            self.authorization()
        except (OSError, ValueError) as error:
            cause = (
                "a certificate or key is malformed, or they do not match" if isinstance(error, ssl.SSLError) else error
            )
            raise SeatrialError(f"The context '{connection.context}' is unusable ({cause}): correct it.") from error

    def authorization(self) -> str:
        """The header's value; empty for a user who has only a client certificate."""
        with self._lock:
            if time.time() >= self._renew_at:
                self._header, self._renew_at = self._obtain()
                self._redactor.add(self._header.partition(" ")[2])
            return self._header

    def _obtain(self) -> tuple[str, float]:
        """The header, and the time at which to obtain it again."""
        user, never = self._connection.user, float("inf")
        if user.get("auth-provider"):
            return self._ask_auth_provider(), time.time() + _REREAD_SECONDS
        if user.get("token"):
            return f"Bearer {str(user['token']).strip()}", never
        if user.get("tokenFile"):
            return f"Bearer {read_text(user['tokenFile'], 'token file').strip()}", time.time() + _REREAD_SECONDS
        if user.get("exec"):
            status = self._run_credential_program()
            self._present(*(str(status.get(key) or "").encode() for key in ("clientCertificateData", "clientKeyData")))
            header = f"Bearer {status['token']}" if status.get("token") else ""
            return header, (epoch(status.get("expirationTimestamp")) or never) - _RENEW_EARLY_SECONDS
        if user.get("username"):
            login = f"{user['username']}:{user.get('password') or ''}"
            return f"Basic {base64.b64encode(login.encode()).decode()}", never
        return "", never

    def _present(self, certificate: bytes, key: bytes) -> None:
        if self.tls and certificate:
            with private_file(certificate + b"\n" + key) as path:
                self.tls.load_cert_chain(path, password="")  # OpenSSL would ask at the terminal for a missing password

    def _run_credential_program(self) -> Object:
        from kubernetes.config import ConfigException
        from kubernetes.config.exec_provider import ExecProvider
        from kubernetes.config.kube_config import ConfigNode

        program, cluster = self._connection.user["exec"], self._connection.cluster
        try:
            return dict(ExecProvider(ConfigNode("exec", program), None, ConfigNode("cluster", cluster)).run())
        except (ConfigException, OSError, TypeError) as error:
            said = " ".join(self._redactor.text(str(error)).split())[:300]
            raise Unreachable(
                f"The credential program {dig(program, 'command')} failed ({said}): install it, or log in again."
            ) from error

    def _ask_auth_provider(self) -> str:
        from kubernetes.client import Configuration
        from kubernetes.config import ConfigException
        from kubernetes.config.kube_config import KubeConfigLoader

        # The loader gets no certificate and no key, so it has nothing to write to a temporary file.
        provider = self._connection.user["auth-provider"]
        reduced = Connection({"server": self._connection.server}, {"auth-provider": provider})
        configuration = Configuration()
        try:
            KubeConfigLoader(reduced.as_kubeconfig(), config_base_path=os.getcwd()).load_and_set(configuration)
        except (ConfigException, ValueError) as error:
            raise SeatrialError(
                f"The context '{self._connection.context}' is unusable ({error}): correct it."
            ) from error
        return str(next(iter(configuration.api_key.values()), ""))


def _tls_context(cluster: Object) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if cluster.get("insecure-skip-tls-verify"):
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    elif authority := _pem(cluster, "certificate-authority"):
        context.load_verify_locations(cadata=authority.decode("ascii", "ignore"))
        context.verify_flags |= getattr(ssl, "VERIFY_X509_PARTIAL_CHAIN", 0)  # as in Go, an intermediate CA is enough
    else:
        context.load_default_certs()
    return context


def _pem(section: Object, key: str) -> bytes:
    """A kubeconfig gives a certificate or a key either inline or as a path."""
    if section.get(f"{key}-data"):
        return base64.b64decode(section[f"{key}-data"])
    return Path(section[key]).read_bytes() if section.get(key) else b""
