# SPDX-License-Identifier: GPL-3.0-or-later
"""What our action plugins share: the controller's files, Vault, and progress."""

from __future__ import annotations

import os
import shlex
import tarfile
import uuid
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.parsing.vault import is_encrypted
from ansible.plugins.action import ActionBase

from ..module_utils._base.errors import SeatrialError
from ..module_utils._base.files import decode_text, scratch_folder
from ..module_utils._base.module import WORKING_DIR_VARIABLE
from ..module_utils._base.progress import PROGRESS_FILE_VARIABLE
from ..module_utils._base.redact import Redactor, strings_in
from ..module_utils._base.yamlio import load_documents
from ._ansible import plain, vaulted_strings
from ._known_secrets import with_earlier_secrets
from ._progress_view import showing_progress
from ._role_options import RoleVariables, documented_options, templated

Arguments = dict[str, Any]
OUR_PLAYBOOKS = Path(__file__).resolve().parents[2] / "playbooks"


class SeatrialAction(ActionBase):
    """Subclasses name their `module`, and override `prepare` or, to run on the controller alone, `perform`."""

    module = ""
    label = "working"
    passes_secrets = True  # the module has the `redact` option
    result_lists: tuple[str, ...] = ()  # further lists that a role's result has even when its module did not run

    def prepare(self, args: Arguments) -> Arguments:
        """The module's arguments, from the task's. May raise `SeatrialError`."""
        return args

    def perform(self, args: Arguments) -> dict[str, Any]:
        args = self.prepare(args)
        if self.passes_secrets:
            used = [*self.secrets, *self._vaulted_strings_in(args)]
            known = with_earlier_secrets(used, self.task_vars["inventory_hostname"], self._loader._vault)
            args["redact"] = [*_as_list(args.get("redact")), *known]
        several = len(self.task_vars.get("ansible_play_batch", ())) > 1
        with showing_progress(self.label, f"{self.task_vars['inventory_hostname']}: " if several else "") as file:
            if not self.remote:
                self._add_environment({PROGRESS_FILE_VARIABLE: str(file)})
                if self._in_our_playbook:
                    self._add_environment({WORKING_DIR_VARIABLE: os.getcwd()})
            return dict(self._execute_module(self._module_to_run(), args, task_vars=self.task_vars))

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        self.secrets: list[str] = []
        self.variables = RoleVariables(self.task_vars, self._templar)
        args = {name: value for name, value in plain(self._task.args).items() if value is not None}
        self.role: str | None = args.pop("_role", None)
        try:
            result.update(self.perform(self._with_role_options(self.role, args) if self.role else args))
        except SeatrialError as error:
            result.update(failed=True, changed=False, msg=str(error))
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        if self.role and self.module and result.get("failed"):
            return {
                "verdict": "failed",
                **{key: [] for key in ("findings", "not_checked", *self.result_lists)},
                **result,
            }
        return result

    def role_options(self, role: str, module: str) -> Arguments:
        """The options that `module` would get in a task of `role`, with the user's `module_defaults` for it."""
        names = [f"seatrial.k8s.{module}"]
        if "kubeconfig" in documented_options(module):
            names.insert(0, "group/seatrial.k8s.k8s")
        entries = {name: entry for layer in _as_list(self._task.module_defaults) for name, entry in layer.items()}
        layers = templated(self._templar, {name: entries[name] for name in names if name in entries}, self.task_vars)
        defaults = {key: value for layer in layers.values() for key, value in layer.items() if value is not None}
        return self.variables.options(role, module, defaults)

    def _with_role_options(self, role: str, args: Arguments) -> Arguments:
        module = self.module or type(self).__module__.rpartition(".")[2]
        fixed = args.pop("_fixed", {})
        options = self.variables.options(role, module, args)  # Ansible has put the module_defaults in `args`
        if module in ("k8s_cluster", "hosts_cluster"):
            self.variables.refuse_unused_connection(self.variables.of(role, ["provider"])["provider"])
            fixed = {name: value for name, value in fixed.items() if name in documented_options(module)}
        if "fail_on" in documented_options(module) and self.module:
            options["fail_on"] = "never"  # the role's last task, conclude, fails with the cause alone
        return {name: value for name, value in {**options, **fixed}.items() if value is not None}

    def validated(self, argument_spec: Arguments, args: Arguments) -> Arguments:
        """For an action with no module behind it to check and complete its arguments."""
        checked = ArgumentSpecValidator(argument_spec).validate(args)
        if checked.error_messages:
            raise SeatrialError(f"Wrong arguments to {self._task.action}: {checked.error_messages[0]}")
        return dict(checked.validated_parameters)

    @property
    def check_mode(self) -> bool:
        return bool(self._task.check_mode)

    @property
    def remote(self) -> bool:
        """Whether the task's host cannot see the controller's files."""
        return str(self._connection.transport) != "local"

    def find(self, path: str) -> Path | None:
        """A file or folder on the controller. A relative path starts where the command was typed; in someone
        else's playbook, Ansible's search path comes first."""
        expanded = os.path.expanduser(path)
        places = [] if self._in_our_playbook else [Path(folder) for folder in self._search_path()]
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
        start = Path.cwd() if self._in_our_playbook else Path(self._loader.get_basedir())
        return Path(os.path.abspath(start / os.path.expanduser(path)))

    def read_text(self, path: Path, is_yaml: bool = True) -> str:
        """Decrypted in memory. The strings in a vaulted file join `secrets`."""
        try:
            raw = path.read_bytes()
            if not is_encrypted(raw):
                return decode_text(raw, str(path))
            text = decode_text(self._loader._vault.decrypt(raw), str(path))
        except OSError as error:
            raise SeatrialError(f"{path} cannot be read ({error.strerror}): check the path.") from error
        except AnsibleError as error:
            raise SeatrialError(f"{path} is vaulted and cannot be decrypted: give its vault password.") from error
        self.secrets += strings_in(load_documents(text, str(path)) if is_yaml else text)
        return text

    def decrypt(self, ciphertext: str, place: str) -> str:
        """One `!vault` string from a file that Ansible did not load. It joins `secrets`."""
        try:
            self.secrets.append(self._loader._vault.decrypt(ciphertext).decode())
        except AnsibleError as error:
            raise SeatrialError(f"A !vault string in {place} cannot be decrypted: give its vault password.") from error
        return self.secrets[-1]

    def carry(self, path: Path) -> str:
        """Where the task's host finds a controller's file or folder. A copy lasts until the task ends."""
        if not self.remote:
            return str(path)
        shell = self._connection._shell
        folder = shell.join_path(shell.tmpdir or self._make_tmp_path(), uuid.uuid4().hex[:8])
        with scratch_folder() as scratch:
            with tarfile.open(scratch / "files.tgz", "w:gz", dereference=True) as archive:
                archive.add(path, path.name, filter=lambda entry: None if "/.git/" in f"{entry.name}/" else entry)
            self._transfer_file(str(scratch / "files.tgz"), f"{folder}.tgz")
        # Readable, but inside Ansible's private folder, which it opens to the `become` user alone.
        place = shlex.quote(folder)
        command = f"mkdir {place} && tar -xzof {place}.tgz -C {place} && chmod -R a+rX {place}"
        unpacked = self._low_level_execute_command(command, sudoable=False)
        if unpacked["rc"]:
            said = (unpacked["stderr"] or unpacked["stdout"]).strip()
            raise SeatrialError(f"{path} could not be unpacked on the task's host ({said}): it needs tar and space.")
        return str(shell.join_path(folder, path.name))

    @property
    def _in_our_playbook(self) -> bool:
        return Path(self._loader.get_basedir()).resolve() == OUR_PLAYBOOKS

    def _module_to_run(self) -> str:
        """Another host or user may not be able to read the installed files, and gets the module packed as usual."""
        if self.remote or self._task.become or self._connection.become:
            return f"seatrial.k8s.{self.module}"
        self._add_environment({"SEATRIAL_IN_PLACE": str(Path(__file__).parents[1] / "modules" / self.module)})
        return "seatrial.k8s.in_place"

    def _search_path(self) -> list[str]:
        """Without our own roles, whose folders (`defaults`, `meta`) are never what the user means."""
        folders = [*self._task.get_search_path(), self._loader.get_basedir()]
        return [folder for folder in folders if OUR_PLAYBOOKS.parent / "roles" not in Path(folder).resolve().parents]

    def _add_environment(self, variables: dict[str, str]) -> None:
        self._task.environment = [*_as_list(self._task.environment), variables]

    def _vaulted_strings_in(self, args: Arguments) -> list[str]:
        text = "\0".join(strings_in(args))
        variables = {**self.task_vars, "task arguments": self._task.args}
        secrets = {secret.strip() for secret in vaulted_strings(variables)} - {""}
        # A filter may have trimmed or encoded it.
        return sorted(secret for secret in secrets if secret in text or Redactor([secret]).data(text) != text)


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list) else [value] if value else []
