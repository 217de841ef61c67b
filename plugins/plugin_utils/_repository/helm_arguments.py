# SPDX-License-Identifier: GPL-3.0-or-later
"""The command-line arguments that ct.yaml holds for Helm, as options of helm_verify. One with no option is a gap."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from ...module_utils._base.durations import parse_duration
from ...module_utils._base.errors import SeatrialError
from ...module_utils._base.findings import Gap
from ...module_utils._clients.helm.repositories import without_credentials
from .ct_config import CtConfig

_SET_TYPES = {"--set": "raw", "--set-string": "string", "--set-json": "json", "--set-file": "file"}
_OPTIONS = {
    "--timeout": "timeout",
    "--kube-context": "context",
    "--kubeconfig": "kubeconfig",
    "--ca-file": "chart_ca_cert",
    "--post-renderer": "post_renderer",
}
_SWITCHES = {
    "--force-conflicts": "force_conflicts",
    "--insecure-skip-tls-verify": "insecure_skip_tls_verify",
    "--no-hooks": "disable_hook",
    "--plain-http": "plain_http",
    "--skip-crds": "skip_crds",
    "--skip-schema-validation": "skip_schema_validation",
    "--take-ownership": "take_ownership",
}
_DONE_ANYWAY = ("--wait", "--wait-for-jobs", "--create-namespace", "--dependency-update", "--atomic")
_WITHOUT_EFFECT = ("--debug", "--force-update", "--hide-notes", "--quiet", "--skip-refresh")  # on any verdict
_VALUES = ("--values", "-f")
_REPOSITORY_OPTIONS = {"--username": "username", "-u": "username", "--password": "password", "-p": "password"}
REPOSITORY_FILES = {"--ca-file": "caFile", "--cert-file": "certFile", "--key-file": "keyFile"}
_REPOSITORY_SWITCHES = {
    "--insecure-skip-tls-verify": "insecure_skip_tls_verify",
    "--pass-credentials": "pass_credentials_all",
}


def chart_options(config: CtConfig, root: Path, gaps: list[Gap]) -> dict[str, Any]:
    options: dict[str, Any] = {"values_files": [], "set_values": []}
    with_value = (*_SET_TYPES, *_OPTIONS, *_VALUES, "--set-literal")
    for key, text in (("helm-extra-args", config.helm_extra_args), ("helm-extra-set-args", config.helm_extra_set_args)):
        for flag, value in _flags(key, text, with_value, (*_SWITCHES, *_DONE_ANYWAY), gaps):
            if flag in _VALUES:
                options["values_files"] += [str(root / path) for path in value.split(",")]
            elif flag.startswith("--set"):
                options["set_values"].append(_set_entry(flag, value, root))
            elif flag in _SWITCHES:
                options[_SWITCHES[flag]] = value != "false"
            elif flag in _OPTIONS:
                is_path = flag in ("--kubeconfig", "--ca-file") or (flag == "--post-renderer" and "/" in value)
                options[_OPTIONS[flag]] = str(root / value) if is_path else value
    if config.release_name:
        gaps.append(Gap("release-name", "each case gets a release name of its own, so that cases can run at once"))
    parse_duration(options.get("timeout", "1s"), "--timeout in helm-extra-args")
    return options


def lints_strictly(config: CtConfig, gaps: list[Gap]) -> bool:
    flags = _flags("helm-lint-extra-args", config.helm_lint_extra_args, (), ("--strict",), gaps)
    return dict(flags).get("--strict", "false") != "false"


def repositories(config: CtConfig, root: Path, gaps: list[Gap]) -> list[dict[str, Any]]:
    """As entries of Helm's repositories.yaml."""
    list(_flags("helm-dependency-extra-args", " ".join(config.helm_dependency_extra_args), (), (), gaps))
    arguments = dict(_named("helm-repo-extra-args", entry, "name=--flag") for entry in config.helm_repo_extra_args)
    entries = []
    for name, url in (_named("chart-repos", entry, "name=URL") for entry in config.chart_repos):
        entry: dict[str, Any] = {"name": name, "url": without_credentials(url)}
        if entry["url"] != url:
            parts = urlsplit(url)
            entry.update(username=unquote(parts.username or ""), password=unquote(parts.password or ""))
        with_value = (*_REPOSITORY_OPTIONS, *REPOSITORY_FILES)
        text = arguments.get(name, "")
        for flag, value in _flags("helm-repo-extra-args", text, with_value, _REPOSITORY_SWITCHES, gaps):
            if flag in _REPOSITORY_SWITCHES:
                entry[_REPOSITORY_SWITCHES[flag]] = value != "false"
            elif flag in REPOSITORY_FILES:
                entry[REPOSITORY_FILES[flag]] = str(root / value)
            else:
                entry[_REPOSITORY_OPTIONS[flag]] = value
        entries.append(entry)
    return entries


def _named(key: str, entry: str, form: str) -> tuple[str, str]:
    name, equals, rest = entry.partition("=")
    if not (name and equals) or "://" in name:
        raise SeatrialError(f"An entry of {key} has no name: write it as {form}.")
    return name, rest


def _flags(
    key: str, text: str, with_value: Collection[str], switches: Collection[str], gaps: list[Gap]
) -> Iterator[tuple[str, str]]:
    """Split at white space, as chart-testing does. A gap names a flag and never its value, which may be secret."""
    words = text.split()
    after_unknown = False
    while words:
        flag, equals, value = words.pop(0).partition("=")
        if flag in with_value and not (equals or words):
            raise SeatrialError(f"{flag} in {key} has no value: give it one.")
        if flag in with_value:
            yield flag, value if equals else words.pop(0)
        elif flag in switches:
            yield flag, value
        elif flag.startswith("-"):
            if flag not in _WITHOUT_EFFECT:
                gaps.append(Gap(f"{flag} in {key}", "it is not passed to Helm"))
        elif not after_unknown:
            raise SeatrialError(
                f"{key} holds a word that follows no flag: it is split at spaces, and quotes do not count."
            )
        after_unknown = flag.startswith("-") and not equals and flag not in (*with_value, *switches, *_WITHOUT_EFFECT)


def _set_entry(flag: str, assignments: str, root: Path) -> dict[str, str]:
    if flag == "--set-literal":
        path, _, text = assignments.partition("=")
        return {"value": f"{path}={_escaped(text)}", "value_type": "string"}
    if flag == "--set-file":
        pairs = (assignment.partition("=") for assignment in assignments.split(","))
        assignments = ",".join(f"{path}={_escaped(str(root / file))}" for path, _, file in pairs)
    return {"value": assignments, "value_type": _SET_TYPES[flag]}


def _escaped(text: str) -> str:
    return "".join(f"\\{character}" if character in "\\,{" else character for character in text)
