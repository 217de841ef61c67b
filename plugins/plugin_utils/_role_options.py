# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns a role's variables into its module's options, and decides which cluster a role talks to.

A task of our roles lists no options. It names the role, and the options that no variable may change:

    seatrial.k8s.helm_verify:
      _role: chart_install
      _fixed: {throwaway: true}

The module then gets each `chart_install_NAME` that the role's argument spec declares and that the module documents as
its option NAME. `_fixed` wins over the variables, also over extra variables, and the variables win over the user's
`module_defaults`. A role that includes `cluster_setup` gives its `_fixed` in the variable `_cluster_setup_fixed`.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import importlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.module_utils.common.yaml import yaml_load

from ..module_utils._base.errors import SeatrialError
from ._ansible import COLLECTION, plain, vaulted_strings

Options = dict[str, Any]

CLUSTER_OPTIONS = ("kubeconfig", "context", "host", "api_key", "ca_cert", "client_cert", "client_key")
"""The connection options that belong to one cluster. The others also make sense for a cluster that we create."""
CONNECTION_OPTIONS = (*CLUSTER_OPTIONS, "validate_certs", "proxy", "no_proxy", "impersonate_user", "impersonate_groups")
NO_CLUSTER = {"kind": "Config"}
"""An empty kubeconfig, which keeps a task away from the user's current context."""

# These run several roles' work against one cluster, so they take the connection variables of all those roles.
_COMBINED_ROLES = ("trial", "charts", "operator_build", "explore", "diagnose")
_SINGLE_ROLES = ("cluster_setup", "chart_install", "scenario_verify")
# An option that is left out would fall back on K8S_AUTH_HOST and the like, and so lead to another cluster.
_NO_FALLBACKS = {
    **dict.fromkeys(("context", "host", "api_key", "ca_cert", "client_cert", "client_key", "proxy"), ""),
    "validate_certs": True,
    "impersonate_user": "",
    "impersonate_groups": [],
}


