# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeping secret values out of text without garbling the names around them."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

MASK = "[redacted]"
_SHORTEST = 3
_SHORTEST_DISTINCTIVE = 8
_COULD_BE_A_NAME = re.compile(r"[A-Za-z][-a-z._]{0,14}")
_NEVER_SECRET = frozenset({"true", "false", "null", "none", "yes"})


class Redactor:
    """A distinctive value is masked everywhere. One that could be a word or a name (`app`, `postgres`) is masked
    only where it stands alone in free text, such as a log line."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        # Replaced whole and never changed in place, so that threads can share a redactor.
        self._distinctive: tuple[str, ...] = ()
        self._words: tuple[str, ...] = ()
        self._public: frozenset[str] = frozenset()
        self.add(*secrets)

    def add(self, *secrets: str) -> None:
        distinctive, words = set(self._distinctive), set(self._words)
        for value in (part for secret in secrets for part in _parts(secret)):
            if len(value) >= _SHORTEST_DISTINCTIVE and not _COULD_BE_A_NAME.fullmatch(value):
                distinctive.add(value)
            elif len(value) >= _SHORTEST and value.lower() not in _NEVER_SECRET:
                words.add(value)
            distinctive.update(_encodings(value))
        self._distinctive = tuple(sorted(distinctive, key=len, reverse=True))
        self._words = tuple(sorted(words, key=len, reverse=True))

    def spare(self, names: Iterable[str]) -> None:
        """Names of objects are public, also where a Secret repeats one as a host or user name."""
        self._public |= frozenset(names)

    def text(self, text: str) -> str:
        """For free text: a log, an environment value, a program's output."""
        text = self._mask_distinctive(text)
        for word in self._words:
            if word in text and word not in self._public:
                text = re.sub(rf"(?<![\w./\[-]){re.escape(word)}(?![\w/-]|\.\w)", MASK, text)
        return text

    def data(self, value: Any) -> Any:
        """For a whole result: distinctive values are masked in every string, keys included."""
        if isinstance(value, str):
            return self._mask_distinctive(value)
        if isinstance(value, dict):
            return {self.data(key): self.data(item) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return [self.data(item) for item in value]
        return value

    def _mask_distinctive(self, text: str) -> str:
        if len(text) >= _SHORTEST_DISTINCTIVE:
            for secret in self._distinctive:
                if secret in text and secret not in self._public:
                    text = text.replace(secret, MASK)
        return text


def strings_in(value: Any) -> Iterator[str]:
    """Every string among the leaves of some data."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def _parts(secret: str) -> set[str]:
    """A value, and each long line of it: logs and YAML break a key or a config file into lines."""
    lines = (line.strip() for line in secret.splitlines())
    return {secret.strip(), *(line for line in lines if len(line) >= _SHORTEST_DISTINCTIVE)}


def _encodings(value: str) -> set[str]:
    raw = value.encode("utf-8", "replace")
    forms = {base64.b64encode(raw).decode(), quote(raw, safe=""), json.dumps(value)[1:-1]}
    return {form for form in forms - {value} if len(form) >= _SHORTEST_DISTINCTIVE}
