# SPDX-License-Identifier: GPL-3.0-or-later
"""TLS handshakes in memory, to learn whether a client would accept the certificates in a Secret."""

from __future__ import annotations

import contextlib
import ssl
from itertools import product

from .._base.files import private_file
from .._base.objects import Object, name_of
from .._base.secrets.sources import secret_values

_PARTIAL_CHAIN = 0x80000  # as in Go, any certificate of the bundle is a trust anchor
_ROUNDS = 4


def handshakes(ca_bundle: str, host: str, secret: Object) -> dict[str, str]:
    """For each pair of a certificate and a key: why it is refused, or an empty text."""
    texts = secret_values(secret)
    certificates = sorted((name for name in texts if "BEGIN CERTIFICATE" in texts[name]), key=lambda name: "ca" in name)
    keys = [name for name in texts if "PRIVATE KEY" in texts[name]]
    return {
        f"Secret {name_of(secret)} ({certificate}, {key})": why_refused(ca_bundle, host, texts[certificate], texts[key])
        for certificate, key in product(certificates, keys)
    }


def why_refused(ca_bundle: str, host: str, certificate: str, key: str) -> str:
    client, server = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    client.hostname_checks_common_name = False
    client.verify_flags |= _PARTIAL_CHAIN
    upward, downward = ssl.MemoryBIO(), ssl.MemoryBIO()
    try:
        client.load_verify_locations(cadata=ca_bundle)
        with private_file(f"{certificate}\n{key}") as path:
            server.load_cert_chain(path, password="")
        ends = client.wrap_bio(downward, upward, server_hostname=host), server.wrap_bio(upward, downward, True)
        for end in ends * _ROUNDS:
            with contextlib.suppress(ssl.SSLWantReadError):
                end.do_handshake()
    except ssl.SSLCertVerificationError as error:
        return error.verify_message.rstrip(".")
    except (ssl.SSLError, TypeError, ValueError):
        return "the key does not fit the certificate, or one of them is malformed"
    return ""
