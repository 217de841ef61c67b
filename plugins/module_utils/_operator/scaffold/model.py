# SPDX-License-Identifier: GPL-3.0-or-later
"""A declaration after it has been checked."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

SCALARS = ("string", "integer", "number", "boolean")


@dataclass
class Field:
    """A node of a schema. Beside OpenAPI's types, `type` is "map" or, for an object with any content, "any"."""

    name: str
    path: str
    type: str
    description: str = ""
    format: str = ""
    required: bool = False
    immutable: bool = False
    webhook_only: bool = False
    kept: bool = False  # a status field that the generated reconciler fills in
    read_by_rule: bool = False  # a CEL rule fails where it is unset
    default: Any = None
    example: Any = None
    limits: dict[str, Any] = field(default_factory=dict)  # under their OpenAPI keys
    rules: list[dict[str, str]] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)
    element: Field | None = None
    type_name: str = ""  # in generated code; every object has one, and every element

    def walk(self) -> Iterator[Field]:
        yield self
        for child in [self.element] if self.element else self.fields:
            yield from child.walk()

    def child(self, name: str) -> Field | None:
        return next((child for child in self.fields if child.name == name), None)

    @property
    def holds_immutable(self) -> bool:
        return any(node.immutable for node in self.walk())

    @property
    def may_be_unset(self) -> bool:
        return not self.required or self.default is not None

    @property
    def type_summary(self) -> str:
        return f"{self.type_name} holds {self.path}."


@dataclass(frozen=True)
class Kind:
    group: str
    version: str
    kind: str
    plural: str
    namespaced: bool = True

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version


@dataclass(frozen=True)
class EnvVar:
    """Exactly one of the three sources is set."""

    name: str
    value: str | None = None
    from_spec: Field | None = None
    value_from: dict[str, dict[str, str]] | None = None


@dataclass(frozen=True)
class Workload:
    image: str
    image_from: Field | None
    replicas: int
    replicas_from: Field | None
    command: list[str]
    args: list[str]
    env: list[EnvVar]
    resources: dict[str, dict[str, str]]
    port: int | None
    run_as_user: int
    pods_field: str


@dataclass
class Api:
    short_group: str
    resource: Kind
    description: str
    spec: Field
    status: Field
    storage: bool
    short_names: list[str]
    categories: list[str]
    columns: list[dict[str, Any]]
    scale: dict[str, str]
    workload: Workload | None
    webhooks: list[str]
    sample: dict[str, Any] = field(default_factory=dict)
    owns: list[Kind] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return self.resource.kind

    @property
    def version(self) -> str:
        return self.resource.version

    @property
    def singular(self) -> str:
        return self.kind.lower()

    @property
    def crd_name(self) -> str:
        return f"{self.resource.plural}.{self.resource.group}"

    @property
    def file_stem(self) -> str:
        return f"{self.short_group}_{self.version}_{self.singular}"

    def webhook_path(self, verb: str) -> str:
        """The path at which controller-runtime serves it."""
        return f"/{verb}-{self.resource.group.replace('.', '-')}-{self.version}-{self.singular}"


@dataclass(frozen=True)
class Project:
    name: str
    language: str
    domain: str
    repo: str
    apis: list[Api]

    @property
    def reconciled(self) -> list[Api]:
        """One version of each kind has the controller and the webhooks."""
        return [api for api in self.apis if api.storage]

    @property
    def multigroup(self) -> bool:
        return len({api.short_group for api in self.apis}) > 1

    @property
    def has_workloads(self) -> bool:
        return any(api.workload for api in self.apis)

    @property
    def has_webhooks(self) -> bool:
        return any(api.webhooks for api in self.apis)

    @property
    def chart(self) -> str:
        return f"charts/{self.name}"

    def versions_of(self, api: Api) -> list[Api]:
        return sorted((other for other in self.apis if other.crd_name == api.crd_name), key=lambda other: other.version)
