# SPDX-License-Identifier: GPL-3.0-or-later
"""Kubernetes' own types as the types of fields, with the schemas that controller-gen derives for them."""

from __future__ import annotations

import re
from typing import Any

from .section import is_a

_DECIMAL = r"(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))"
QUANTITY_PATTERN = rf"^(\+|-)?{_DECIMAL}(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?{_DECIMAL}))?$"
# One stored value that Go cannot parse stops the watch of the whole kind, so the digits are too few to overflow.
DURATION_PATTERN = r"^(0|([0-9]{1,5}(\.[0-9]+)?h|[0-9]{1,7}(\.[0-9]+)?(m|s|ms|us|µs|ns)){1,6})$"
# For the same reason, these refuse what the schemas let through, such as 1e1.5.
PARSE_RULES = {
    "quantity": {"rule": "type(self) == int || isQuantity(self)", "message": "must be a quantity, such as 1Gi"},
    "int-or-string": {
        "rule": "type(self) == string || (self >= -2147483648 && self <= 2147483647)",
        "message": "must fit in 32 bits",
    },
}
EXAMPLES: dict[str, tuple[Any, ...]] = {
    "quantity": ("1Gi", "2Gi"),
    "duration": ("30s", "45s"),
    "int-or-string": ("50%", 1),
}

_INT_OR_STRING = {"anyOf": [{"type": "integer"}, {"type": "string"}], "x-kubernetes-int-or-string": True}
SCHEMAS: dict[str, dict[str, Any]] = {
    "quantity": {**_INT_OR_STRING, "pattern": QUANTITY_PATTERN},
    "duration": {"type": "string"},
    "int-or-string": _INT_OR_STRING,
}

_TEXT = {"type": "string"}
_AMOUNTS = {"type": "object", "additionalProperties": {"type": "quantity"}}
_NAME = {"type": "string", "default": ""}
_KEY_SELECTOR = {
    "name": {**_NAME, "example": "example"},
    "key": {"type": "string", "required": True},
    "optional": {"type": "boolean"},
}
# The fields of each type of core/v1, as a declaration would give them.
BUILTIN_FIELDS: dict[str, dict[str, Any]] = {
    "ResourceRequirements": {
        "limits": _AMOUNTS,
        "requests": _AMOUNTS,
        "claims": {
            "type": "array",
            "x-kubernetes-list-type": "map",
            "x-kubernetes-list-map-keys": ["name"],
            "items": {"type": "object", "required": ["name"], "properties": {"name": _TEXT, "request": _TEXT}},
        },
    },
    "Toleration": {
        "key": {**_TEXT, "example": "example"},
        "operator": _TEXT,
        "value": _TEXT,
        "effect": _TEXT,
        "tolerationSeconds": {"type": "integer"},
    },
    "SecretKeySelector": _KEY_SELECTOR,
    "ConfigMapKeySelector": _KEY_SELECTOR,
    "LocalObjectReference": {"name": _KEY_SELECTOR["name"]},
}
ATOMIC = ("SecretKeySelector", "ConfigMapKeySelector", "LocalObjectReference")


def is_parsed(kind: str, value: Any) -> bool:
    """Whether Kubernetes reads `value` as a quantity, a duration or an int-or-string."""
    if is_a(value, int):
        return kind != "duration" and abs(value) < 2 ** (63 if kind == "quantity" else 31)
    patterns = {"quantity": rf"(?!.*[eE].*\.){QUANTITY_PATTERN}", "duration": DURATION_PATTERN}
    return isinstance(value, str) and re.fullmatch(patterns.get(kind, "(?s).*"), value) is not None
