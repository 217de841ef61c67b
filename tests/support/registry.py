# SPDX-License-Identifier: GPL-3.0-or-later
"""A real image registry (Debian's docker-registry) on a free port: plain HTTP or TLS; open, password or token."""

import base64
import datetime
import hashlib
import io
import ipaddress
import json
import re
import ssl
import subprocess
import tarfile
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import urllib3
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramSettings, find_program

USERNAME, PASSWORD = "sailor", "tide-and-Time-42"
REFRESH_TOKEN = "refresh-Token-of-sailor"
_PASSWORD_BCRYPT = "$2b$04$TAbi/qjeghtU3MbosTU6cuwvjNVdOdxQSWuIUzrdzwnEgT8VOl2I2"
_BASIC = base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()
_OCI = "application/vnd.oci.image"
_SERVICE = "test-registry"


class Registry:
    """`with Registry(tmp_path, tls=True, auth="password") as registry: registry.push_image("shop/web", "1")`.

    With `auth="token"`, anyone may pull the repositories under `public/`.
    """

    username, password = USERNAME, PASSWORD

    def __init__(self, folder, *, tls=False, auth=None, host="127.0.0.1", port=0):
        self.folder = Path(folder) / f"registry-{uuid.uuid4().hex[:8]}"
        self.tls, self.auth, self.host, self.port = tls, auth, host, port
        self.ca_file, self._key_file = self.folder / "ca.crt", self.folder / "server.key"
        self._log = self.folder / "registry.log"
        self._process = self._tokens = None

    @property
    def address(self):
        return f"{self.host}:{self.port}"

    @property
    def url(self):
        return f"{'https' if self.tls else 'http'}://{self.address}"

    def __enter__(self):
        self.folder.mkdir(parents=True)
        certificate, key = self_signed([self.host, "localhost"])
        self.ca_file.write_bytes(certificate)
        self._key_file.write_bytes(key)
        self._http = urllib3.PoolManager(ca_certs=str(self.ca_file), timeout=60)
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self._process:
            self._process.kill()
            self._process.wait()
        if self._tokens:
            self._tokens.shutdown()
            self._tokens.server_close()

    def docker_config(self, password=PASSWORD):
        """The content of a config.json or of a pull secret."""
        return {"auths": {self.address: {"auth": base64.b64encode(f"{USERNAME}:{password}".encode()).decode()}}}

    def requests(self):
        """The method and path of every request so far."""
        return re.findall(r'"([A-Z]+ /\S*) HTTP/', self._log.read_text())

    def push_image(self, repository, tag, platforms=("linux/amd64",), *, layer=None, config=None):
        """Returns the digest. Several platforms make an index. `layer` is a tar file's bytes."""
        layer = layer or _tar_of("name", f"{repository}:{tag}".encode())
        single = len(platforms) == 1
        entries = [self._push_platform(repository, tag if single else None, name, layer, config) for name in platforms]
        if single:
            return entries[0]["digest"]
        return self._push_manifest(repository, tag, {"mediaType": f"{_OCI}.index.v1+json", "manifests": entries})[
            "digest"
        ]

    def delete_platform(self, repository, tag, architecture):
        """Leaves an index that names a manifest which is gone, as a partial copy does."""
        index = self._send("GET", repository, f"manifests/{tag}", Accept=f"{_OCI}.index.v1+json").json()
        entry = next(entry for entry in index["manifests"] if entry["platform"]["architecture"] == architecture)
        self._send("DELETE", repository, f"manifests/{entry['digest']}")

    def _push_platform(self, repository, tag, name, layer, config):
        platform = dict(zip(("os", "architecture", "variant"), name.split("/")))
        document = {**platform, "config": config or {}, "rootfs": {"type": "layers", "diff_ids": [_digest(layer)]}}
        manifest = {
            "mediaType": f"{_OCI}.manifest.v1+json",
            "config": self._push_blob(repository, f"{_OCI}.config.v1+json", json.dumps(document).encode()),
            "layers": [self._push_blob(repository, f"{_OCI}.layer.v1.tar", layer)],
        }
        return {**self._push_manifest(repository, tag, manifest), "platform": platform}

    def _push_blob(self, repository, media_type, content):
        upload = self._send("POST", repository, "blobs/uploads/").headers["Location"]
        self._send("PUT", repository, f"{upload[upload.rindex('blobs/') :]}&digest={_digest(content)}", content)
        return {"mediaType": media_type, "digest": _digest(content), "size": len(content)}

    def _push_manifest(self, repository, tag, manifest):
        content, media_type = json.dumps({"schemaVersion": 2, **manifest}).encode(), manifest["mediaType"]
        self._send("PUT", repository, f"manifests/{tag or _digest(content)}", content, **{"Content-Type": media_type})
        return {"mediaType": media_type, "digest": _digest(content), "size": len(content)}

    def _send(self, method, repository, path, body=None, **headers):
        token = self._tokens and self._tokens.issue([f"repository:{repository}:pull,push,delete,*"], signed_in=True)
        headers["Authorization"] = f"Bearer {token}" if token else f"Basic {_BASIC}"
        response = self._http.request(method, f"{self.url}/v2/{repository}/{path}", body=body, headers=headers)
        assert response.status < 300, response.data
        return response

    def _start(self):
        settings = {
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": str(self.folder / "data")}, "delete": {"enabled": True}},
            "http": {"addr": self.address},
            **self._auth_settings(),
        }
        if self.tls:
            settings["http"]["tls"] = {"certificate": str(self.ca_file), "key": str(self._key_file)}
        (self.folder / "config.yml").write_text(json.dumps(settings))
        command = [find_program("docker-registry", ProgramSettings()), "serve", str(self.folder / "config.yml")]
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log)
        deadline = time.monotonic() + 60
        while not (listening := re.search(r"listening on \S+:(\d+)", self._log.read_text())):
            assert self._process.poll() is None and time.monotonic() < deadline, self._log.read_text()
            time.sleep(0.02)
        self.port = int(listening[1])

    def _auth_settings(self):
        if self.auth == "password":
            (self.folder / "htpasswd").write_text(f"{USERNAME}:{_PASSWORD_BCRYPT}\n")
            return {"auth": {"htpasswd": {"realm": _SERVICE, "path": str(self.folder / "htpasswd")}}}
        if self.auth == "token":
            self._tokens = _TokenServer(self.host, self.ca_file, self._key_file, self.tls)
            realm = f"{'https' if self.tls else 'http'}://{self.host}:{self._tokens.server_port}/token"
            trust = {"service": _SERVICE, "issuer": _SERVICE, "rootcertbundle": str(self.ca_file)}
            return {"auth": {"token": {"realm": realm, **trust}}}
        return {}


