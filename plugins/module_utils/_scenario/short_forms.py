# SPDX-License-Identifier: GPL-3.0-or-later
"""Steps written on one line, like kubectl's arguments. Each function gives the keys of the long form."""

from __future__ import annotations

import re
import shlex
from typing import Any

from .errors import InvalidScenario
from .targets import split_words, take_flags

_ADDRESS = re.compile(
    r"(?:(?P<method>[A-Z]+) )?(?:(?P<scheme>https?)://)?(?P<target>[^/\s]+/[^/:\s]+)(?::(?P<port>[^/\s]+))?(?P<path>/\S*)?"
)


def targets(value: Any, **flags: str) -> dict[str, Any]:
    if not isinstance(value, str):
        return {"target": value}
    words, keys = take_flags(split_words(value), {"--timeout": "timeout", **flags})
    return {"target": shlex.join(words), **keys}


def expectation(text: str) -> dict[str, Any]:
    """`cm/app.yaml` is a target, so a file in another folder starts with a dot or a slash."""
    is_file = text.startswith((".", "/", "~")) or re.fullmatch(r"[^/\s]+\.ya?ml", text)
    return {"file": text} if is_file else targets(text)


def scale(text: str) -> dict[str, Any]:
    return targets(text, **{"--replicas": "replicas"})


def delete(value: Any) -> dict[str, Any]:
    return targets(
        value, **{"--all": "all", "--grace-period": "grace_period", "--ignore-not-found": "ignore_not_found"}
    )


def command(text: str) -> dict[str, Any]:
    target, dashes, words = text.partition(" -- ")
    if not dashes:
        raise InvalidScenario("the short form of exec is TARGET -- COMMAND; add the command.")
    return {**targets(target, **{"-c": "container", "--container": "container"}), "command": split_words(words)}


def request(text: str) -> dict[str, Any]:
    found = _ADDRESS.fullmatch(text.strip())
    if not found or "." in found["target"].partition("/")[0].replace(".apps", "") or ":" in found["target"]:
        raise InvalidScenario("the short form of http is KIND/NAME:PORT/PATH, such as svc/web:80/healthz; write it so.")
    return {key: value for key, value in found.groupdict().items() if value}


def access(text: str) -> dict[str, Any]:
    flags = {"--as": "as", "--as-group": "groups", "--subresource": "subresource"}
    scopes = {"-n": "namespace", "--namespace": "namespace", "-A": "all_namespaces"}
    words, keys = take_flags(split_words(text), {**flags, **scopes, "--all-namespaces": "all_namespaces"})
    if len(words) != 2:
        raise InvalidScenario("the short form of can_i is VERB KIND, with --as=USER if need be; write it so.")
    return {"verb": words[0], "target": words[1], **keys}
