# SPDX-License-Identifier: GPL-3.0-or-later
"""Masking and shortening what a step saw, before it goes into a result."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .._base.errors import SeatrialError
from .._base.redact import Redactor
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import SECRETS
from .grammar import ACTION_SPELLINGS
from .restore import BACKUP_TYPE

_LONGEST_TEXT = 2000
_LONGEST_LIST = 20
_USERS_SECRETS = f"type!=helm.sh/release.v1,type!={BACKUP_TYPE}"
_STRUCTURE = frozenset(
    {"apiVersion", "kind", "name", "namespace", "labels", "matchLabels", "selector", "image", "goal", "target", "file"}
)
_PAYLOAD = frozenset({"data", "stringData", "variables", "vars", "values"})


def learn_secrets_in(client: KubeClient, redactor: Redactor, namespaces: Iterable[str]) -> None:
    """Logs and commands repeat the Secrets that their pods use."""
    for namespace in filter(None, namespaces):
        with contextlib.suppress(SeatrialError):
            redactor.learn(client.list(SECRETS, namespace, field_selector=_USERS_SECRETS))


def learn_all_secrets(client: KubeClient, redactor: Redactor, variables: Mapping[str, Any]) -> None:
    """A command on the host can print any Secret that we may read."""
    try:
        redactor.learn(client.list(SECRETS, field_selector=_USERS_SECRETS))
    except SeatrialError:
        known = (variables.get("namespace"), variables.get("release_namespace"), client.connection.namespace)
        learn_secrets_in(client, redactor, {str(name or "") for name in known})


def private_strings(value: Any, in_payload: bool = False) -> Iterator[str]:
    """The text of a vaulted document, but for the names without which no report of it could be read."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from private_strings(item, in_payload)
    elif isinstance(value, dict):
        for key, item in value.items():
            names_a_target = (
                key in ACTION_SPELLINGS and key not in ("exec", "run") and isinstance(item, str) and "\n" not in item
            )
            if in_payload or not (key in _STRUCTURE or names_a_target):
                yield from private_strings(item, in_payload or key in _PAYLOAD)


def masked_for_result(value: Any, redactor: Redactor, width: int = _LONGEST_TEXT) -> Any:
    """Redacted before it is cut, since half of a secret would no longer be recognised."""
    if isinstance(value, dict):
        return {key: masked_for_result(item, redactor) for key, item in value.items() if key != "managedFields"}
    if isinstance(value, list):
        more = [f"... and {len(value) - _LONGEST_LIST} more"] if len(value) > _LONGEST_LIST else []
        return [masked_for_result(item, redactor) for item in value[:_LONGEST_LIST]] + more
    return shortened(redactor.text(value), width) if isinstance(value, str) else value


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[:width]}... ({len(text) - width} more characters)"
