# SPDX-License-Identifier: GPL-3.0-or-later
"""The base class of our action plugins: role options, the controller's files, Vault, and running a module."""

from __future__ import annotations

import base64
import json
import os
import shlex
import tarfile
import uuid
from pathlib import Path
from typing import Any

import ansible
from ansible.errors import AnsibleError
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.parsing.vault import is_encrypted
from ansible.utils.display import Display

from ..module_utils._base.ci_commands import escape_ci_commands, unescape_ci_commands
from ..module_utils._base.errors import SeatrialError
from ..module_utils._base.files import decode_text, scratch_folder
from ..module_utils._base.module import (
    NAMES_CLUSTER_VARIABLE,
    PRIVATE_FILE_PREFIX,
    TASK_FOLDER_VARIABLE,
    WORKING_DIR_VARIABLE,
    describe_error,
)
from ..module_utils._base.progress import PROGRESS_FILE_VARIABLE
from ..module_utils._base.redact import Redactor, strings_in
from ..module_utils._base.yamlio import load_documents
from . import _ansible
from ._ansible import COLLECTION, AnsibleAction, plain
from ._known_secrets import with_earlier_secrets
from ._progress_view import showing_progress
from ._role_options import CLUSTER_OPTIONS, RoleVariables, documented_options

Arguments = dict[str, Any]
_LARGEST_KEY_FILE = 2**20


