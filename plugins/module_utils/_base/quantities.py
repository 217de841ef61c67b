# SPDX-License-Identifier: GPL-3.0-or-later
"""Kubernetes resource quantities, exactly."""

from __future__ import annotations

import re
from fractions import Fraction

_BINARY = {unit: Fraction(1024**power) for power, unit in enumerate(("Ki", "Mi", "Gi", "Ti", "Pi", "Ei"), 1)}
_DECIMAL = {unit: Fraction(1000) ** power for power, unit in enumerate(("n", "u", "m", "", *"kMGTPE"), -3)}
_QUANTITY = re.compile(r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))(?:([eE][+-]?[0-9]{1,3})|([KMGTPE]i|[numkMGTPE]|))")


def parse_quantity(value: object) -> Fraction | None:
    """The amount in base units (cores, bytes), or None for what is not a quantity."""
    match = _QUANTITY.fullmatch(str(value).strip()[:64])
    if not match:
        return None
    number, exponent, unit = match.groups()
    return Fraction(number + exponent) if exponent else Fraction(number) * (_BINARY.get(unit) or _DECIMAL[unit])


def format_quantity(amount: Fraction) -> str:
    """The shortest exact spelling, down to thousandths."""
    if amount.denominator != 1:
        return f"{round(amount * 1000)}m"
    units = {**_BINARY, **{unit: size for unit, size in _DECIMAL.items() if size >= 10**6}}
    spellings = [f"{amount // size}{unit}" for unit, size in units.items() if amount and amount % size == 0]
    return min([str(amount), *spellings], key=len)