class RoleVariables:
    """The variables of one task on one host."""

    def __init__(self, variables: Mapping[str, Any], templar: Any) -> None:
        self._variables, self._engine = variables, templar
        self.vaulted: set[str] = set()  # the strings that were still marked as vaulted when they were evaluated

    def evaluate(self, values: Mapping[str, Any]) -> Options:
        """`values` templated, as plain data, and without what is `omit`."""
        evaluated = self._engine.template(dict(values))
        self.vaulted.update(vaulted_strings(evaluated))
        return dict(_without_omit(plain(evaluated), self._variables.get("omit")))

    def of(self, role: str, names: Iterable[str] | None = None) -> Options:
        """The role's variables without their prefix: those that are set, or have a default in its argument spec."""
        spec = argument_spec(role)
        wanted = list(spec) if names is None else [name for name in names if name in spec or not spec]
        defaults = {name: spec[name]["default"] for name in wanted if "default" in spec.get(name, {})}
        return {**defaults, **self._given(role, wanted)}

    def options(self, role: str, module: str, module_defaults: Options) -> Options:
        """The options for `module` in a task of `role`."""
        documented = documented_options(module)
        aliases = {alias: name for name, option in documented.items() for alias in option.get("aliases", ())}
        for alias, name in aliases.items():
            self._refuse_alias(role, alias, name)
        defaults = {aliases.get(name, name): value for name, value in module_defaults.items()}
        options = {**defaults, **self.of(role, set(documented) - set(CONNECTION_OPTIONS))}
        if "kubeconfig" in documented:
            connection = self.connection(role, defaults)
            options = {**_without(options, CONNECTION_OPTIONS), **connection}
        return options

    def connection(self, role: str, module_defaults: Options | None = None) -> Options:
        """The connection options for a task of `role`. docs/infra-repos.md gives the same order to users."""
        given = self._connection_variables(role)
        layers = [{name: value for name, value in (module_defaults or {}).items() if name in CONNECTION_OPTIONS}]
        if role != "cluster_setup" and not ("kubeconfig" in given or "host" in given):
            set_up = self._read("_cluster_setup_connection")
            layers.append(self._given("cluster_setup", CONNECTION_OPTIONS) if set_up is None else set_up)
        connection: Options = {}
        for layer in (*layers, given):
            # A lower layer's `host` would replace the server that this layer names, and its credentials are for it.
            if connection.get("host") and (layer.get("kubeconfig") or layer.get("context")):
                connection = _without(connection, set(CLUSTER_OPTIONS) - {"kubeconfig", "context"} | {"validate_certs"})
            connection.update(layer)
        return connection

    def connection_after_cluster_setup(self) -> Options:
        """How later roles reach the cluster in `cluster_setup_result`."""
        if self.of("cluster_setup", ["provider"])["provider"] == "existing":
            with contextlib.suppress(SeatrialError):  # contradicting variables, which the cluster's result reports
                return self.connection("cluster_setup")
        result = self._read("cluster_setup_result")
        created = {"kubeconfig": result.get("kubeconfig") or NO_CLUSTER, "context": result.get("context") or ""}
        return {
            **_NO_FALLBACKS,
            **_without(self._given("cluster_setup", CONNECTION_OPTIONS), CLUSTER_OPTIONS),
            **created,
        }

    def refuse_unused_connection(self) -> None:
        """A cluster that we create has its own address and credentials."""
        provider = self.of("cluster_setup", ["provider"])["provider"]
        for role in self._roles_sharing("cluster_setup") if provider != "existing" else ():
            for name in self._given(role, CLUSTER_OPTIONS):
                raise SeatrialError(
                    f"{role}_{name} is for a cluster that already exists, but cluster_setup_provider is {provider}, "
                    f"which creates a new one. Set cluster_setup_provider to existing, or remove {role}_{name}."
                )

    def other_roles_clusters(self, role: str) -> list[str]:
        """The variables that lead chart_install or scenario_verify to a cluster, where `role` is the other one."""
        other = {"chart_install": "scenario_verify", "scenario_verify": "chart_install"}.get(role)
        names = (f"{other}_{name}" for name in ("kubeconfig", "context", "host"))
        return [name for name in names if other and name in self._variables]

    def _refuse_alias(self, role: str, alias: str, name: str) -> None:
        """It would be ignored, and the role would work on another cluster or with other values."""
        for other in self._roles_sharing(role) if name in CONNECTION_OPTIONS else [role]:
            is_known = alias in argument_spec(other) or f"{other}_{name}" in self._variables
            if f"{other}_{alias}" in self._variables and name in argument_spec(other) and not is_known:
                raise SeatrialError(f"{other}_{alias} is not a variable of the role {other}. Name it {other}_{name}.")

    def _connection_variables(self, role: str) -> Options:
        found: Options = {}
        sources: dict[str, str] = {}
        for other in self._roles_sharing(role):
            for name, value in self._given(other, CONNECTION_OPTIONS).items():
                if str(found.setdefault(name, value)) != str(value):
                    raise SeatrialError(
                        f"{sources[name]} and {other}_{name} differ, but this run uses one connection to one cluster. "
                        "Remove one of them."
                    )
                sources[name] = f"{other}_{name}"
        return found

    def _roles_sharing(self, role: str) -> list[str]:
        running = [role, self._read("ansible_role_name"), *(self._read("ansible_parent_role_names") or ())]
        combined = [name for name in _COMBINED_ROLES if name in running or f"seatrial.k8s.{name}" in running]
        return [*combined, *_SINGLE_ROLES] if combined else [role]

    def _given(self, role: str, names: Iterable[str]) -> Options:
        values = {name: self._read(f"{role}_{name}") for name in names}
        return {
            name: value
            for name, value in values.items()
            if value is not None and not (value == "" and name in CLUSTER_OPTIONS)
        }

    def _read(self, variable: str) -> Any:
        if variable not in self._variables:
            return None
        try:
            return self.evaluate({variable: self._variables[variable]}).get(variable)
        except AnsibleError as error:
            raise SeatrialError(f"The variable {variable} cannot be evaluated: {error}") from error


def _without_omit(value: Any, token: object) -> Any:
    """ansible-core 2.19 and later drop an omitted value themselves. Earlier ones leave a token in its place."""
    if isinstance(value, dict):
        return {key: _without_omit(item, token) for key, item in value.items() if token is None or item != token}
    return [_without_omit(item, token) for item in value] if isinstance(value, list) else value


@functools.cache
def documented_options(module: str) -> Options:
    """Read from the module's source, because importing a module on the controller takes much longer."""
    tree = ast.parse((COLLECTION / "plugins" / "modules" / f"{module}.py").read_bytes())
    assignments = (node for node in tree.body if isinstance(node, ast.Assign))
    text = next(node.value for node in assignments if ast.unparse(node.targets[0]) == "DOCUMENTATION")
    documentation = yaml_load(ast.literal_eval(text))
    options: Options = {}
    for name in documentation.get("extends_documentation_fragment", ()):
        fragment = importlib.import_module(f"..doc_fragments.{name.split('.')[2]}", __package__)
        options.update(yaml_load(fragment.ModuleDocFragment.DOCUMENTATION)["options"])
    return {**options, **documentation["options"]}


@functools.cache
def argument_spec(role: str) -> Options:
    """Empty for a playbook without a role, such as diagnose, which has a variable for each option of its module."""
    path = Path(COLLECTION, "roles", role, "meta", "argument_specs.yml")
    options = yaml_load(path.read_bytes())["argument_specs"]["main"]["options"] if path.exists() else {}
    return {name.removeprefix(f"{role}_"): option for name, option in options.items()}


def _without(options: Options, names: Iterable[str]) -> Options:
    return {name: value for name, value in options.items() if name not in names}
