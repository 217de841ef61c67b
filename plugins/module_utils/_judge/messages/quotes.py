# SPDX-License-Identifier: GPL-3.0-or-later
"""What a message quotes, and where in a ConfigMap that comes from."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._base.objects import Object

_QUOTED = re.compile(r"""(?<!\w)(?=\\?(["'`])([^"'`\s\\][^"'`\\]{0,80})\\?["'`])""")
_SEPARATORS = re.compile(r"""[\s"'=:;,]+""")
_SHORTEST_WORD = 4  # a shorter one occurs by chance


def quotes_in(message: str) -> list[str]:
    return [match[2] for match in _QUOTED.finditer(message)]


def repeats(message: str, value: str) -> bool:
    is_long = len(value) >= _SHORTEST_WORD and value in message
    return is_long and bool(re.search(rf"(?<![\w/-]){re.escape(value)}(?![\w-])", message))


def quoted_keys(data: Object, message: str) -> Iterator[tuple[str, int]]:
    """Each key whose value the message repeats, with the number of the line, or 0 for the whole value."""
    quotes = set(quotes_in(message))
    words = {quote for quote in quotes if len(quote) >= _SHORTEST_WORD}

    def is_repeated(text: str) -> bool:
        # Plain words such as `error` and `true` are in many messages, so they count only in quotes.
        return text in quotes or (any(map(str.isalnum, text)) and not text.isalpha() and repeats(message, text))

    for key, value in data.items():
        if is_repeated(str(value).strip()):
            yield key, int("\n" in value)
            continue
        numbered = enumerate(map(str.strip, str(value).splitlines()), 1)
        lines = {number: line for number, line in numbered if not line.startswith(("#", "//"))}
        found = [number for number, line in lines.items() if is_repeated(line)]
        found = found or [number for number, line in lines.items() if words.intersection(_SEPARATORS.split(line))]
        if len(found) == 1:
            yield key, found[0] if "\n" in value else 0
