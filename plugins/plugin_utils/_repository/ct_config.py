# SPDX-License-Identifier: GPL-3.0-or-later
"""chart-testing's settings, from where it looks for them: its defaults, ct.yaml and CT_ variables."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils._base.errors import SeatrialError
from ...module_utils._base.files import read_text
from ...module_utils._base.suggest import did_you_mean
from ...module_utils._base.yamlio import load_mapping

_PLACES = (".", ".ct", "~/.ct", "/usr/local/etc/ct", "/etc/ct")
_NAMES = ("ct.json", "ct.toml", "ct.yaml", "ct.yml")
# These shape only what chart-testing prints, or how it finds a release's objects.
_WITHOUT_EFFECT = (
    *("debug", "github-groups", "kubectl-timeout", "print-config", "print-logs", "release-label"),
    "skip-missing-values",  # a values file that is gone is never tested
)


@dataclass(frozen=True, repr=False)  # Helm's arguments may hold passwords
class CtConfig:
    """chart-testing's keys, with its defaults."""

    has_file: bool = False
    given: frozenset[str] = frozenset()  # the keys that ct.yaml or a CT_ variable sets
    additional_commands: tuple[str, ...] = ()
    all: bool = False
    build_id: str = ""
    chart_dirs: tuple[str, ...] = ("charts",)
    chart_repos: tuple[str, ...] = ()
    chart_yaml_schema: str = ""
    charts: tuple[str, ...] = ()
    check_version_increment: bool = True
    exclude_deprecated: bool = False
    excluded_charts: tuple[str, ...] = ()
    helm_dependency_extra_args: tuple[str, ...] = ()
    helm_extra_args: str = ""
    helm_extra_set_args: str = ""
    helm_lint_extra_args: str = ""
    helm_repo_extra_args: tuple[str, ...] = ()
    lint_conf: str = ""
    namespace: str = ""
    release_name: str = ""
    remote: str = "origin"
    since: str = "HEAD"
    skip_clean_up: bool = False
    skip_helm_dependencies: bool = False
    target_branch: str = "main"
    upgrade: bool = False
    use_helmignore: bool = False
    validate_chart_schema: bool = True
    validate_maintainers: bool = True
    validate_yaml: bool = True

    @property
    def target(self) -> str:
        return f"{self.remote}/{self.target_branch}" if self.remote else self.target_branch


_DEFAULTS = {field.name.replace("_", "-"): field.default for field in fields(CtConfig)[2:]}


def find_config(root: Path, names: Sequence[str] = _NAMES) -> Path | None:
    """chart-testing looks for lintconf.yaml and chart_schema.yaml in the same places as for ct.yaml."""
    places = [os.environ["CT_CONFIG_DIR"]] if "CT_CONFIG_DIR" in os.environ else _PLACES
    candidates = (root / os.path.expanduser(place) / name for place in places for name in names)
    return next((path for path in candidates if os.path.isfile(path)), None)


def read_config(path: Path | None, overrides: Mapping[str, Any], warnings: list[str]) -> CtConfig:
    """`overrides` are keyed as in ct.yaml, and win over the environment, which wins over the file."""
    settings: dict[str, Any] = {}
    for key, value, origin in (*_from_file(path), *_from_environment()):
        if key in _DEFAULTS:
            settings.update({} if value is None else {key: _typed(key, value, origin)})
        elif key not in _WITHOUT_EFFECT:
            hint = did_you_mean(key, [*_DEFAULTS, *_WITHOUT_EFFECT])
            warnings.append(f"{key} in {origin} is not honoured: chart-testing has no such key either.{hint}")
    given = frozenset(settings)
    if overrides.get("all") or overrides.get("charts"):
        settings.update({"all": False, "charts": ()})
    settings.update({key: _typed(key, value, "the task") for key, value in overrides.items() if value is not None})
    config = CtConfig(bool(path), given, **{key.replace("-", "_"): value for key, value in settings.items()})
    if config.all and config.charts:
        raise SeatrialError("Both all charts and a list of charts are asked for: keep one of the two.")
    return config


def _from_file(path: Path | None) -> Iterator[tuple[str, Any, str]]:
    if not path:
        return
    if path.suffix == ".toml":
        raise SeatrialError(f"{path} is TOML, which is not read: write its keys in a ct.yaml.")
    for key, value in load_mapping(read_text(path, "configuration"), str(path)).items():
        yield str(key).lower(), value, path.name


def _from_environment() -> Iterator[tuple[str, Any, str]]:
    for key in _DEFAULTS:
        variable = f"CT_{key.upper().replace('-', '_')}"
        if os.environ.get(variable):
            yield key, os.environ[variable], variable


def _typed(key: str, value: Any, origin: str) -> object:
    """As loosely as chart-testing reads it: a list may be one string with commas."""
    default = _DEFAULTS[key]
    if isinstance(default, bool):
        try:
            return boolean(value)
        except TypeError as error:
            raise SeatrialError(f"{key} in {origin} must be true or false: correct it.") from error
    if isinstance(default, str):
        if isinstance(value, (dict, list)):
            raise SeatrialError(f"{key} in {origin} must be one string: correct it.")
        return str(value).strip()
    items = value if isinstance(value, (list, tuple)) else value.split(",") if isinstance(value, str) else [value]
    if any(isinstance(item, (dict, list)) for item in items):
        raise SeatrialError(f"{key} in {origin} must be a list of strings: correct it.")
    return tuple(text for item in items if item is not None and (text := str(item).strip()))
