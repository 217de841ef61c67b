# SPDX-License-Identifier: GPL-3.0-or-later
"""Matching values and text against the patterns of a step."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Any

from .._base.fields import FieldPath
from .._base.quantities import parse_quantity, same_scalar
from .errors import InvalidScenario, at, unknown
from .variables import as_text, references

_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_SIGNS = {">=": "$gte", "<=": "$lte", "!=": "$ne", "==": "$eq", ">": "$gt", "<": "$lt"}
# The keys by which Kubernetes tells the elements of a list apart, the surest first.
_IDENTITIES = ("name", "type", "mountPath", "containerPort", "port", "key")
_COMPARED_CHARACTERS = 200
COMPARISON = re.compile(rf"({'|'.join(_SIGNS)})\s*(\S+)")


@dataclass(frozen=True)
class Difference:
    path: FieldPath
    expected: Any
    actual: Any
    note: str = ""  # for the end of a sentence about it

    @property
    def field(self) -> str:
        return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.path).lstrip(".")


def matches(pattern: Any, value: Any) -> bool:
    return not differences(pattern, value)


def differences(pattern: Any, value: Any, path: FieldPath = ()) -> list[Difference]:
    """Every place where `value` falls short of `pattern`. None stands for an absent field."""
    if operators := operators_in(pattern):
        holds = value == pattern or all(OPERATORS[name](operand, value) for name, operand in operators.items())
        if not holds and isinstance(value, list) and value and set(operators) == {"$contains"}:
            return _list_differences([operators["$contains"]], value, path)
        if not holds and isinstance(value, list) and value and set(operators) == {"$all"}:
            return [miss for at, item in enumerate(value) for miss in differences(operators["$all"], item, (*path, at))]
    elif isinstance(pattern, dict):
        if isinstance(value, dict) or (value is None and pattern):
            inner = value or {}
            return [miss for key, part in pattern.items() for miss in differences(part, inner.get(key), (*path, key))]
        holds = False
    elif isinstance(pattern, list):
        if pattern and isinstance(value, list) and value:
            return _list_differences(pattern, value, path)
        holds = not pattern and value in (None, [])
    else:
        holds = same_scalar(pattern, value)
    return [] if holds else [Difference(path, pattern, value)]


def excerpt(pattern: Any, value: Any) -> Any:
    """The parts of `value` that `pattern` speaks of, to show beside it."""
    if operators_in(pattern) or not pattern:
        return value
    if isinstance(pattern, dict) and isinstance(value, dict):
        return {key: excerpt(part, value.get(key)) for key, part in pattern.items()}
    if isinstance(pattern, list) and isinstance(value, list):
        pairs = _paired([[differences(part, item) for item in value] for part in pattern], 0)
        return [excerpt(pattern[wanted], value[index]) for wanted, index in sorted(pairs.items())]
    return value


def operators_in(pattern: Any) -> dict[str, Any]:
    if isinstance(pattern, str):
        found = COMPARISON.fullmatch(pattern)
        return {_SIGNS[found[1]]: found[2]} if found and parse_quantity(found[2]) is not None else {}
    return pattern if isinstance(pattern, dict) and all(key in OPERATORS for key in pattern) else {}


def is_plain_value(pattern: Any) -> bool:
    return isinstance(pattern, (str, int, float)) and not operators_in(pattern)


def check_pattern(pattern: Any) -> None:
    """Raises InvalidScenario for an unknown operator or an operand that it cannot use."""
    if isinstance(pattern, list):
        for index, part in enumerate(pattern):
            with at(index):
                check_pattern(part)
    elif isinstance(pattern, dict):
        for key, part in pattern.items():
            with at(key):
                if str(key).startswith("$"):
                    _check_operator(key, part, pattern)
                else:
                    check_pattern(part)


def compile_regex(text: Any) -> re.Pattern[str]:
    try:
        return re.compile(as_text(text), re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        raise InvalidScenario(f"'{text}' is not a regular expression ({error}); correct it.") from error


def _check_operator(name: str, operand: Any, siblings: dict[str, Any]) -> None:
    if name not in OPERATORS:
        raise unknown("operator", name, OPERATORS)
    if not all(str(key).startswith("$") for key in siblings):
        raise InvalidScenario(f"{name} stands beside field names; put operators in a map of their own.")
    if isinstance(operand, str) and references(operand):
        return
    if name in _ORDERINGS and parse_quantity(operand) is None:
        raise InvalidScenario(f"{name} needs a number or a quantity, such as 2 or 500Mi.")
    if name == "$in" and not isinstance(operand, list):
        raise InvalidScenario("$in needs a list.")
    if name == "$exists" and not (same_scalar(True, operand) or same_scalar(False, operand)):
        raise InvalidScenario("$exists needs true or false.")
    if name == "$regex":
        if operand is None:
            raise InvalidScenario("$regex is empty, which checks nothing; give it an expression.")
        compile_regex(operand)
    if name in ("$all", "$not", "$length", "$contains"):
        check_pattern(operand)


def _list_differences(patterns: list[Any], items: list[Any], path: FieldPath) -> list[Difference]:
    table = [[differences(pattern, item, (*path, index)) for index, item in enumerate(items)] for pattern in patterns]
    pairs, found = _paired(table, len(path) + 1), []
    for wanted, index in sorted(pairs.items()):
        misses = table[wanted][index]
        if misses and len(items) > 1 and not misses[0].note:
            misses[0] = replace(misses[0], note=f" (in the nearest of {len(items)} elements)")
        found += misses
    if left_over := [pattern for wanted, pattern in enumerate(patterns) if wanted not in pairs]:
        note = f" as well (the list has {len(items)} of {len(patterns)} elements)"
        found.append(Difference(path, left_over, [excerpt(left_over[0], item) for item in items], note))
    return found


def _paired(misses: list[list[list[Difference]]], depth: int) -> dict[int, int]:
    """For each pattern, the index of an element of its own: one that matches if there is any, or else the nearest.

    `misses` has a row for each pattern and a column for each element. The elements' paths are `depth` long.
    """
    taken: dict[int, int] = {}

    def assign(wanted: int, tried: set[int]) -> bool:
        """Finds an element for one pattern, moving earlier patterns to others if need be (bipartite matching)."""
        fitting = [index for index, miss in enumerate(misses[wanted]) if not miss]
        for index in sorted(fitting, key=lambda index: index in taken):
            if index not in tried:
                tried.add(index)
                if index not in taken or assign(taken[index], tried):
                    taken[index] = wanted
                    return True
        return False

    unplaced = [wanted for wanted in range(len(misses)) if not assign(wanted, set())]
    free = [(wanted, index) for wanted in unplaced for index in range(len(misses[wanted])) if index not in taken]
    # The nearest pair first, or a pattern that has no like could take the element that another one names.
    for wanted, index in sorted(free, key=lambda pair: _distance(misses[pair[0]][pair[1]], depth)):
        if index not in taken and wanted not in taken.values():
            taken[index] = wanted
    return {wanted: index for index, wanted in taken.items()}


def _distance(misses: list[Difference], depth: int) -> tuple[list[bool], int, float]:
    """The element with the right name or type is nearest, however much else differs. Then spelling decides."""
    own_fields = {miss.path[-1] for miss in misses if len(miss.path) == depth + 1}
    is_another = [key in own_fields for key in _IDENTITIES]
    texts = ([as_text(side)[:_COMPARED_CHARACTERS] for side in (miss.expected, miss.actual)] for miss in misses)
    return is_another, len(misses), -sum(SequenceMatcher(None, one, other).ratio() for one, other in texts)


def _equal(expected: Any, actual: Any) -> bool:
    if isinstance(expected, dict):
        same_keys = isinstance(actual, dict) and expected.keys() == actual.keys()
        return same_keys and all(_equal(part, actual[key]) for key, part in expected.items())
    if isinstance(expected, list):
        return isinstance(actual, list) and len(expected) == len(actual) and all(map(_equal, expected, actual))
    return same_scalar(expected, actual)


def _ordered(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], bool]:
    def holds(bound: Any, value: Any) -> bool:
        amount, limit = parse_quantity(value), parse_quantity(bound)
        return amount is not None and limit is not None and bool(compare(amount, limit))

    return holds


def _contains(part: Any, value: Any) -> bool:
    if isinstance(value, list):
        return any(matches(part, item) for item in value)
    return isinstance(value, str) and part is not None and as_text(part) in value


def _found_in(regex: Any, value: Any) -> bool:
    return isinstance(value, (str, int, float)) and bool(compile_regex(regex).search(as_text(value)))


# An absent field satisfies none but `$exists` and `$eq: null`, or a misspelt field name would pass `$ne` and `$not`.
OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    **{name: _ordered(compare) for name, compare in _ORDERINGS.items()},
    "$eq": _equal,
    "$ne": lambda other, value: value is not None and not _equal(other, value),
    "$in": lambda choices, value: any(_equal(choice, value) for choice in choices),
    "$regex": _found_in,
    "$contains": _contains,
    "$exists": lambda wanted, value: same_scalar(wanted, value is not None),
    "$length": lambda size, value: isinstance(value, (str, list, dict)) and matches(size, len(value)),
    "$all": lambda part, value: isinstance(value, list) and bool(value) and all(matches(part, item) for item in value),
    "$not": lambda part, value: value is not None and not matches(part, value),
}


def text_patterns(args: dict[str, Any], key: str = "contains") -> list[Any]:
    return [*args.get(key, ()), *([{"$regex": args["matches"]}] if "matches" in args else ())]


def lacking(patterns: list[Any], text: str) -> list[Any]:
    """The patterns that the text does not satisfy. The line end that closes most output does not count."""
    return [pattern for pattern in patterns if not (matches(pattern, text) or matches(pattern, text.strip()))]


def in_words(patterns: list[Any]) -> str:
    def words(pattern: Any) -> str:
        if set(pattern) == {"$contains"}:
            return f"'{as_text(pattern['$contains'])}'"
        return f"/{pattern['$regex']}/" if set(pattern) == {"$regex"} else as_text(pattern)

    return " and ".join(map(words, patterns))
