# SPDX-License-Identifier: GPL-3.0-or-later
"""A cluster's certificate authorities, certificates and kubeconfigs. Elliptic keys take no time to make."""

from __future__ import annotations

import base64
import datetime
import ipaddress
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.files import write_atomically
from ..records import save_kubeconfig


@dataclass(frozen=True)
class Identity:
    key: Any
    certificate: Any

    @property
    def key_pem(self) -> bytes:
        from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

        return bytes(self.key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()))

    @property
    def certificate_pem(self) -> bytes:
        from cryptography.hazmat.primitives.serialization import Encoding

        return bytes(self.certificate.public_bytes(Encoding.PEM))

    def save(self, folder: Path, name: str) -> None:
        write_atomically(folder / f"{name}.key", self.key_pem, 0o600)
        write_atomically(folder / f"{name}.crt", self.certificate_pem)


def load_or_issue(folder: Path, file_name: str, name: str) -> Identity:
    """The authority that is saved in `folder`, or else a new one, which is then saved there."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    key, certificate = folder / f"{file_name}.key", folder / f"{file_name}.crt"
    if not certificate.exists():
        issue(name).save(folder, file_name)
    try:
        return Identity(
            load_pem_private_key(key.read_bytes(), None), x509.load_pem_x509_certificate(certificate.read_bytes())
        )
    except ValueError as error:
        raise SeatrialError(f"{key} or its certificate is damaged; restore it.") from error


def issue(name: str, authority: Identity | None = None, group: str = "", hosts: Sequence[str] = ()) -> Identity:
    """A certificate for clients and servers alike; without `authority`, a new authority."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

    key = ec.generate_private_key(ec.SECP256R1())
    signer = authority.key if authority else key
    parts = ((NameOID.ORGANIZATION_NAME, group), (NameOID.COMMON_NAME, name))
    subject = x509.Name([x509.NameAttribute(kind, value) for kind, value in parts if value])
    now = datetime.datetime.now(datetime.timezone.utc)
    unused = ("content_commitment", "key_encipherment", "data_encipherment", "key_agreement", "crl_sign")
    usage = dict.fromkeys((*unused, "encipher_only", "decipher_only"), False)
    builder = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(authority.certificate.subject if authority else subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(hours=1))
        .not_valid_after(now + datetime.timedelta(days=365 if authority else 3650))
        .add_extension(x509.BasicConstraints(ca=not authority, path_length=None), critical=True)
        .add_extension(x509.KeyUsage(digital_signature=True, key_cert_sign=not authority, **usage), critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
    )
    if authority:
        purposes = [ExtendedKeyUsageOID.CLIENT_AUTH, ExtendedKeyUsageOID.SERVER_AUTH]
        builder = builder.add_extension(x509.ExtendedKeyUsage(purposes), critical=False)
    if hosts:
        names = [
            x509.IPAddress(ipaddress.ip_address(host)) if host.replace(".", "").isdigit() else x509.DNSName(host)
            for host in hosts
        ]
        builder = builder.add_extension(x509.SubjectAlternativeName(names), critical=False)
    return Identity(key, builder.sign(signer, hashes.SHA256()))


def write_kubeconfig(path: Path, context: str, port: int, authority: Identity, user: Identity) -> None:
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority-data": _text(authority.certificate_pem)}
    credentials = {"client-certificate-data": _text(user.certificate_pem), "client-key-data": _text(user.key_pem)}
    save_kubeconfig(path, context, cluster, credentials)


def _text(pem: bytes) -> str:
    return base64.b64encode(pem).decode()
