# SPDX-License-Identifier: GPL-3.0-or-later
"""Which parts of Kubernetes objects and of Helm values are secret, and which are public."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import json
import re
import zlib
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

from ..objects import Object, containers_of, dig, each, labels_of, mapping, name_of, pod_template, secret_text
from .forms import credentials_in

_SECRET_VARIABLE = re.compile(r"(PASS(WORD|WD|PHRASE)?|PWD|SECRET|TOKEN|(API|ACCESS|SECRET|PRIVATE)_?KEY)$", re.I)
# Narrower than for a variable: in Helm values, `existingSecret` and `secretKey` hold the names of a Secret and its key.
_SECRET_SETTING = re.compile(r"(?!.*existing).*(pass(word|wd|phrase)|token|api_?key|client_?secret)", re.I)
_IDENTIFIER_KEY = re.compile(r"(user|name|host|database|db|port|namespace|bucket|region|type|provider|driver)$", re.I)
_INNER_VALUE = re.compile(r"(?:pass\w*|secret\w*|token|key|auth)[\"']?\s*[:=]\s*[\"']?([^\s\"',]{6,})", re.I)
_LARGEST_RELEASE = 32 * 2**20
_DOCKER_LOGIN = re.compile(r'"auth": ?"([\w+/=]+)"')


def secrets_in(obj: Object) -> Iterator[tuple[str, bool]]:
    """Each value that must not be shown, and whether its key says that it is only a name, such as a user's."""
    if obj.get("kind") == "Secret" and is_helm_record(obj):
        yield from ((value, False) for value in _secrets_in_release(obj))
    elif obj.get("kind") == "Secret":
        values = secret_values(obj)
        for key, value in values.items():
            if not value.startswith("-----BEGIN CERTIFICATE-----") or "PRIVATE KEY" in value:  # a certificate is public
                yield value, bool(_IDENTIFIER_KEY.search(key))
        for key, encoded in mapping(obj, "data").items():
            if not values.get(key) or "\ufffd" in values[key]:  # binary data, or text that a chart forgot to encode
                yield str(encoded or ""), False
    for container in containers_of(mapping(pod_template(obj), "spec")):
        for variable in each(container, "env"):
            value = str(variable.get("value") or "")
            if value and _SECRET_VARIABLE.search(str(variable.get("name"))) and not value.startswith(("/", "$(")):
                yield value, False


def passwords_in_values(values: Object) -> Iterator[str]:
    """The strings in Helm values whose key says that they are credentials."""
    for path, value in _strings_by_path(values):
        if _SECRET_SETTING.fullmatch(str(path[-1])) and not value.startswith(("/", "{{")):
            yield value


def vaulted_labels(values: Object, is_vaulted: Callable[[str], bool]) -> dict[str, str]:
    """Labels for a revision that say where its vaulted values are, so that a run without the vault can mask them."""
    return {_label_for(path): "true" for path, value in _strings_by_path(values) if is_vaulted(value)}


def release_in(record: Object) -> Object:
    """The release in one of Helm's Secrets; empty if it is damaged or was read without its data."""
    try:
        packed = base64.b64decode(secret_text(record, "release"))
        return mapping(json.loads(zlib.decompressobj(31).decompress(packed, _LARGEST_RELEASE)))
    except (ValueError, zlib.error):
        return {}


def _secrets_in_release(record: Object) -> Iterator[str]:
    return secrets_in_values(mapping(release_in(record), "config"), labels_of(record))


def secrets_in_values(values: Object, labels: dict[str, str]) -> Iterator[str]:
    """Of a revision with these labels."""
    yield from passwords_in_values(values)
    yield from (value for path, value in _strings_by_path(values) if _label_for(path) in labels)


def _label_for(path: tuple[object, ...]) -> str:
    """A hash of the path, which may be too long for a label. Nothing of the value goes into it."""
    return f"vaulted.seatrial.k8s/{hashlib.sha256(json.dumps(path).encode()).hexdigest()[:12]}"


def _strings_by_path(value: Any, path: tuple[object, ...] = ()) -> Iterator[tuple[tuple[object, ...], str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings_by_path(item, (*path, key))


def credentials_inside(value: str) -> Iterator[str]:
    """A program that reads a URL or a configuration file from a Secret may log the password alone."""
    if value.startswith("-----BEGIN"):  # a key is known by its lines
        return
    for start, end in credentials_in(value):
        yield from (value[start:end], unquote(value[start:end]))
    yield from _INNER_VALUE.findall(value)
    for login in _DOCKER_LOGIN.findall(value):
        with contextlib.suppress(ValueError):
            yield base64.b64decode(login).decode().partition(":")[2]


def public_names(obj: Object) -> Iterator[str]:
    if obj.get("kind") != "Event":
        yield name_of(obj)
    for container in containers_of(mapping(pod_template(obj), "spec")):
        yield str(container.get("name"))


def secrets_used_by(pod: Object) -> dict[str, bool]:
    """The names of the Secrets that a pod's containers can read, each with whether the pod starts without it."""
    spec = mapping(pod, "spec")
    references = []
    for container in containers_of(spec) + each(spec, "ephemeralContainers"):
        references += [mapping(variable, "valueFrom", "secretKeyRef") for variable in each(container, "env")]
        references += [mapping(source, "secretRef") for source in each(container, "envFrom")]
    for volume in each(spec, "volumes"):
        references += [mapping(source, "secret") for source in (volume, *each(volume, "projected", "sources"))]
    used: dict[str, bool] = {}
    for reference in references:
        if name := str(reference.get("name") or reference.get("secretName") or ""):
            used[name] = used.get(name, True) and bool(reference.get("optional"))
    return used


def has_external_secrets(pod: Object) -> bool:
    """The Secrets Store CSI driver and Vault's injector give a pod values that are in no Secret."""
    drivers = (str(dig(volume, "csi", "driver")) for volume in each(pod, "spec", "volumes"))
    injected = dig(pod, "metadata", "annotations", "vault.hashicorp.com/agent-inject") == "true"
    return injected or any("secret" in driver for driver in drivers)


def secret_values(secret: Object) -> dict[str, str]:
    """The values that are text, by key."""
    values = {str(key): secret_text(secret, key) for key in (*mapping(secret, "data"), *mapping(secret, "stringData"))}
    return {key: value for key, value in values.items() if "\0" not in value}


def is_helm_record(secret: Object) -> bool:
    return labels_of(secret).get("owner") == "helm" and "name" in labels_of(secret)
