# SPDX-License-Identifier: GPL-3.0-or-later
"""Which of a release's values are secret."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from .._base.objects import mapping, secret_text
from .._base.redact import Redactor, strings_in
from .._clients.helm.rendered import RenderedRelease
from .._clients.helm.set_syntax import format_path
from .._clients.helm.values import leaves

_SECRET_KEY = re.compile(r"pass|pwd|secret|token|key|credential|auth|cert|dsn|licen[sc]e|private|salt|env", re.I)


def secret_contents(release: RenderedRelease) -> Iterator[str]:
    for secret in (item.obj for item in release.objects if item.kind == "Secret"):
        yield from filter(None, (secret_text(secret, key) for key in mapping(secret, "data")))
        yield from strings_in(mapping(secret, "stringData"))


def learn_secrets(release: RenderedRelease, redactor: Redactor) -> None:
    redactor.spare([release.name, release.namespace, str(release.chart.get("name"))])
    redactor.learn(item.obj for item in release.objects)
    redactor.learn_values(release.values)


def learn_former_secrets(before: dict[str, Any], after: dict[str, Any], had_secrets: bool, redactor: Redactor) -> None:
    """Only today's vaulted strings are known to us, and a diff also shows yesterday's."""
    now = dict(leaves(after, into_lists=True))
    for path, value in leaves(before, into_lists=True):
        if now.get(path) != value and (had_secrets or is_secret(now.get(path), redactor)):
            redactor.add(*strings_in(value))


def is_secret(value: Any, redactor: Redactor) -> bool:
    return any(redactor.knows(str(leaf)) for _, leaf in leaves([value], into_lists=True))


def overridden(release: RenderedRelease, redactor: Redactor, show_values: bool) -> list[dict[str, Any]]:
    """The keys that the user set, on request with each value that is short and has no sign of being secret."""
    in_secrets = "\n".join(secret_contents(release))
    entries = []
    for path, value in leaves(release.values):
        key, text = format_path(path), str(value)
        harmless = isinstance(value, bool) or not (
            isinstance(value, list)
            or len(text) > 200
            or text in in_secrets
            or _SECRET_KEY.search(key)
            or redactor.text(text) != text
        )
        entries.append({"key": key, "value": value} if show_values and harmless else {"key": key})
    return entries
