# SPDX-License-Identifier: GPL-3.0-or-later
"""The kinds of value in a scenario. Each has its reader beside its JSON Schema, so that the two stay alike."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._base.durations import parse_duration
from .._base.jsonpath import Segment, parse_path
from .errors import InvalidScenario, at, unknown
from .matching import OPERATORS, check_pattern, compile_regex, operators_in
from .targets import NAMESPACE as NAMESPACE_PATTERN
from .targets import REFERENCE_KEYS, Target, label_selector, namespace_name, parse_targets
from .variables import BUILT_IN, NAME, as_text

Schema = dict[str, Any]
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_CONDITION_KEYS = ("type", "status", "reason", "message")
_MOMENTS = ("all", "start")
_LONGEST_WAIT = 7 * 24 * 3600


@dataclass(frozen=True)
class Form:
    read: Callable[[Any], Any]
    schema: Schema


def any_of(*schemas: Schema) -> Schema:
    return {"anyOf": list(schemas)}


def one_or_list(schema: Schema) -> Schema:
    return any_of(schema, {"type": "array", "items": schema, "minItems": 1})


def as_list(value: Any) -> list[Any]:
    if value == []:
        raise InvalidScenario("the list is empty; give at least one entry.")
    return value if isinstance(value, list) else [value]


def _spelt(pattern: str) -> Schema:
    return {"type": "string", "pattern": f"^(?:{pattern})$"}


def _text(value: Any) -> str:
    if value is None or isinstance(value, (dict, list)) or value == "":
        raise InvalidScenario("text is needed here; put it in quotes if it has a colon or brackets.")
    return as_text(value)


def _whole_number(value: Any) -> int:
    found = re.fullmatch(r"([0-9]{1,9})(?:\.0)?", as_text(value).strip())
    if not found:
        raise InvalidScenario(f"'{as_text(value)}' is not a whole number; give one such as 3.")
    return int(found[1])


def _truth(value: Any) -> bool:
    if as_text(value).lower() not in _TRUTHS:
        raise InvalidScenario(f"'{as_text(value)}' is neither true nor false; give one of them.")
    return _TRUTHS[as_text(value).lower()]


def _duration(value: Any) -> float:
    return min(parse_duration(value, "the time"), _LONGEST_WAIT)


def _number_pattern(value: Any) -> Any:
    check_pattern(value)
    if isinstance(value, list):
        return {"$in": [_whole_number(item) for item in as_list(value)]}
    return value if operators_in(value) else _whole_number(value)


def _pattern(value: Any) -> Any:
    if value is None or value == {}:
        raise InvalidScenario("an empty pattern checks nothing; name a field.")
    check_pattern(value)
    return value


def _object_pattern(value: Any) -> Any:
    if not isinstance(value, dict):
        raise InvalidScenario("a map of fields is needed here, such as {status: {phase: Running}}.")
    return _pattern(value)


def _text_patterns(value: Any) -> list[Any]:
    for part in as_list(value):
        if isinstance(part, dict) and not all(str(key).startswith("$") for key in _pattern(part)):
            raise InvalidScenario("text or an operator such as $regex is needed here; put text with a colon in quotes.")
    return [part if isinstance(part, dict) else {"$contains": _text(part)} for part in as_list(value)]


def _condition(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        wanted, _, status = _text(value).removeprefix("condition=").partition("=")
        value = {"type": wanted.strip(), "status": status.strip().capitalize() or "True"}
    for key in value:
        if key not in _CONDITION_KEYS:
            raise unknown("key", key, _CONDITION_KEYS, key)
    if not value.get("type"):
        raise InvalidScenario("a condition needs a type, such as Ready.")
    return {"type": value["type"], "status": "True", **_pattern(value)}


def _one_target(value: Any) -> list[Target]:
    targets = parse_targets(value)
    if len(targets) > 1 or isinstance(value, list):
        raise InvalidScenario("this step takes one target; write a step for each.")
    return targets


def _named(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidScenario("a map from variable names is needed here.")
    for name in value:
        if not re.fullmatch(NAME, str(name)):
            raise InvalidScenario(f"'{name}' cannot name a variable; use letters, digits and underscores.", name)
        if name in BUILT_IN:
            raise InvalidScenario(f"the variable '{name}' is built in; choose another name.", name)
    return value


def _captures(value: Any) -> dict[str, list[Segment]]:
    paths = {}
    for name, path in _named(value).items():
        with at(name):
            paths[name] = parse_path(_text(path))
    return paths


def _headers(value: Any) -> dict[str, str]:
    if not isinstance(value, dict):
        raise InvalidScenario("a map of header names to values is needed here.")
    return {str(name): _text(text) for name, text in value.items()}


def _patch(value: Any) -> Any:
    if not isinstance(value, (dict, list)) or not value:
        raise InvalidScenario("a patch is a map of the fields to change, or a list of JSON patch operations.")
    return value


def _values(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidScenario("a map of the chart's values is needed here, such as {replicas: 2}.")
    return value


def _command(value: Any) -> list[str]:
    if isinstance(value, list):
        return [word if word == "" else _text(word) for word in as_list(value)]
    return ["sh", "-c", _text(value)]


def choice(*words: str) -> Form:
    def read(value: Any) -> str:
        word = next((word for word in words if word.lower() == as_text(value).lower()), None)
        if word is None:
            raise unknown("value", value, words)
        return word

    spellings = sorted({spelling for word in words for spelling in (word, word.lower(), word.upper())})
    return Form(read, {"enum": [*spellings, *(int(word) for word in words if word.isdigit())]})


_VARIABLE = {"type": "string", "pattern": r"\$\{"}
_SCALAR = {"type": ["string", "number", "boolean"], "minLength": 1}
_INTEGER = any_of({"type": "integer", "minimum": 0}, _spelt("[0-9]+"), _VARIABLE)
_OPERATORS = {"type": "object", "propertyNames": {"enum": sorted(OPERATORS)}, "minProperties": 1}
_SPAN = any_of({"type": "number", "minimum": 0}, _spelt("[0-9.]+|(?:[0-9.]+(?:ns|us|µs|ms|s|m|h))+"), _VARIABLE)
_NAMES = {"type": "object", "propertyNames": {"pattern": f"^{NAME}$", "not": {"enum": list(BUILT_IN)}}}
_WORDS = {"type": "string", "minLength": 1}
_REFERENCE = {"type": "object", "propertyNames": {"enum": list(REFERENCE_KEYS)}, "required": ["kind"]}
_CONDITION = {"type": "object", "propertyNames": {"enum": list(_CONDITION_KEYS)}, "required": ["type"]}
OBJECT_SCHEMA = {"type": "object", "required": ["apiVersion", "kind"]}

ANYTHING = Form(lambda value: value, {"not": {"type": "null"}})
TEXT = Form(_text, _SCALAR)
TEXTS = Form(lambda value: [_text(item) for item in as_list(value)], one_or_list(_SCALAR))
NUMBER = Form(_whole_number, _INTEGER)
TRUTH = Form(_truth, any_of({"type": "boolean"}, choice(*_TRUTHS, "True", "False").schema, _VARIABLE))
DURATION = Form(_duration, _SPAN)
SINCE = Form(lambda value: value if value in _MOMENTS else _duration(value), any_of({"enum": list(_MOMENTS)}, _SPAN))
NAMESPACE = Form(namespace_name, any_of(_spelt(NAMESPACE_PATTERN.pattern), _INTEGER))
TARGET = Form(_one_target, any_of(_WORDS, _REFERENCE))
TARGETS = Form(parse_targets, one_or_list(TARGET.schema))
SELECTOR = Form(label_selector, any_of(_WORDS, {"type": "object", "minProperties": 1}))
NUMBER_PATTERN = Form(_number_pattern, any_of(one_or_list(_INTEGER), _spelt(r"(?:[<>]=?|[!=]=)\s*[0-9]+"), _OPERATORS))
PATTERN = Form(_pattern, {"not": {"enum": [None, {}]}})
OBJECT_PATTERN = Form(_object_pattern, any_of({"type": "object", "minProperties": 1}, _VARIABLE))
TEXT_PATTERNS = Form(_text_patterns, one_or_list(any_of(_SCALAR, _OPERATORS)))
REGEX = Form(lambda value: compile_regex(_text(value)).pattern, _SCALAR)
CONDITIONS = Form(lambda value: [_condition(item) for item in as_list(value)], one_or_list(any_of(_SCALAR, _CONDITION)))
VARIABLES = Form(_named, _NAMES)
CAPTURES = Form(_captures, {**_NAMES, "additionalProperties": _SCALAR})
HEADERS = Form(_headers, {"type": "object", "additionalProperties": _SCALAR})
PATCH = Form(_patch, any_of({"type": ["object", "array"], "minProperties": 1, "minItems": 1}, _VARIABLE))
VALUES = Form(_values, any_of({"type": "object"}, _VARIABLE))
COMMAND = Form(_command, any_of(_SCALAR, {"type": "array", "items": {"type": _SCALAR["type"]}, "minItems": 1}))
MANIFESTS = Form(as_list, one_or_list(any_of(_WORDS, OBJECT_SCHEMA)))
