# SPDX-License-Identifier: GPL-3.0-or-later
"""A declaration after it has been checked."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .names import sample_name

SCALARS = ("string", "integer", "number", "boolean")
# Single values that Kubernetes parses, and that have a type of their own in Go.
TEXT_LIKE = ("quantity", "duration", "int-or-string")


@dataclass
class Field:
    """A node of a schema. Beside OpenAPI's types, `type` is "map", "any" (any content) or one of TEXT_LIKE."""

    name: str
    path: str
    type: str
    description: str = ""
    format: str = ""
    required: bool = False
    immutable: bool = False
    set_at_creation: bool = False  # immutable, and cannot be added later: the workload could not follow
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
    builtin: str = ""  # for an object, the name of its type in Kubernetes' core/v1
    refers_to: Kind | None = None  # for a string that names another resource
    renamed_from: str = ""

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
    """Exactly one source is set."""

    name: str
    value: str | None = None
    from_spec: Field | None = None
    value_from: dict[str, dict[str, str]] | None = None
    service_of: Field | None = None
    secret_of: Field | None = None
    secret: str = ""  # which generated Secret of `secret_of`

    @property
    def is_free_text(self) -> bool:
        """Whether a resource's author can put a $ into it, which Kubernetes would expand."""
        field = self.from_spec
        if field is None or field.type != "string":
            return False
        return any("$" in value for value in field.limits.get("enum", ["$"]))


@dataclass(frozen=True)
class Port:
    name: str
    port: int
    protocol: str = "TCP"


@dataclass(frozen=True)
class Volume:
    """A PersistentVolumeClaim of the workload's own, unless it is ephemeral or that of a referenced resource."""

    name: str
    mount: str
    size: str = ""
    size_from: Field | None = None
    storage_class: str | None = None
    storage_class_from: Field | None = None
    ephemeral: bool = False
    volume_of: Field | None = None
    read_only: bool = False

    @property
    def is_claim(self) -> bool:
        return bool(self.size)


@dataclass(frozen=True)
class Config:
    name: str
    mount: str
    files: dict[str, str]
    from_spec: Field | None
    file: str  # where `from_spec` is a string


@dataclass(frozen=True)
class Secret:
    name: str
    env: str
    mount: str


@dataclass(frozen=True)
class Workload:
    kind: str
    image: str
    image_from: Field | None
    replicas: int
    replicas_from: Field | None
    command: list[str]
    args: list[str]
    env: list[EnvVar]
    resources: dict[str, dict[str, str]]
    resources_from: Field | None
    tolerations_from: Field | None
    node_selector_from: Field | None
    ports: list[Port]
    probes: dict[str, dict[str, Any]]  # readiness, liveness and startup, as Kubernetes spells them
    disruption_budget: dict[str, int | str]
    volumes: list[Volume]
    retain: bool
    config: list[Config]
    secrets: list[Secret]
    backoff_limit: int
    deadline_seconds: int | None
    run_as_user: int
    pods_field: str

    @property
    def port(self) -> int | None:
        return self.ports[0].port if self.ports else None

    @property
    def has_service(self) -> bool:
        return bool(self.ports) or self.kind == "StatefulSet"

    @property
    def claims(self) -> list[Volume]:
        return [volume for volume in self.volumes if volume.is_claim]

    @property
    def children(self) -> list[str]:
        """The kinds that the reconciler makes and controls, apart from PersistentVolumeClaims."""
        others = {
            "Service": self.has_service,
            "ConfigMap": self.config,
            "Secret": self.secrets,
            "PodDisruptionBudget": self.disruption_budget,
        }
        return [self.kind, *(kind for kind, needed in others.items() if needed)]


@dataclass(frozen=True)
class Conversion:
    """Each maps a field's path to its name in the other version, or to "" if it has no counterpart there."""

    to_stored: dict[str, str]
    from_stored: dict[str, str]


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
    finalizer: str = ""
    conversion: Conversion | None = None  # on the versions that are not stored, if the kind has a conversion webhook

    @property
    def references(self) -> list[Field]:
        return [child for child in self.spec.fields if child.refers_to]

    @property
    def referenced(self) -> list[Kind]:
        return list(dict.fromkeys(child.refers_to for child in self.spec.fields if child.refers_to))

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

    @property
    def sample_name(self) -> str:
        return sample_name(self.kind)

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
    def has_cluster_scoped_kinds(self) -> bool:
        return not all(api.resource.namespaced for api in self.apis)

    @property
    def has_webhooks(self) -> bool:
        return any(api.webhooks for api in self.apis)

    @property
    def converted(self) -> list[Api]:
        return [api for api in self.reconciled if any(other.conversion for other in self.versions_of(api))]

    @property
    def migrated(self) -> list[Api]:
        """The kinds whose objects may be stored in an earlier version."""
        return [api for api in self.reconciled if len(self.versions_of(api)) > 1]

    @property
    def serves_webhooks(self) -> bool:
        return self.has_webhooks or bool(self.converted)

    @property
    def chart(self) -> str:
        return f"charts/{self.name}"

    def api_of(self, kind: Kind | None) -> Api:
        return next(api for api in self.apis if api.resource == kind)

    def stored_version_of(self, api: Api) -> Api:
        return next(other for other in self.reconciled if other.crd_name == api.crd_name)

    def versions_of(self, api: Api) -> list[Api]:
        return sorted((other for other in self.apis if other.crd_name == api.crd_name), key=lambda other: other.version)
