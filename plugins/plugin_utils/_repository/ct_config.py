# SPDX-License-Identifier: GPL-3.0-or-later
"""chart-testing's settings, from where it looks for them: its defaults, ct.yaml and CT_ variables."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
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
_NO_STYLE_CHECKS = "run yamllint and yamale in a step of their own"
_NOT_HONOURED = {
    "additional-commands": "run them in a step of their own",
    "chart-yaml-schema": _NO_STYLE_CHECKS,
    "debug": "each case has a report",
    "github-groups": "each case has a report",
    "helm-dependency-extra-args": "dependencies are built in a copy, with a fresh index",
    "kubectl-timeout": "kubectl is not used",
    "lint-conf": _NO_STYLE_CHECKS,
    "print-config": "it could print a password",
    "print-logs": "the logs that explain a failure are in its report",
    "release-label": "a release's objects are known from Helm's record",
    "release-name": "each case gets a release name of its own",
    "skip-missing-values": "a values file that is gone is never tested",
    "validate-chart-schema": _NO_STYLE_CHECKS,
    "validate-maintainers": "maintainers' accounts are not looked up",
    "validate-yaml": _NO_STYLE_CHECKS,
}


@dataclass(frozen=True, repr=False)  # Helm's arguments may hold passwords
class CtConfig:
    """The keys that we honour, with chart-testing's defaults."""

    all: bool = False
    build_id: str = ""
    chart_dirs: tuple[str, ...] = ("charts",)
    chart_repos: tuple[str, ...] = ()
    charts: tuple[str, ...] = ()
    check_version_increment: bool = True
    exclude_deprecated: bool = False
    excluded_charts: tuple[str, ...] = ()
    helm_extra_args: str = ""
    helm_extra_set_args: str = ""
    helm_lint_extra_args: str = ""
    helm_repo_extra_args: tuple[str, ...] = ()
    namespace: str = ""
    remote: str = "origin"
    since: str = "HEAD"
    skip_clean_up: bool = False
    skip_helm_dependencies: bool = False
    target_branch: str = "main"
    upgrade: bool = False
    use_helmignore: bool = False

    @property
    def target(self) -> str:
        return f"{self.remote}/{self.target_branch}" if self.remote else self.target_branch


_DEFAULTS = {field.name.replace("_", "-"): field.default for field in fields(CtConfig)}


def find_config(root: Path) -> Path | None:
    places = [os.environ["CT_CONFIG_DIR"]] if "CT_CONFIG_DIR" in os.environ else _PLACES
    candidates = (root / os.path.expanduser(place) / name for place in places for name in _NAMES)
    return next((path for path in candidates if os.path.isfile(path)), None)


def read_config(path: Path | None, overrides: Mapping[str, Any], warnings: list[str]) -> CtConfig:
    """`overrides` are keyed as in ct.yaml, and win over the environment, which wins over the file."""
    settings: dict[str, Any] = {}
    for key, value, origin in (*_from_file(path), *_from_environment()):
        if key in _DEFAULTS:
            settings.update({} if value is None else {key: _typed(key, value, origin)})
        elif key in _NOT_HONOURED:
            warnings.append(f"{key} in {origin} is not honoured: {_NOT_HONOURED[key]}.")
        else:
            hint = did_you_mean(key, [*_DEFAULTS, *_NOT_HONOURED])
            warnings.append(f"{key} in {origin} is not honoured: chart-testing has no such key either.{hint}")
    if overrides.get("all") or overrides.get("charts"):
        settings.update({"all": False, "charts": ()})
    settings.update({key: _typed(key, value, "the task") for key, value in overrides.items() if value is not None})
    config = CtConfig(**{key.replace("-", "_"): value for key, value in settings.items()})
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
    for key in (*_DEFAULTS, *_NOT_HONOURED):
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
