# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds charts, values and scenarios on the controller, decrypts them, and carries them to the task's host."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ansible.parsing.vault import is_encrypted

from ..module_utils._base.files import scratch_folder
from ..module_utils._base.yamlio import load_documents
from ..module_utils._clients.helm.chart_files import local_dependencies
from ..module_utils._clients.helm.set_syntax import format_path
from ..module_utils._clients.helm.values import Values, leaves, parse_values, read_set_entry
from ..module_utils._release.manifests import kustomize_inputs
from ._action import Arguments, SeatrialAction

if TYPE_CHECKING:
    from ..module_utils._trial.stage_table import Stage


class ChartInputs:
    def __init__(self, action: SeatrialAction) -> None:
        self._action = action
        self._carried: dict[str, str] = {}

    def for_host(self, options: Arguments) -> Arguments:
        """Options of helm_verify, with every path of the controller's replaced."""
        options = dict(self._with_files(options))
        if "upgrade_from" in options:
            options["upgrade_from"] = self._with_files(options["upgrade_from"])
        if "prerequisites" in options:
            options["prerequisites"] = [self._with_files(entry) for entry in listed(options["prerequisites"])]
        if options.get("samples") and isinstance(given := options.get("operator_options", {}), dict):
            options["samples"] = entries(options["samples"])
            carried = ScenarioInputs(self._action, None).sample_files(options["samples"])
            options["operator_options"] = {**given, "carried_files": carried}
        return options

    def _with_files(self, entry: Any) -> Any:
        if not isinstance(entry, dict):
            return self._chart(entry) if isinstance(entry, str) else entry
        entry = dict(entry)
        if entry.get("chart_ref") and not entry.get("chart_repo_url"):
            entry["chart_ref"] = self._chart(str(entry["chart_ref"]))
        if entry.get("values_files"):
            entry["values_files"] = [self._values_file(path) for path in listed(entry["values_files"])]
        if isinstance(entry.get("set_values"), list):
            entry["set_values"] = [self._set_entry(item, number) for number, item in enumerate(entry["set_values"], 1)]
        return entry

    def _chart(self, reference: str) -> str:
        if reference not in self._carried:
            self._carried[reference] = self._carry_chart(reference)
        return self._carried[reference]

    def _carry_chart(self, reference: str) -> str:
        """A reference that is not a path on the controller is left for Helm to fetch."""
        path = None if "://" in reference else self._action.find(reference)
        if not path:
            return str(self._action.resolve(reference, "chart")) if reference.startswith(("/", ".", "~")) else reference
        needed = _with_neighbours(path) if self._action.remote else [path]
        if needed == [path]:
            return self._action.carry(path)
        top = Path(os.path.commonpath(needed))
        copy = self._action.carry(top) if top in needed else _carry_together(self._action, needed, top)
        return f"{copy}/{path.relative_to(top)}"

    def _values_file(self, name: Any) -> Any:
        """Passed by content, so that a vaulted file is never written to disk decrypted."""
        if not isinstance(name, str):
            return name
        path = self._action.resolve(name, "values file")
        text = self._action.read_text(path)
        if is_encrypted(path.read_bytes()):  # read_text has noted its strings, but a number can be a secret too
            numbers = (value for _, value in leaves(parse_values(text, name), into_lists=True) if type(value) is int)
            self._action.secrets += map(str, numbers)
        if "!vault" in text:
            text = Values(parse_values(text, name, lambda ciphertext: self._action.decrypt(ciphertext, name))).stdin
        return {"name": name, "content": text}

    def _set_entry(self, item: Any, number: int) -> Any:
        if not isinstance(item, dict) or item.get("value_type") != "file" or "value" not in item:
            return item
        pairs = read_set_entry(
            item, number, lambda name: self._action.read_text(self._action.resolve(name), is_yaml=False)
        )
        return {"value_type": "json", "value": ",".join(f"{format_path(at)}={json.dumps(text)}" for at, text in pairs)}


class ScenarioInputs:
    def __init__(self, action: SeatrialAction, variables: Mapping[str, Any] | None) -> None:
        self._action, self._variables = action, variables

    def for_host(self, scenarios: list[Any]) -> Arguments:
        """Validated, as options of k8s_scenario, with the text of every file that they need."""
        # Imported here, as a task without scenarios would pay a tenth of a second for it.
        from ..module_utils._scenario.loading import load_scenarios
        from ..module_utils._scenario.sources import DiskFiles

        files = DiskFiles(self._search, self._decrypt, self._carry if self._action.remote else None)
        load_scenarios(scenarios, self._variables, files)
        return {"scenarios": scenarios, "carried_files": files.carried}

    def sample_files(self, samples: list[Any]) -> Arguments:
        """The option `carried_files` of operator_verify. The samples are validated."""
        from ..module_utils._operator.verify.inputs import load_resources
        from ..module_utils._scenario.sources import DiskFiles

        files = DiskFiles(self._search, self._decrypt)
        load_resources(samples, files)
        return files.carried

    def _search(self, name: str) -> str:
        return str(self._action.find(name) or os.path.abspath(name))

    def _carry(self, paths: list[Path], folders: list[Path]) -> str:
        return _carry_together(self._action, paths, Path("/"), folders)

    def _decrypt(self, path: str) -> str:
        from ..module_utils._scenario.masking import private_strings

        known = list(self._action.secrets)
        text = self._action.read_text(Path(path))
        self._action.secrets = [*known, *private_strings(load_documents(text, path))]
        return text


def checked_stages(names: list[str]) -> tuple[Stage, ...]:
    """Ansible compiles a collection's code anew in every run, which for the whole pipeline takes half a second."""
    from ..module_utils._trial.stage_table import select_stages

    return select_stages(names)


def listed(value: Any) -> list[Any]:
    """As Ansible reads a list option."""
    return value if isinstance(value, list) else value.split(",") if isinstance(value, str) else [value]


def entries(value: Any) -> list[Any]:
    """For a list of paths and objects, where a comma separates nothing."""
    return value if isinstance(value, list) else [value]


def _carry_together(action: SeatrialAction, paths: list[Path], top: Path, folders: Sequence[Path] = ()) -> str:
    """The copy of `top` on the task's host. It has only `paths`, and `folders` even if they stay empty."""
    outermost = {path for path in paths if set(paths).isdisjoint(path.parents)}
    with scratch_folder() as scratch:
        for source in outermost:
            link = scratch / "tree" / source.relative_to(top)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(source)
        for folder in folders:
            (scratch / "tree" / folder.relative_to(top)).mkdir(parents=True, exist_ok=True)
        return action.carry(scratch / "tree")


def _with_neighbours(path: Path) -> list[Path]:
    """A chart or kustomization and what it names by relative path, without what lies inside another of them."""
    found = [path]
    for folder in found:
        if folder.is_dir():
            named = (*local_dependencies(folder), *kustomize_inputs(folder))
            found += [other for other in dict.fromkeys(named) if other.exists() and other not in found]
    return [item for item in found if not any(other in item.parents for other in found)]
