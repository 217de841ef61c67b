# SPDX-License-Identifier: GPL-3.0-or-later
"""Registry credentials, from pull secrets and from the user's Docker configuration."""

from __future__ import annotations

import base64
import json
import os
import re
import threading
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from ..._base.errors import SeatrialError
from ..._base.files import read_text
from ..._base.image_names import DOCKER_HUB, canonical_registry
from ..._base.objects import Object, dig, mapping, name_of, secret_text
from ..._base.process import run
from ..._base.redact import Redactor

_DOCKER_HUB_KEY = "https://index.docker.io/v1/"
_HELPER_SECONDS = 10


@dataclass(frozen=True)
class Credential:
    origin: str  # for messages: "pull secret regcred"
    username: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    refresh_token: str = field(default="", repr=False)
    personal: bool = False  # the user's own, which no node has

    @property
    def basic(self) -> str:
        return base64.b64encode(f"{self.username}:{self.password}".encode()).decode()


ANONYMOUS = Credential("no credentials")


def from_pull_secret(secret: Object, host: str, repository: str) -> list[Credential]:
    """The entries that the kubelet would try. It ignores a Secret of any other type."""
    try:
        if secret.get("type") == "kubernetes.io/dockercfg":
            entries = mapping(json.loads(secret_text(secret, ".dockercfg")))
        elif secret.get("type") == "kubernetes.io/dockerconfigjson":
            entries = mapping(json.loads(secret_text(secret, ".dockerconfigjson")), "auths")
        else:
            return []
    except ValueError:
        return []
    return _matching(entries, host, repository, f"pull secret {name_of(secret)}", personal=False)


class UserCredentials:
    """What `docker login` or `podman login` stored. Nothing is read until a registry asks for credentials."""

    def __init__(self, path: str | None, redactor: Redactor) -> None:
        self._redactor = redactor
        self._lock = threading.Lock()
        self._from_helpers: dict[tuple[str, str], list[Credential]] = {}
        self._files = [file for file in _usual_files() if os.path.isfile(file)]
        if path:
            self._files = [Path(path, "config.json") if os.path.isdir(path) else Path(path)]
            _read_config(self._files[0])

    def find(self, host: str, repository: str) -> list[Credential]:
        found = []
        for file in self._files:
            config = _read_config(file)
            helper = dig(config, "credHelpers", _helper_key(host)) or config.get("credsStore")
            found += self._ask_once(str(helper), host) if helper else []
            found += _matching(mapping(config, "auths"), host, repository, f"the login in {file}", personal=True)
        with self._lock:
            hide(found, self._redactor)
        return found

    def _ask_once(self, helper: str, host: str) -> list[Credential]:
        with self._lock:
            if (helper, host) not in self._from_helpers:
                self._from_helpers[helper, host] = _ask_helper(f"docker-credential-{helper}", host)
            return self._from_helpers[helper, host]


def hide(credentials: list[Credential], redactor: Redactor) -> None:
    for credential in credentials:
        redactor.add(credential.password, credential.refresh_token, credential.basic)


def key_matches(key: str, host: str, repository: str) -> bool:
    """The kubelet's rule: each part of the host may be a glob, the port is equal, and the path is a prefix."""
    key_host, _, path = re.sub(r"^https?://", "", key).partition("/")
    patterns, parts = re.split("[.:]", canonical_registry(key_host)), re.split("[.:]", host)
    return (
        len(patterns) == len(parts)
        and (":" in key_host) == (":" in host)
        and all(map(fnmatchcase, parts, patterns) if "*" in key_host else [patterns == parts])
        and repository.startswith(re.sub(r"^v[12](/|$)", "", path).rstrip("/"))
    )


def _matching(entries: Object, host: str, repository: str, origin: str, personal: bool) -> list[Credential]:
    found = []
    for key in sorted(entries, key=len, reverse=True):
        entry = mapping(entries, key)
        username, password = _login_of(entry)
        token = str(entry.get("identitytoken") or "")
        if (password or token) and key_matches(key, host, repository):
            found.append(Credential(origin, username, password, token, personal))
    return found


def _login_of(entry: Object) -> tuple[str, str]:
    try:
        username, _, password = base64.b64decode(f"{entry.get('auth') or ''}==").decode().partition(":")
    except ValueError:
        username = password = ""
    return username or str(entry.get("username") or ""), password or str(entry.get("password") or "")


def _usual_files() -> list[Path]:
    home, variable = Path(os.path.expanduser("~")), os.environ.get
    files = [Path(variable("DOCKER_CONFIG") or home / ".docker", "config.json")]
    files += [Path(path) for path in [variable("REGISTRY_AUTH_FILE")] if path]
    folders = (variable("XDG_RUNTIME_DIR"), variable("XDG_CONFIG_HOME") or home / ".config")
    return files + [Path(folder, "containers", "auth.json") for folder in folders if folder]


def _read_config(file: Path) -> Object:
    try:
        return mapping(json.loads(read_text(file, "Docker configuration").strip() or "{}"))
    except ValueError as error:
        raise SeatrialError(f"{file} is not JSON: correct it, or name another file in docker_config.") from error


def _helper_key(host: str) -> str:
    return _DOCKER_HUB_KEY if host == DOCKER_HUB else host


def _ask_helper(program: str, host: str) -> list[Credential]:
    """A helper that is missing or knows nothing of the host gives no credentials, as in Docker."""
    try:
        answer = mapping(json.loads(run([program, "get"], stdin=_helper_key(host), timeout=_HELPER_SECONDS).stdout))
    except (SeatrialError, ValueError):
        return []
    username, secret = str(answer.get("Username") or ""), str(answer.get("Secret") or "")
    if username == "<token>":
        return [Credential(program, refresh_token=secret, personal=True)]
    return [Credential(program, username, secret, personal=True)] if secret else []
