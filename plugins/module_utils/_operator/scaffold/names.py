# SPDX-License-Identifier: GPL-3.0-or-later
"""One declared name, spelt as Kubernetes, Go and Python each want it."""

from __future__ import annotations

import re

DNS_LABEL = r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"
DNS_NAME = rf"{DNS_LABEL}(\.{DNS_LABEL})*"
LETTER_LABEL = r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?"
ENV_NAME = r"[A-Za-z_][A-Za-z0-9_.-]*"
FIELD_NAME = r"[A-Za-z][A-Za-z0-9_-]{0,99}"

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z]+[0-9]*|[0-9]+")
_INITIALISMS = re.compile("acl|api|ca|cidr|cpu|dns|gpu|https?|id|ip|json|sql|ssh|ssl|tcp|tls|ttl|udp|uid|ur[il]|uuid")
_IRREGULAR_PLURALS = {
    "child": "children",
    "criterion": "criteria",
    "datum": "data",
    "foot": "feet",
    "goose": "geese",
    "half": "halves",
    "index": "indices",
    "knife": "knives",
    "leaf": "leaves",
    "life": "lives",
    "man": "men",
    "matrix": "matrices",
    "mouse": "mice",
    "ox": "oxen",
    "person": "people",
    "quiz": "quizzes",
    "shelf": "shelves",
    "tooth": "teeth",
    "vertex": "vertices",
    "wolf": "wolves",
    "woman": "women",
    **{word: word for word in ("data", "fish", "information", "metadata", "series", "sheep", "species")},
}
_CEL_RESERVED = re.compile(
    "true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return"
    "|var|void|while"
)


def pascal_case(name: str) -> str:
    return "".join(
        word.upper() if _INITIALISMS.fullmatch(word.lower()) else word[0].upper() + word[1:]
        for word in _WORD.findall(name)
    )


def snake_case(name: str) -> str:
    return "_".join(_WORD.findall(name)).lower()


def plural_of(kind: str) -> str:
    lower, last_word = kind.lower(), _WORD.findall(kind)[-1].lower()
    if last_word in _IRREGULAR_PLURALS:
        return lower[: -len(last_word)] + _IRREGULAR_PLURALS[last_word]
    for ending, replacement in (("(?<=[^aeiou])y$", "ies"), ("(?<=s)is$", "es"), ("(s|x|z|ch|sh)$", r"\1es")):
        if re.search(ending, lower):
            return re.sub(ending, replacement, lower)
    return lower + "s"


def sample_name(kind: str) -> str:
    return f"{kind.lower()[:50]}-sample"


def cel_name(name: str) -> str:
    """The escaped form under which the API server shows a property to CEL."""
    if _CEL_RESERVED.fullmatch(name):
        return f"__{name}__"
    return name.replace("__", "__underscores__").replace("-", "__dash__")


def quoted(text: str) -> str:
    """A string literal that Go, Python and YAML all read as `text`."""
    escapes = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}

    def escaped(character: str) -> str:
        if character.isprintable():
            return character
        return f"\\u{ord(character):04x}" if ord(character) <= 0xFFFF else f"\\U{ord(character):08x}"

    return '"' + "".join(escapes.get(character) or escaped(character) for character in text) + '"'
