"""Go accepts a CA without a key usage, and certificates without key identifiers. Python 3.13 by default does not."""

import base64
import ssl

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.connection import Connection
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.credentials import Credentials
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.registry.options import ImageSettings
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.registry.transport import trust_store
from support.registry import self_signed

HOST = "old.example.com"


def shake_hands(client, server):
    to_server, to_client = ssl.MemoryBIO(), ssl.MemoryBIO()
    ours = client.wrap_bio(to_client, to_server, server_hostname=HOST)
    for side in (ours, server.wrap_bio(to_server, to_client, server_side=True)):
        with pytest.raises(ssl.SSLWantReadError):
            side.do_handshake()
    ours.do_handshake()


def test_the_api_server_and_registries_may_have_an_older_ca(tmp_path, monkeypatch):
    authority, key_pem = self_signed(["ca.example.com"])
    issuer, key = x509.load_pem_x509_certificate(authority), serialization.load_pem_private_key(key_pem, None)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, HOST)])
    period = issuer.not_valid_before_utc, issuer.not_valid_after_utc
    leaf = x509.CertificateBuilder(issuer.subject, subject, key.public_key(), 1, *period)
    leaf = leaf.add_extension(x509.SubjectAlternativeName([x509.DNSName(HOST)]), False).sign(key, hashes.SHA256())
    (tmp_path / "server.pem").write_bytes(leaf.public_bytes(serialization.Encoding.PEM) + key_pem)
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(tmp_path / "server.pem")

    def as_in_python_3_13(create=ssl.create_default_context, **options):
        context = create(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_in_python_3_13)
    with pytest.raises(ssl.SSLCertVerificationError):
        shake_hands(ssl.create_default_context(cadata=authority.decode()), server)

    cluster = {"server": f"https://{HOST}", "certificate-authority-data": base64.b64encode(authority).decode()}
    shake_hands(Credentials(Connection(cluster, {}), Redactor()).tls, server)
    shake_hands(trust_store(ImageSettings.from_params({"registry_ca_certs": [authority.decode()]})), server)
