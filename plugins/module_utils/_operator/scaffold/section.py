# SPDX-License-Identifier: GPL-3.0-or-later
"""A mapping in the declaration that knows where it is, so that every refusal can say so."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from typing import Any, NoReturn

from ..._base.errors import SeatrialError
from ..._base.suggest import did_you_mean

_TYPE_NAMES = {
    str: "text",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    list: "a list",
    dict: "a mapping",
}


def refuse(place: str, reason: str) -> NoReturn:
    raise SeatrialError(f"The declaration is invalid: {place} {reason}" + ("" if reason.endswith("?") else "."))


def is_a(value: object, kind: type) -> bool:
    """As JSON sees it: 1 is a number, and true and infinity are not."""
    if isinstance(value, bool):
        return kind is bool
    if kind is float:
        return isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return isinstance(value, kind)


class Section:
    def __init__(self, data: object, place: str, keys: Collection[str] | None = None) -> None:
        if not isinstance(data, dict):
            refuse(place, f"must be a mapping, not {data!r}")
        self.place = place
        self.data: dict[str, Any] = data
        for key in data:
            if not isinstance(key, str):
                refuse(
                    place, f"has the key {key!r}: quote names such as on, no and 1, which YAML does not read as text"
                )
        if keys is not None:
            self.allow(keys)

    def allow(self, keys: Collection[str]) -> None:
        for key in self.data:
            if key not in keys:
                hint = did_you_mean(key, keys) or f" Use one of {', '.join(sorted(keys))}"
                refuse(self.place, f"does not take '{key}'.{hint}")

    def at(self, key: str) -> str:
        return f"{self.place}.{key}" if self.place else key

    def get(self, key: str, kind: type, default: Any = None) -> Any:
        value = self.data.get(key)
        if value is None:
            return default
        if kind in (int, float) and isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,20}(\.[0-9]+)?", value):
            # Before ansible-core 2.19, "{{ port }}" gives text.
            value = float(value) if "." in value else int(value)
        if not is_a(value, kind):
            refuse(self.at(key), f"must be {_TYPE_NAMES[kind]}, not {value!r}")
        return value

    def name(self, key: str, pattern: str, expected: str, default: str | None = None) -> str:
        """Text that matches `pattern`; it is required unless there is a default."""
        value: str | None = self.get(key, str)
        if value is None:
            return refuse(self.at(key), f"is missing: give {expected}") if default is None else default
        if not re.fullmatch(pattern, value):
            refuse(self.at(key), f"is {value!r}: give {expected}")
        return value

    def choice(self, key: str, choices: Collection[str], default: str | None = None) -> str:
        return self.name(key, "|".join(map(re.escape, choices)), f"one of {', '.join(choices)}", default)

    def names(self, key: str, pattern: str, expected: str) -> list[str]:
        values = self.get(key, list, [])
        for value in values:
            if not isinstance(value, str) or not re.fullmatch(pattern, value):
                refuse(self.at(key), f"holds {value!r}: give {expected}")
        return list(dict.fromkeys(values))

    def integer(self, key: str, lowest: int, highest: int, default: int | None = None) -> Any:
        value = self.get(key, int, default)
        if value is not None and not lowest <= value <= highest:
            refuse(self.at(key), f"is {value}: give a number from {lowest} to {highest}")
        return value

    def sections(self, key: str, keys: Collection[str]) -> list[Section]:
        return [Section(item, f"{self.at(key)}[{index}]", keys) for index, item in enumerate(self.get(key, list, []))]
