# SPDX-License-Identifier: GPL-3.0-or-later
"""What can be told of a CEL rule without Kubernetes' compiler: slips of syntax, and the fields that it reads.

CEL libraries for Python lack Kubernetes' functions and optional syntax, and would refuse valid rules.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._base.suggest import did_you_mean
from .model import Field
from .names import cel_name

_TEXT_OR_COMMENT = re.compile(
    r"""\b[bB]?[rR](?P<raw>'{3}|"{3}|'|").*?(?P=raw)"""
    r"""|(?:\b[bB])?(?P<quote>'{3}|"{3}|'|")(?:\\.|[^\\])*?(?P=quote)|(?P<comment>//[^\n]*)""",
    re.DOTALL,
)
_SLIPS = {
    r"(?<![=!<>])=(?!=)|===|!==": "compare with == or !=",
    r"(?<!&)&(?!&)|(?<!\|)\|(?!\|)": "join conditions with && or ||",
    r"[\w)\]](?<!\bin)\s+(?!in\b)\w": "put an operator between values; and, or and not are spelt &&, || and !",
    r"[-+*/%<>=&|!?:.,]\s*([)]|$)": "give its last operator a value",
}
_SELECTION = re.compile(r"(?<![\w.])(?:self|oldSelf)((?:\.\??[A-Za-z_]\w*\b(?!\s*\())+)")


def fault_in(rule: str, field: Field) -> str | None:
    """What to do about a rule on `field` that the API server is sure to refuse."""
    code = _code_of(rule)
    if re.search("['\"]", code) or any(code.count(pair[0]) != code.count(pair[1]) for pair in ("()", "[]", "{}")):
        return "close its brackets and quotes"
    for slip, advice in _SLIPS.items():
        if re.search(slip, code):
            return advice
    for selection in _SELECTION.findall(code):
        for parent, name, child in _steps(field, selection):
            if child is None:
                known = [cel_name(other.name) for other in parent.fields]
                return f"{parent.path} has no field {name}.{did_you_mean(name, known) or ' Declare it'}"
    return None


def fields_needed(rule: str, field: Field) -> Iterator[Field]:
    """Those that the rule reads without asking whether they are set, and so fails without."""
    code = _code_of(rule)
    asked = {*re.findall(r"\bhas\([\w.]*\.(\w+)\s*\)", code), *re.findall(r"\.\?(\w+)", code)}
    for selection in _SELECTION.findall(code):
        for _, name, child in _steps(field, selection):
            if child is None or name in asked:
                break
            yield child


def _code_of(rule: str) -> str:
    return _TEXT_OR_COMMENT.sub(lambda found: " " if found["comment"] else "text", rule)


def _steps(field: Field, selection: str) -> Iterator[tuple[Field, str, Field | None]]:
    for name in re.findall(r"\w+", selection):
        if field.type == "any":
            return
        named = (child for child in field.fields if name in (child.name, cel_name(child.name)))
        child = field.element if field.type == "map" else next(named, None)
        yield field, name, child
        if child is None:
            return
        field = child
