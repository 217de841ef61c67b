# SPDX-License-Identifier: GPL-3.0-or-later
"""What rules may ask to have tried. Trying may need unmasked objects, so the answers hold only facts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from .._base.fields import FieldPath
from .._base.findings import Source
from .._base.objects import Object, dig, each, name_of, namespace_of
from .install import Rendered
from .kinds import Key
from .needs import Question


@dataclass(frozen=True)
class PortAccepts(Question[bool]):
    namespace: str
    pod: str
    port: int

    def __str__(self) -> str:
        return f"whether Pod {self.namespace}/{self.pod} accepts connections on port {self.port}"


@dataclass(frozen=True)
class LastUpgrade(Question[Object]):
    """The answer has `revision`, the `earlier` one, its `time`, and the `charts` and `values` that differ."""

    namespace: str
    release: str

    def __str__(self) -> str:
        return f"the history of Helm release {self.namespace}/{self.release}"


@dataclass(frozen=True)
class QuotedKeys(Question[Mapping[str, int]]):
    """The keys whose values a masked message repeats, each with the number of the line, or 0 for the whole value."""

    namespace: str
    config_map: str
    message: str

    def __str__(self) -> str:
        return f"whether ConfigMap {self.namespace}/{self.config_map} holds what a log quotes"


@dataclass(frozen=True)
class ConnectAnswer:
    outcome: Literal["accepted", "refused", "blocked", "forbidden"]
    message: str = ""
    listeners: tuple[tuple[str, int], ...] | None = None  # the pod's addresses and ports, if they could be read
    on_loopback: bool | None = None  # if they could not: whether a port-forward is accepted


@dataclass(frozen=True)
class Connect(Question[ConnectAnswer]):
    """A connection to the pod's own address. Unlike `PortAccepts`, it comes from outside the pod."""

    namespace: str
    pod: str
    port: int
    containers: tuple[str, ...]
    host_network: bool

    @classmethod
    def to(cls, pod: Object, port: int) -> Connect:
        containers = tuple(container["name"] for container in each(pod, "spec", "containers"))
        return cls(namespace_of(pod), name_of(pod), port, containers, bool(dig(pod, "spec", "hostNetwork")))

    def __str__(self) -> str:
        return f"a connection to port {self.port} of Pod {self.namespace}/{self.pod}"


@dataclass(frozen=True)
class Listeners(Question[Sequence[tuple[str, int]]]):
    """The addresses and ports on which the pod of a refused connection listens. Empty if they cannot be read."""

    refused: Connect

    def __str__(self) -> str:
        return f"where Pod {self.refused.namespace}/{self.refused.pod} listens"


@dataclass(frozen=True)
class DryRunAnswer:
    status: int = 200
    refusal: str = ""  # the server's message, masked
    fields: Sequence[str] = ()  # those that the refusal blames
    warnings: Sequence[str] = ()
    conflict: str = ""  # the server's message about another field manager
    in_stand_in: bool = False  # tried in other namespaces, because its own does not exist yet
    stand_ins_differ: bool = False  # those namespaces refused it for different reasons


@dataclass(frozen=True)
class DryRun(Question[DryRunAnswer]):
    item: Rendered
    request: Literal["create", "update", "pod"]  # `pod` creates a Pod from the object's pod template

    @property
    def subject(self) -> str:
        prefixes = {"create": "", "update": "the update of ", "pod": "the pods of "}
        return prefixes[self.request] + self.item.title

    def __str__(self) -> str:
        return f"the dry run of {self.subject}"


@dataclass(frozen=True)
class SchemaAnswer:
    unknown_fields: list[FieldPath] = field(default_factory=list)
    problems: list[tuple[FieldPath, str]] = field(default_factory=list)
    left_to_server: list[FieldPath] = field(default_factory=list)  # fields with CEL rules, formats or Go patterns


@dataclass(frozen=True)
class SchemaCheck(Question[SchemaAnswer]):
    """Takes the place of the dry run for a custom resource whose CRD is not installed yet."""

    item: Rendered

    def __str__(self) -> str:
        return f"whether {self.item.title} fits its CRD"


@dataclass(frozen=True)
class LostFields(Question[Mapping[str, Sequence[str]]]):
    """Each field that a new CRD has no place for, with the names of the resources in the cluster that have it."""

    item: Rendered

    def __str__(self) -> str:
        return f"whether the existing resources of {self.item.title} keep their fields"


@dataclass(frozen=True)
class InstallerMay(Question[bool]):
    verb: str
    group: str
    resource: str
    namespace: str = ""
    name: str = ""

    def __str__(self) -> str:
        return f"whether the installer may {self.verb} {self.resource}"


@dataclass(frozen=True)
class Handshake(Question[Mapping[str, str]]):
    """For each certificate and key in a Secret: why a client with this caBundle refuses it, or an empty text."""

    client: Rendered
    ca_bundle: FieldPath
    host: str
    secret: Key

    def __str__(self) -> str:
        return f"whether Secret {self.secret.name} holds a certificate for {self.host}"


@dataclass(frozen=True)
class RecordSizeAnswer:
    size: int  # in bytes
    largest_parts: Sequence[tuple[str, int]] = ()
    largest_file: str = ""


@dataclass(frozen=True)
class RecordSize(Question[RecordSizeAnswer]):
    def __str__(self) -> str:
        return "the size of Helm's record of the release"


RandomValue = Literal["certificate", "salted hash", "other"]


@dataclass(frozen=True)
class Upgraded:
    """An object as the next upgrade renders it, compared with the same object in this install."""

    is_applied: bool  # an ordinary object or an upgrade hook
    changed: Sequence[FieldPath]
    random: Mapping[FieldPath, RandomValue]  # differs between two renders of the same upgrade
    encoded_twice: Sequence[str]  # keys of a Secret
    refers_to: frozenset[Key]


@dataclass(frozen=True)
class UpgradeAnswer:
    objects: Mapping[Key, Upgraded] = field(default_factory=dict)
    refusal: str = ""  # why the chart does not render as an upgrade
    source: Source | None = None


@dataclass(frozen=True)
class NextUpgrade(Question[UpgradeAnswer]):
    def __str__(self) -> str:
        return "what would break the next upgrade"
