# SPDX-License-Identifier: GPL-3.0-or-later
"""Label selectors, in the API's form and in kubectl's."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from .errors import SeatrialError
from .objects import Object, each, mapping

_KEY = r"[A-Za-z0-9][-A-Za-z0-9_./]*"
_PRESENCE = re.compile(rf"(!?)\s*({_KEY})")
_EQUALITY = re.compile(rf"({_KEY})\s*(==|=|!=|>|<)\s*([-A-Za-z0-9_.]*)")
_MEMBERSHIP = re.compile(rf"({_KEY})\s+(in|notin)\s*\(([-A-Za-z0-9_.,\s]*)\)")
_OPERATORS = {"=": "In", "==": "In", "in": "In", "!=": "NotIn", "notin": "NotIn", ">": "Gt", "<": "Lt"}
_SPELLINGS = {
    "In": "{key} in ({values})",
    "NotIn": "{key} notin ({values})",
    "Exists": "{key}",
    "DoesNotExist": "!{key}",
    "Gt": "{key}>{values}",
    "Lt": "{key}<{values}",
}


def requirements(selector: Object) -> list[Object]:
    """The terms of a LabelSelector, or of a plain map such as a Service's selector."""
    structured = "matchLabels" in selector or "matchExpressions" in selector
    labels = mapping(selector, "matchLabels") if structured else selector
    equalities = [{"key": key, "operator": "In", "values": [value]} for key, value in labels.items()]
    return equalities + each(selector, "matchExpressions")


def selects(selector: Object, labels: Mapping[str, Any]) -> bool:
    """An empty selector selects everything; where it means nothing (a Service), the caller checks first."""
    return all(meets(term, labels) for term in requirements(selector))


def meets(term: Object, labels: Mapping[str, Any]) -> bool:
    key, operator = str(term.get("key")), str(term.get("operator"))
    values = [str(value) for value in term.get("values") or ()]
    if operator in ("Exists", "DoesNotExist"):
        return (key in labels) == (operator == "Exists")
    if operator in ("In", "NotIn"):
        return (key in labels and str(labels[key]) in values) == (operator == "In")
    try:
        difference = int(labels[key]) - int(values[0])
    except (LookupError, TypeError, ValueError):
        return False
    return (operator == "Gt" and difference > 0) or (operator == "Lt" and difference < 0)


def parse_selector(text: str) -> Object:
    terms = re.split(r",(?![^()]*\))", text) if text.strip() else []
    return {"matchExpressions": [_parse_term(term.strip(), text) for term in terms]}


def _parse_term(term: str, whole: str) -> Object:
    if match := _PRESENCE.fullmatch(term):
        return {"key": match[2], "operator": "DoesNotExist" if match[1] else "Exists"}
    if match := _EQUALITY.fullmatch(term) or _MEMBERSHIP.fullmatch(term):
        values = [value.strip() for value in match[3].split(",")]
        return {"key": match[1], "operator": _OPERATORS[match[2]], "values": values}
    raise SeatrialError(f"The label selector '{whole}' is wrong at '{term}': write it like app=web,tier in (a,b).")


def format_selector(selector: Object) -> str:
    return ",".join(_format_term(term) for term in requirements(selector))


def _format_term(term: Object) -> str:
    values = [str(value) for value in term.get("values") or ()]
    operator = str(term.get("operator"))
    spelling = "{key}={values}" if operator == "In" and len(values) == 1 else _SPELLINGS.get(operator, "{key} ?")
    return spelling.format(key=term.get("key"), values=",".join(values))
