# SPDX-License-Identifier: GPL-3.0-or-later
"""Every private API of Ansible that the controller's side uses. The module's side has its own in `_base/module.py`.

When a new ansible-core breaks the collection, look here first. The rest of the code uses the plain names below.
"""

from __future__ import annotations

import contextlib
import functools
import textwrap
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.parsing.vault import is_encrypted
from ansible.plugins.action import ActionBase
from ansible.release import __version__ as ansible_version

from ..module_utils._base.errors import SeatrialError
from ..module_utils._base.redact import strings_in

COLLECTION = Path(__file__).resolve().parents[2]

# The class of a `!vault` string before and from ansible-core 2.19, and the tag that it has once it is decrypted.
_VAULT_MARKS = {"AnsibleVaultEncryptedUnicode", "EncryptedString", "VaultedValue", "SourceWasEncrypted"}
_MAGIC_VARIABLES = ("hostvars", "vars", "groups", "ansible_facts")


class AnsibleAction(ActionBase):
    """Ansible's action plugin, with public names for what we use of it."""

    needs_connection = True
    _pipelines = False

    def __init_subclass__(cls) -> None:
        cls._requires_connection = cls.needs_connection

    @property
    def task(self) -> Any:
        """For the task's keywords, such as `args`, `diff`, `no_log` and `run_once`."""
        return self._task

    @property
    def connection(self) -> Any:
        return self._connection

    @property
    def loader(self) -> Any:
        return self._loader

    @property
    def templar(self) -> Any:
        return self._templar

    def execute_module(self, name: str, args: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        folder = self._connection._shell.tmpdir
        if folder and self._pipelines:  # Ansible opens it to the `become` user only when it puts the module there
            self._fixup_perms2([folder])
        return dict(self._execute_module(name, dict(args), task_vars=task_vars))

    def execute_command(self, command: str) -> dict[str, Any]:
        """On the task's host, without `become`. The result has `rc`, `stdout` and `stderr`."""
        return dict(self._low_level_execute_command(command, sudoable=False))

    def start_pipelining(self) -> bool:
        """Sends modules and their arguments on standard input from now on, and says whether that is possible.

        Ansible otherwise writes them, decrypted, to a temporary file, which an interrupted run leaves behind.
        """
        connection = self._connection
        if self._pipelines or constants.DEFAULT_KEEP_REMOTE_FILES or not connection.has_pipelining:
            return self._pipelines
        if connection.has_option("pipelining"):
            connection.set_option("pipelining", True)
        self._pipelines = not connection.become or self._become_passes_input()
        if not self._pipelines and connection.has_option("pipelining"):
            connection.set_option("pipelining", False)
        return self._pipelines

    def _become_passes_input(self) -> bool:
        """It does not where it needs a terminal, as sudo does with `requiretty`."""
        token = uuid.uuid4().hex
        try:
            answer = self._low_level_execute_command("head -n 1", in_data=f"{token}\n".encode())
        except AnsibleError:
            return False
        return token in answer["stdout"]

    def _is_pipelining_enabled(self, module_style: str, wrap_async: bool = False) -> bool:
        if self._pipelines and self._connection.become:  # Ansible never tries with `su`
            return module_style == "new"
        return bool(super()._is_pipelining_enabled(module_style, wrap_async))

    @property
    def has_task_folder(self) -> bool:
        return bool(self._connection._shell.tmpdir)

    def path_in_task_folder(self, *names: str) -> str:
        """A path in a private folder on the task's host, which lasts until the task ends."""
        shell = self._connection._shell
        return str(shell.join_path(shell.tmpdir or self._make_tmp_path(), *names))

    def send_file(self, path: Path, name: str) -> str:
        """Copies a file of the controller into the task's folder, and returns its path there."""
        return str(self._transfer_file(str(path), self.path_in_task_folder(name)))

    def remove_task_folder(self) -> None:
        if self.has_task_folder:
            self._remove_tmp_path(self._connection._shell.tmpdir)


class CallbackHooks:
    """For a callback that is derived from the default one. It prints task banners only with -v."""

    _display: Any

    @property
    def verbose(self) -> bool:
        return bool(self._display.verbosity)

    def show_warnings(self, data: dict[str, Any]) -> None:
        self._handle_warnings(data)  # type: ignore[attr-defined]

    def _print_task_banner(self, task: Any) -> None:
        if self.verbose:
            super()._print_task_banner(task)  # type: ignore[misc]

    @staticmethod
    def parts_of(result: Any) -> tuple[str, str, dict[str, Any]]:
        """The host's name, the task's action and the data. The attributes are public from ansible-core 2.19."""
        if hasattr(result, "result"):
            return result.host.get_name(), result.task.action, dict(result.result)
        return result._host.get_name(), result._task.action, dict(result._result)


def run_folder() -> Path:
    """A private folder on the controller, which all tasks of this run share and Ansible removes when it exits."""
    return Path(constants.DEFAULT_LOCAL_TMP)


def templar_of(plugin: Any) -> Any:
    return plugin._templar


def loader_of(plugin: Any) -> Any:
    return plugin._loader


def vault_of(loader: Any) -> Any:
    """The `VaultLib` with this run's vault passwords."""
    return loader._vault


def plain(value: Any) -> Any:
    """Ansible's tagged, unsafe and lazy values as plain Python."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, set)):
        return [plain(item) for item in value]
    for number in (int, float):
        if isinstance(value, number):
            return number(value)
    # Through bytes, because str() of a tagged or unsafe string keeps its class.
    return str.encode(str(value), "utf-8", "surrogateescape").decode("utf-8", "surrogateescape")


def vaulted_strings(variables: Mapping[str, Any]) -> Iterator[str]:
    """Each `!vault` string among the variables, and each string that was read from a vaulted file."""
    for name, value in variables.items():
        if name not in _MAGIC_VARIABLES:
            yield from _vaulted_within(value)


def strings_of_vaulted_files(loader: Any) -> Iterator[str]:
    """This adds the variables of other hosts, and those from JSON, which before ansible-core 2.19 have no origin."""
    for path, data in getattr(loader, "_FILE_CACHE", {}).items():
        if _is_vaulted_file(path):
            yield from strings_in(plain(data))


def require_vault_recognition(loader: Any) -> None:
    """Refuses to go on if this ansible-core hides from us which text was vaulted, because we could not mask it."""
    probe = run_folder() / f"seatrial-probe-{uuid.uuid4().hex}.yml"
    try:
        vault = vault_of(loader)
        if not vault.secrets:
            return
        probe.write_bytes(vault.encrypt("name: whole file"))
        inline = loader.load(f"name: !vault |\n{textwrap.indent(vault.encrypt('inline').decode(), '  ')}")
        found = {*vaulted_strings(inline), *vaulted_strings(loader.load_from_file(str(probe)))}
    except (AttributeError, TypeError):
        found = set()
    finally:
        probe.unlink(missing_ok=True)
    if found != {"inline", "whole file"}:
        raise SeatrialError(
            f"With ansible-core {ansible_version}, seatrial.k8s cannot recognise vaulted values, so it could not keep "
            "them out of its output. Nothing was run. Upgrade seatrial.k8s, or use an earlier ansible-core."
        )


def _vaulted_within(value: Any) -> Iterator[str]:
    if isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _vaulted_within(item)
        return
    tags = {kind.__name__: tag for kind, tag in getattr(value, "_ansible_tags_mapping", {}).items()}
    if _VAULT_MARKS & {type(value).__name__, *tags} or (
        isinstance(value, str) and _is_vaulted_file(_origin(value, tags))
    ):
        with contextlib.suppress(AnsibleError):  # encrypted for a vault id that this run lacks, and so unused
            yield str(plain(value))


def _origin(value: str, tags: Mapping[str, Any]) -> str | None:
    """The file that a string was loaded from. Ansible puts no other mark on the strings of a vaulted file."""
    path = tags["Origin"].path if "Origin" in tags else getattr(value, "ansible_pos", (None,))[0]
    return str(path) if path else None


@functools.cache
def _is_vaulted_file(path: str | None) -> bool:
    if not path or not Path(path).is_file():
        return False
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return bool(is_encrypted(file.read(64)))
    return False
