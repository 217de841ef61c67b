# SPDX-License-Identifier: GPL-3.0-or-later
"""Regular expressions as the API server reads them (RE2), approximated with Python's parser."""

from __future__ import annotations

import importlib
import re
import string
import sys
import warnings
from collections.abc import Iterator
from typing import Any

_ALPHABET = string.ascii_lowercase + string.digits + string.ascii_uppercase + string.punctuation + " "
_MAX_REPEAT = 1000
_ONLY_IN_RE2 = {
    "[:alpha:]": "a-zA-Z",
    "[:alnum:]": "a-zA-Z0-9",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:upper:]": "A-Z",
    "[:space:]": r"\s",
    "[:word:]": r"\w",
    "[:xdigit:]": "0-9a-fA-F",
    r"\p{L}": r"\w",
    r"\p{N}": r"\d",
    r"\z": r"\Z",
}
_NOT_IN_RE2 = {
    "ASSERT": "look-around",
    "ASSERT_NOT": "look-around",
    "GROUPREF": "a back-reference",
    "GROUPREF_EXISTS": "a conditional group",
    "ATOMIC_GROUP": "an atomic group",
    "POSSESSIVE_REPEAT": "a possessive repeat",
}
_CATEGORIES = {"DIGIT": r"\d", "NOT_DIGIT": r"\D", "SPACE": r"\s", "NOT_SPACE": r"\S", "WORD": r"\w", "NOT_WORD": r"\W"}


def fault_in(pattern: str) -> str | None:
    try:
        nodes = list(_walk(_parse(pattern)))
    except (re.error, OverflowError) as error:
        return f"is no regular expression ({error})"
    for operation, argument in nodes:
        if operation in _NOT_IN_RE2:
            return f"uses {_NOT_IN_RE2[operation]}, which Kubernetes (RE2) lacks: use a CEL rule"
        if operation.endswith("_REPEAT") and any(_MAX_REPEAT < count < 2**31 for count in argument[:2]):
            return f"repeats more than {_MAX_REPEAT} times, which Kubernetes (RE2) refuses: use maxLength"
    if re.search(r"(?<!\\)(\\\\)*\\[ZuUN]", pattern):
        return r"uses an escape that Kubernetes (RE2) lacks: write $ for \Z, and other characters as they are"
    return None


def matches(pattern: str, text: str) -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return re.search(_for_python(pattern), text) is not None


def examples(pattern: str) -> Iterator[str]:
    """Ever longer texts that are likely to match."""
    tree = _parse(pattern)
    for stretch in range(1, 65):
        yield _example(tree, stretch)
    yield _example(tree, 0)


def _for_python(pattern: str) -> str:
    pattern = re.sub(r"\(\?<(?=[A-Za-z_])", "(?P<", pattern)
    return re.sub(r"\\p\{\w+\}|\\.|\[:\w+:\]", lambda found: _ONLY_IN_RE2.get(found[0], found[0]), pattern)


def _parse(pattern: str) -> Any:
    parser = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return parser.parse(_for_python(pattern))


def _walk(tree: Any) -> Iterator[tuple[str, Any]]:
    for operation, argument in tree:
        yield operation.name, argument
        if operation.name == "BRANCH":
            for branch in argument[1]:
                yield from _walk(branch)
        elif operation.name in ("SUBPATTERN", "MAX_REPEAT", "MIN_REPEAT"):
            yield from _walk(argument[-1])


def _example(tree: Any, stretch: int) -> str:
    text = ""
    for operation, argument in tree:
        if operation.name == "LITERAL":
            text += chr(argument)
        elif operation.name == "BRANCH":
            text += _example(argument[1][0], stretch)
        elif operation.name == "SUBPATTERN":
            text += _example(argument[-1], stretch)
        elif operation.name.endswith("_REPEAT"):
            text += _example(argument[2], min(stretch, 1)) * max(argument[0], min(stretch, argument[1]))
        elif operation.name != "AT":
            text += next((letter for letter in _ALPHABET if _accepts(operation.name, argument, letter)), "")
    return text


def _accepts(operation: str, argument: Any, letter: str) -> bool:
    if operation == "IN":
        negated = argument[0][0].name == "NEGATE"
        return bool(negated != any(_accepts(part.name, value, letter) for part, value in argument[negated:]))
    if operation == "RANGE":
        return bool(argument[0] <= ord(letter) <= argument[1])
    if operation == "CATEGORY":
        return re.match(_CATEGORIES[argument.name.removeprefix("CATEGORY_")], letter) is not None
    if operation == "ANY":
        return True
    return bool(ord(letter) == argument) is (operation == "LITERAL")
