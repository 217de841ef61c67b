# SPDX-License-Identifier: GPL-3.0-or-later
"""Ansible's tagged and lazy values as plain Python, and the vaulted strings among them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError

COLLECTION = Path(__file__).resolve().parents[2]

# The class of a `!vault` string, before and from ansible-core 2.19.
_ENCRYPTED_TYPES = ("AnsibleVaultEncryptedUnicode", "EncryptedString")
_VAULT_TAGS = ("VaultedValue", "SourceWasEncrypted")
_NOT_THE_USERS = ("hostvars", "vars", "groups", "ansible_facts")


def run_folder() -> Path:
    """A private folder on the controller, which all tasks of this run share and Ansible removes when it exits."""
    return Path(constants.DEFAULT_LOCAL_TMP)


def templar_of(plugin: Any) -> Any:
    return plugin._templar


def plain(value: Any) -> Any:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, set)):
        return [plain(item) for item in value]
    for number in (int, float):
        if isinstance(value, number):
            return number(value)
    # Through bytes: str() of a tagged or unsafe string keeps its class.
    return str.encode(str(value), "utf-8", "surrogateescape").decode("utf-8", "surrogateescape")


def vaulted_strings(variables: Mapping[str, Any]) -> Iterator[str]:
    """Templating drops the mark from a vaulted string, so they are looked for among the variables."""
    for name, value in variables.items():
        if name not in _NOT_THE_USERS:
            yield from _vaulted_within(value)


def _vaulted_within(value: Any) -> Iterator[str]:
    if type(value).__name__ in _ENCRYPTED_TYPES or (isinstance(value, str) and _has_vault_tag(value)):
        with contextlib.suppress(AnsibleError):  # under a vault id that this run lacks, and so unused
            yield plain(value)
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _vaulted_within(item)


def _has_vault_tag(value: str) -> bool:
    return any(tag.__name__ in _VAULT_TAGS for tag in getattr(value, "_ansible_tags_mapping", ()))
