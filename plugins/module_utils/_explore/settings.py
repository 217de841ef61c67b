# SPDX-License-Identifier: GPL-3.0-or-later
"""A set of values to try, on top of the user's own."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from .._base.objects import Object
from .._clients.helm.render import RenderOptions
from .._clients.helm.set_syntax import assign
from .._clients.helm.values import merged
from .chart_model import Keys

# These two stand beside the paths of values, so that they are tried and minimized in the same way.
RELEASE_NAME, RELEASE_NAMESPACE = (".Release", "Name"), (".Release", "Namespace")


@dataclass(frozen=True)
class Setting:
    path: Keys
    as_json: str
    is_guess: bool = field(default=False, compare=False)  # nothing in the chart says that such a value is right
    is_example: bool = field(default=False, compare=False)  # from a comment or the schema, which may be out of date

    @classmethod
    def of(cls, path: Keys, value: Any, is_guess: bool = False) -> Setting:
        return cls(path, json.dumps(value), is_guess)

    @property
    def value(self) -> Any:
        return json.loads(self.as_json)

    @property
    def is_value(self) -> bool:
        return self.path not in (RELEASE_NAME, RELEASE_NAMESPACE)


Settings = tuple[Setting, ...]
"""The last is the one under test, and the others open the way to it."""


def combined(*sets: Iterable[Setting]) -> Settings:
    """Of two settings of one path, the later wins and takes the later place."""
    by_path: dict[Keys, Setting] = {}
    for setting in (setting for settings in sets for setting in settings):
        by_path.pop(setting.path, None)
        by_path[setting.path] = setting
    return tuple(by_path.values())


def as_values(settings: Iterable[Setting]) -> Object:
    values: Object = {}
    for setting in settings:
        if setting.is_value:
            values = merged(values, assign({}, setting.path, setting.value))
    return values


def applied(options: RenderOptions, settings: Settings) -> RenderOptions:
    release = {setting.path: setting.value for setting in settings if not setting.is_value}
    changed = tuple(".".join(setting.path) + "=" for setting in settings)
    numbers = tuple(number for number in options.values.whole_numbers if not number.startswith(changed))
    return replace(
        options,
        name=release.get(RELEASE_NAME, options.name),
        namespace=release.get(RELEASE_NAMESPACE, options.namespace),
        values=replace(options.values, data=merged(options.values.data, as_values(settings)), whole_numbers=numbers),
    )
