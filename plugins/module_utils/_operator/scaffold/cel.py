# SPDX-License-Identifier: GPL-3.0-or-later
"""What can be told of a CEL rule without Kubernetes' compiler: syntax errors, the fields that it reads,
and the result of a simple rule.

CEL libraries for Python lack Kubernetes' functions and optional syntax, and would refuse valid rules.
"""

from __future__ import annotations

import ast
import math
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..._base.suggest import did_you_mean
from .model import Field
from .names import cel_name

_TEXT_OR_COMMENT = re.compile(
    r"""\b[bB]?[rR](?P<raw>'{3}|"{3}|'|").*?(?P=raw)"""
    r"""|(?:\b[bB])?(?P<quote>'{3}|"{3}|'|")(?:\\.|[^\\])*?(?P=quote)|(?P<comment>//[^\n]*)""",
    re.DOTALL,
)
_SYNTAX_ERRORS = {
    r"(?<![=!<>])=(?!=)|===|!==": "compare with == or !=",
    r"(?<!&)&(?!&)|(?<!\|)\|(?!\|)": "join conditions with && or ||",
    r"[\w)\]](?<!\bin)\s+(?!in\b)\w": "put an operator between values; and, or and not are spelt &&, || and !",
    r"[-+*/%<>=&|!?:.,]\s*([)]|$)": "give its last operator a value",
}
_SELECTION = re.compile(r"(?<![\w.])(?:self|oldSelf)((?:\.\??[A-Za-z_]\w*\b(?!\s*\())+)")
# Python's parser reads simple rules once these are replaced. Its `~` binds as tightly as CEL's `!`.
_AS_PYTHON = {"&&": " and ", "||": " or ", "!": "~", "true": "True", "false": "False"}
_TOKEN = re.compile(r"""'[^'\\]*'|"[^"\\]*"|&&|\|\||!=?|\w+""")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: lambda left, right: float(left) * float(right),
    ast.Mod: math.fmod,
    ast.Invert: operator.not_,
    ast.USub: operator.neg,
}


def holds(rule: str, value: Any, old: Any = None) -> bool:
    """Whether a rule is known to accept a value. It is False for a rule with more than comparisons and arithmetic."""
    if old is None and re.search(r"\boldSelf\b", _code_of(rule)):
        return True  # the API server checks such a rule only on an update
    code = _TOKEN.sub(lambda found: _AS_PYTHON.get(found[0], found[0]), rule)
    try:
        return _evaluate(ast.parse(f"({code})", mode="eval").body, {"self": value, "oldSelf": old}) is True
    except (SyntaxError, LookupError, TypeError, ValueError, RecursionError):
        return False


def reads(rule: str, field: Field) -> bool:
    """Whether a rule on an object may depend on this field of it."""
    code = _code_of(rule)
    return bool(re.search(rf"\.\??{re.escape(cel_name(field.name))}\b(?!\()|\b(self|oldSelf)\b(?!\.)", code))


def _evaluate(node: ast.AST, names: dict[str, Any]) -> Any:
    def value(inner: ast.AST) -> Any:
        return _evaluate(inner, names)

    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Name):
        return names[node.id]
    if isinstance(node, ast.Attribute):
        return value(node.value)[node.attr]
    if isinstance(node, ast.List):
        return list(map(value, node.elts))
    if isinstance(node, ast.BoolOp):
        return (all if isinstance(node.op, ast.And) else any)(map(value, node.values))
    if isinstance(node, ast.UnaryOp):
        return _OPERATORS[type(node.op)](value(node.operand))
    if isinstance(node, ast.BinOp):
        return _OPERATORS[type(node.op)](value(node.left), value(node.right))
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        return _OPERATORS[type(node.ops[0])](value(node.left), value(node.comparators[0]))
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "has":
        (asked,) = node.args
        if isinstance(asked, ast.Attribute):
            return asked.attr in value(asked.value)
    raise ValueError("not a simple rule")


def fault_in(rule: str, field: Field) -> str | None:
    """What to do about a rule on `field` that the API server is sure to refuse."""
    code = _code_of(rule)
    if re.search("['\"]", code) or any(code.count(pair[0]) != code.count(pair[1]) for pair in ("()", "[]", "{}")):
        return "close its brackets and quotes"
    for pattern, advice in _SYNTAX_ERRORS.items():
        if re.search(pattern, code):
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
