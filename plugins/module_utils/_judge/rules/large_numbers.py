# SPDX-License-Identifier: GPL-3.0-or-later
"""Whole numbers that a template prints with an exponent, because Helm reads every number in values as a float."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._base.fields import FieldPath, format_field
from ..facts.view import View
from ..rule import BEFORE_INSTALL, Cause, rule

CODES = {"number-with-exponent": "A template prints a large whole number as a float, such as 1.048576e+06."}

# Go's form of a float from a million up, as a whole setting. In a formula or in JSON, a float is in order.
_SETTING = re.compile(
    r"""^[ \t]*(?:[-\w./ ]{1,100}[=: ] ?)?["']?([1-9](?:\.\d*[1-9])?e\+(?:0[6-9]|1\d))[A-Za-z]{0,2}["';]*$""", re.M
)
_PLAIN_TEXT = ("data", "env", "args", "command", "annotations")
NUMBERS = "numbersWithExponents"  # noted in a rendered object before its data is trimmed


def exponents_in(value: object, path: FieldPath = ()) -> Iterator[tuple[FieldPath, str]]:
    if isinstance(value, (dict, list)):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from exponents_in(item, (*path, step))
    elif isinstance(value, str) and any(step in _PLAIN_TEXT for step in path) and (found := _SETTING.search(value)):
        yield path, found[1]


@rule(BEFORE_INSTALL)
def numbers_with_exponents(view: View) -> Iterator[Cause]:
    for item in view.install.objects if view.install.is_chart else ():
        for field, number in item.obj.get(NUMBERS, ()):
            yield Cause(
                "number-with-exponent",
                item.obj,
                f"{item.title} has {number} in {format_field(field)}. Helm reads a number in a values file as a float, "
                "and prints a large one with an exponent, which a program that expects a whole number cannot read.",
                "Pass the value through int64 in the template, or write it in quotes in the values.",
                severity="warning",
                confidence="likely",
                field=tuple(field),
            )