class SeatrialAction(AnsibleAction):
    """A subclass names its `module` and overrides `prepare`. To run on the controller alone, it overrides `perform`."""

    module = ""
    label = "working"  # shown while the module runs
    passes_secrets = True  # whether the module has the option `redact`
    result_lists: tuple[str, ...] = ()  # further lists that a role's result has even when its module did not run

    def prepare(self, args: Arguments) -> Arguments:
        """The module's arguments, from the task's. May raise `SeatrialError`."""
        return args

    def perform(self, args: Arguments) -> dict[str, Any]:
        return self.run_module(self.module, self.prepare(args))

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        self.secrets: list[str] = []
        self.variables = RoleVariables(self.task_vars, self.templar)
        args = {name: value for name, value in plain(self.task.args).items() if value is not None}
        role = args.pop("_role", None)
        try:
            _ansible.require_vault_recognition(self.loader)
            args = self._with_role_options(role, args) if role else args
            result.update(self.perform(unescape_ci_commands(args)))
        except SeatrialError as error:
            result.update(failed=True, changed=False, msg=self._redactor(args).data(str(error)))
        except AnsibleError:
            raise  # such as an unreachable host, which Ansible must learn of
        except Exception as error:  # its text may quote a secret
            result.update(failed=True, changed=False, msg=describe_error(error, self._redactor(args)))
        finally:
            self.remove_task_folder()
        if role and self.module and result.get("failed"):
            lists: Arguments = {name: [] for name in ("findings", "not_checked", *self.result_lists)}
            result = {"verdict": "failed", **lists, **result}
        return dict(escape_ci_commands(result))

    def run_module(self, module: str, args: Arguments) -> dict[str, Any]:
        """Runs one of our modules on the task's host, and shows its progress."""
        host = self.task_vars["inventory_hostname"]
        if self.passes_secrets:
            known = with_earlier_secrets(self._secrets_in(args), host, _ansible.vault_of(self.loader))
            args = {**args, "redact": [*_as_list(args.get("redact")), *known]}
        several = len(self.task_vars.get("ansible_play_batch", ())) > 1
        with showing_progress(self.label, f"{host}: " if several else "") as file:
            if not self.remote:
                self._add_environment(PROGRESS_FILE_VARIABLE, str(file))
                if self._in_our_playbook:
                    self._add_environment(WORKING_DIR_VARIABLE, os.getcwd())
            return self.run_module_quietly(module, args)

    def run_module_quietly(self, module: str, args: Arguments) -> dict[str, Any]:
        if any(map(args.get, ("kubeconfig", "kubeconfig_path", "context", "kube_context"))) and "host" not in args:
            self._add_environment(NAMES_CLUSTER_VARIABLE, "true")
        if not self.start_pipelining() or self.has_task_folder:
            self._add_environment(TASK_FOLDER_VARIABLE, self.path_in_task_folder())
        result = self._run_in_place(module, args) or self.execute_module(f"seatrial.k8s.{module}", args, self.task_vars)
        for stream in {"module_stdout", "module_stderr"} & set(result):  # the module died, so it has not masked these
            result[stream] = self._redactor(args).text(str(result[stream]))
        return dict(unescape_ci_commands(result))

    def role_options(self, role: str, module: str) -> Arguments:
        """The options that `module` would get in a task of `role`, with the user's `module_defaults` for it."""
        names = [f"seatrial.k8s.{module}"]
        if "kubeconfig" in documented_options(module):
            names.insert(0, "group/seatrial.k8s.k8s")
        entries = {name: entry for layer in _as_list(self.task.module_defaults) for name, entry in layer.items()}
        layers = self.variables.evaluate({name: entries[name] for name in names if name in entries})
        defaults = {key: value for layer in layers.values() for key, value in layer.items() if value is not None}
        return self.variables.options(role, module, defaults)

    def validated(self, argument_spec: Arguments, args: Arguments) -> Arguments:
        """Checks and completes the arguments of an action that has no module to do so."""
        checked = ArgumentSpecValidator(argument_spec).validate(args)
        if checked.error_messages:
            raise SeatrialError(f"Wrong arguments to {self.task.action}: {checked.error_messages[0]}")
        return dict(checked.validated_parameters)

    def warn(self, message: str) -> None:
        Display().warning(escape_ci_commands(message))

    @property
    def check_mode(self) -> bool:
        return bool(self.task.check_mode)

    @property
    def diff_mode(self) -> bool:
        return bool(self.task.diff)

    @property
    def run_once(self) -> bool:
        return bool(self.task.run_once)

    @property
    def remote(self) -> bool:
        """Whether the task's host cannot see the controller's files."""
        return str(self.connection.transport) != "local"

    def find(self, path: str) -> Path | None:
        """A file or folder on the controller. A relative path starts where the command was typed. In a user's own
        playbook, Ansible's search path comes first."""
        expanded = os.path.expanduser(path)
        places = [] if self._in_our_playbook else self._search_path()
        candidates = [*(place / sub / expanded for place in places for sub in ("files", "")), Path.cwd() / expanded]
        return next((Path(os.path.abspath(found)) for found in candidates if os.path.exists(found)), None)

    def resolve(self, path: str, what: str = "file") -> Path:
        found = self.find(path)
        if not found:
            start = "" if os.path.isabs(path) else f" from {Path.cwd()}"
            raise SeatrialError(f"The {what} {path} does not exist{start}: correct the path.")
        return found

    def destination(self, path: str) -> Path:
        """A place to write to on the controller."""
        start = Path.cwd() if self._in_our_playbook else Path(self.loader.get_basedir())
        return Path(os.path.abspath(start / os.path.expanduser(path)))

    def read_text(self, path: Path, is_yaml: bool = True) -> str:
        """A vaulted file is decrypted in memory, and its strings are added to `secrets`."""
        try:
            raw = path.read_bytes()
            if not is_encrypted(raw):
                return decode_text(raw, str(path))
            text = decode_text(_ansible.vault_of(self.loader).decrypt(raw), str(path))
        except OSError as error:
            raise SeatrialError(f"{path} cannot be read ({error.strerror}): check the path.") from error
        except AnsibleError as error:
            raise SeatrialError(f"{path} is vaulted and cannot be decrypted: give its vault password.") from error
        self.secrets += strings_in(load_documents(text, str(path)) if is_yaml else text)
        return text

    def decrypt(self, ciphertext: str, place: str) -> str:
        """One `!vault` string from a file that Ansible did not load. It is added to `secrets`."""
        try:
            self.secrets.append(_ansible.vault_of(self.loader).decrypt(ciphertext).decode())
        except AnsibleError as error:
            raise SeatrialError(f"A !vault string in {place} cannot be decrypted: give its vault password.") from error
        return self.secrets[-1]

    def carry(self, path: Path) -> str:
        """What to give the module for a file or folder of the controller. A copy lasts until the task ends."""
        if not self.remote:
            return str(path)
        if _is_key_file(path):
            return PRIVATE_FILE_PREFIX + base64.b64encode(path.read_bytes()).decode()
        name = uuid.uuid4().hex[:8]
        with scratch_folder() as scratch:
            with tarfile.open(scratch / "files.tgz", "w:gz", dereference=True) as archive:
                archive.add(path, path.name, filter=lambda entry: None if "/.git/" in f"{entry.name}/" else entry)
            self.send_file(scratch / "files.tgz", f"{name}.tgz")
        # Readable by all, but inside Ansible's private folder, which only the `become` user can enter.
        folder = shlex.quote(self.path_in_task_folder(name))
        unpacked = self.execute_command(
            f"mkdir {folder} && tar -xzof {folder}.tgz -C {folder} && chmod -R a+rX {folder}"
        )
        if unpacked["rc"]:
            said = (unpacked["stderr"] or unpacked["stdout"]).strip()
            raise SeatrialError(f"{path} could not be unpacked on the task's host ({said}): it needs tar and space.")
        return self.path_in_task_folder(name, path.name)

    def _with_role_options(self, role: str, args: Arguments) -> Arguments:
        """See `_role_options`. Ansible has merged the user's `module_defaults` into `args`."""
        module = self.module or type(self).__module__.rpartition(".")[2]
        fixed = args.pop("_fixed", {})
        options = self.variables.options(role, module, args)
        if "kubeconfig" in documented_options(module) and not any(map(options.get, CLUSTER_OPTIONS)):
            for variable in self.variables.other_roles_clusters(role):
                self.warn(f"{variable} does not apply to {role}, which uses the default kubeconfig's cluster.")
        if module in ("k8s_cluster", "hosts_cluster"):
            self.variables.refuse_unused_connection()
            fixed = {name: value for name, value in fixed.items() if name in documented_options(module)}
        if self.module and "fail_on" in documented_options(module):
            options["fail_on"] = "never"  # the role's last task, conclude, fails with the cause alone
        return {name: value for name, value in {**options, **fixed}.items() if value is not None}

    def _run_in_place(self, module: str, args: Arguments) -> dict[str, Any] | None:
        """None where the module must be packed and sent as usual: for another host or user, or an interpreter that
        cannot import the installed files."""
        if self.remote or self.task.become or self.connection.become:
            return None
        order = {
            "module": module,
            "collection": str(COLLECTION),
            "ansible": os.path.dirname(ansible.__file__),
            # Encoded, because Ansible replaces some words in the text of a module of this kind.
            "arguments": base64.b64encode(json.dumps(args).encode()).decode(),
        }
        result = self.execute_module("seatrial.k8s.in_place", order, self.task_vars)
        if "cannot_run_in_place" in result:
            Display().vvv(result["msg"])
            return None
        return result

    def _secrets_in(self, args: Arguments) -> list[str]:
        """What we decrypted, and the vaulted variables that the arguments contain, also trimmed or encoded.

        Templating drops the mark from a vaulted string, so the variables are searched and not only the arguments.
        """
        if not _ansible.vault_of(self.loader).secrets:
            return list(self.secrets)
        found = _ansible.vaulted_strings({**self.task_vars, "task arguments": self.task.args})
        vaulted = {*found, *self.variables.vaulted, *_ansible.strings_of_vaulted_files(self.loader)}
        text = "\0".join(strings_in(args))
        used = {secret.strip() for secret in vaulted if secret.strip() in text or Redactor([secret]).knows(text)}
        return [*self.secrets, *sorted(used - {""})]

    def _redactor(self, args: Arguments) -> Redactor:
        given = strings_in([args.get(name) for name in ("redact", "api_key", "chart_password", "registry_password")])
        try:
            return Redactor([*given, *self._secrets_in(args)])
        except AttributeError:  # the vault's hook is gone, which is the error that is being reported
            return Redactor()

    @property
    def _in_our_playbook(self) -> bool:
        return Path(self.loader.get_basedir()).resolve() == COLLECTION / "playbooks"

    def _search_path(self) -> list[Path]:
        """Without our own roles, whose folders (`defaults`, `meta`) are never what the user means."""
        folders = map(Path, [*self.task.get_search_path(), self.loader.get_basedir()])
        return [folder for folder in folders if COLLECTION / "roles" not in folder.resolve().parents]

    def _add_environment(self, name: str, value: str) -> None:
        self.task.environment = [*_as_list(self.task.environment), {name: value}]


def _is_key_file(path: Path) -> bool:
    content = path.read_bytes() if path.is_file() and path.stat().st_size < _LARGEST_KEY_FILE else b""
    return b"PRIVATE KEY-----" in content and path.suffix not in (".yaml", ".yml", ".json")


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list) else [value] if value else []