class _TokenServer(ThreadingHTTPServer):
    def __init__(self, host, certificate_file, key_file, tls):
        super().__init__((host, 0), _TokenHandler)
        self._key = serialization.load_pem_private_key(key_file.read_bytes(), None)
        self._certificate = base64.b64encode(ssl.PEM_cert_to_DER_cert(certificate_file.read_text())).decode()
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate_file, key_file)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def issue(self, scopes, signed_in):
        asked = [scope.split(":") for scope in " ".join(scopes).split()]
        access = [
            {"type": kind, "name": name, "actions": actions.split(",") if signed_in else ["pull"]}
            for kind, name, actions in asked
            if signed_in or name.startswith("public/")
        ]
        now = int(time.time())
        claims = {"iss": _SERVICE, "aud": _SERVICE, "nbf": now - 60, "exp": now + 600, "access": access}
        header = {"alg": "RS256", "typ": "JWT", "x5c": [self._certificate]}
        signed = ".".join(_base64url(json.dumps(part).encode()) for part in (header, claims))
        return f"{signed}.{_base64url(self._key.sign(signed.encode(), padding.PKCS1v15(), hashes.SHA256()))}"


class _TokenHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        offered = self.headers.get("Authorization")
        scopes = parse_qs(urlsplit(self.path).query).get("scope", [])
        self._answer(offered in (None, f"Basic {_BASIC}"), "token", self.server.issue(scopes, bool(offered)))

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        accepted = form.get("refresh_token") == [REFRESH_TOKEN] or form.get("password") == [PASSWORD]
        self._answer(accepted, "access_token", self.server.issue(form.get("scope", []), True))

    def _answer(self, accepted, field, token):
        body = json.dumps({field: token} if accepted else {"details": "wrong credentials"}).encode()
        self.send_response(200 if accepted else 401)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def self_signed(names, days=30):
    """A PEM certificate that is its own CA, and its key. With negative `days` it has expired."""
    key = rsa.generate_private_key(65537, 2048)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, f"test {uuid.uuid4().hex[:8]}")])
    end = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(days=days)
    alternatives = [
        x509.IPAddress(ipaddress.ip_address(name)) if re.fullmatch(r"[\d.]+", name) else x509.DNSName(name)
        for name in names
    ]
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(end - datetime.timedelta(days=abs(days) + 1))
        .not_valid_after(end)
        .add_extension(x509.SubjectAlternativeName(alternatives), critical=False)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem), private


def _tar_of(name, content):
    archive, entry = io.BytesIO(), tarfile.TarInfo(name)
    entry.size = len(content)
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.addfile(entry, io.BytesIO(content))
    return archive.getvalue()


def _digest(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _base64url(content):
    return base64.urlsafe_b64encode(content).decode().rstrip("=")
