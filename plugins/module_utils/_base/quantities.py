# SPDX-License-Identifier: GPL-3.0-or-later
"""Kubernetes resource quantities, exactly."""

from __future__ import annotations

import re
from fractions import Fraction

_BINARY = {unit: Fraction(1024**power) for power, unit in enumerate(("Ki", "Mi", "Gi", "Ti", "Pi", "Ei"), 1)}
_DECIMAL = {unit: Fraction(1000) ** power for power, unit in enumerate(("n", "u", "m", "", *"kMGTPE"), -3)}
_QUANTITY = re.compile(r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))(?:([eE][+-]?[0-9]{1,3})|([KMGTPE]i|[numkMGTPE]|))")
_HAS_UNIT = re.compile(r"[0-9.](?:[KMGTPE]i|[numkMGTPE])$")


def parse_quantity(value: object) -> Fraction | None:
    """The amount in base units (cores, bytes), or None for what is not a quantity."""
    match = _QUANTITY.fullmatch(str(value).strip()[:64])
    if not match:
        return None
    number, exponent, unit = match.groups()
    return Fraction(number + exponent) if exponent else Fraction(number) * (_BINARY.get(unit) or _DECIMAL[unit])


def same_scalar(expected: object, actual: object) -> bool:
    """`1024Mi` is `1Gi`, and `true` is `True`."""
    if expected is None or actual is None or isinstance(actual, (dict, list)):
        return expected is actual
    if isinstance(expected, bool) or isinstance(actual, bool):
        return str(expected).lower() == str(actual).lower()
    if expected == actual:
        return True
    # Two texts without a unit are compared as text: version "1.10" is not version "1.1".
    if all(isinstance(side, str) and not _HAS_UNIT.search(side) for side in (expected, actual)):
        return False
    amount = parse_quantity(expected)
    return amount is not None and amount == parse_quantity(actual)


def format_quantity(amount: Fraction) -> str:
    """The shortest exact spelling, down to thousandths."""
    if amount.denominator != 1:
        return f"{round(amount * 1000)}m"
    units = {**_BINARY, **{unit: size for unit, size in _DECIMAL.items() if size >= 10**6}}
    spellings = [f"{amount // size}{unit}" for unit, size in units.items() if amount and amount % size == 0]
    return min([str(amount), *spellings], key=len)
