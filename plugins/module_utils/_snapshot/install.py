# SPDX-License-Identifier: GPL-3.0-or-later
"""An install that has not happened yet: the rendered objects, masked, and how Helm would apply them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from .._base.fields import FieldPath, numbered, pod_spec_field
from .._base.helm_metadata import RELEASE_NAME, RELEASE_NAMESPACE
from .._base.objects import Object, containers_of, each, grouped, mapping, pod_template
from .kinds import KNOWN, Key, stub

INSTALL = "install"  # the phase, between those of the hooks, in which ordinary objects are created or updated


@dataclass(frozen=True, eq=False)
class Rendered:
    """One object of the release. What trimming and masking take from `obj` is kept as facts beside it."""

    obj: Object
    key: Key
    file: str  # the template or manifest that it comes from
    hooks: tuple[str, ...] = ()
    weight: int = 0
    delete_policies: tuple[str, ...] = ()
    is_kept: bool = False  # by helm.sh/resource-policy
    is_in_crds_folder: bool = False
    has_generated_name: bool = False
    is_served: bool = False  # whether the cluster serves its kind, in its API version, now
    plural: str = ""  # empty when neither the cluster nor a CRD of the release knows its kind
    crd: Key | None = None  # the CRD for its kind, if the release or a prerequisite brings one
    size: int = 0  # as JSON, in bytes
    mentions: frozenset[str] = frozenset()  # for a ConfigMap: which of the names that pods refer to are in its data

    @property
    def kind(self) -> str:
        return self.key.kind

    @property
    def name(self) -> str:
        return self.key.name

    @property
    def namespace(self) -> str:
        return self.key.namespace

    @property
    def api_version(self) -> str:
        return str(self.obj["apiVersion"])

    @property
    def title(self) -> str:
        return f"{self.obj['kind']} {self.name}"

    @property
    def is_ordinary(self) -> bool:
        """Whether Helm upgrades and uninstalls it with the release."""
        return not self.hooks and not self.is_in_crds_folder

    @cached_property
    def pod_template(self) -> Object:
        """Empty for a custom resource, because its operator decides what the pods look like."""
        return pod_template(self.obj) if self.kind in KNOWN else {}

    @property
    def pod_spec(self) -> Object:
        return mapping(self.pod_template, "spec")

    @property
    def pod_spec_field(self) -> FieldPath:
        return pod_spec_field(self.kind)

    @property
    def account(self) -> str:
        return str(self.pod_spec.get("serviceAccountName") or self.pod_spec.get("serviceAccount") or "default")

    @property
    def container_ports(self) -> list[Object]:
        return [port for container in containers_of(self.pod_spec) for port in each(container, "ports")]

    def containers(self) -> Iterator[tuple[FieldPath, Object]]:
        for part in ("initContainers", "containers"):
            for index, container in numbered(self.pod_spec, part):
                yield (*self.pod_spec_field, part, index), container


class EarlierRelease(NamedTuple):
    """A release of the same name that is on the cluster already."""

    revision: int
    status: str
    deployed_revision: int = 0  # the last one that succeeded; 0 if none did
    deployed_chart: str = ""
    was_applied_server_side: bool = False  # Helm 4 upgrades a release in the way in which it was installed


@dataclass(frozen=True)
class Install:
    name: str
    namespace: str
    objects: Sequence[Rendered] = ()  # those from crds/, then the ordinary ones in install order, then the hooks
    chart_name: str = ""
    helm_major: int = 0  # 0 for plain manifests
    prerequisites: Mapping[Key, Object] = field(default_factory=dict)  # what is installed first
    apis: Mapping[str, Sequence[str]] | None = None  # the kinds in each API version; None without a cluster
    unavailable_apis: Sequence[str] = ()
    earlier: EarlierRelease | None = None
    record_resource: str = "secrets"  # where Helm stores releases
    may_upgrade: bool = True  # false where an earlier release must not be taken over
    repairs_release: bool = False  # the earlier release is a failed or pending one of ours
    forces_conflicts: bool = False  # an upgrade takes over the fields that other managers have changed
    will_run: bool = False  # a real install follows, and tries what no dry run can

    @property
    def is_chart(self) -> bool:
        return self.helm_major > 0

    @property
    def is_upgrade(self) -> bool:
        return self.may_upgrade and bool(self.earlier and self.earlier.deployed_revision)

    @property
    def starts_afresh(self) -> bool:
        """Whether the install first removes what an earlier run of ours left."""
        return self.repairs_release and not self.is_upgrade

    @property
    def applies_server_side(self) -> bool:
        return self.helm_major >= 4

    @property
    def hook_phases(self) -> tuple[str, str]:
        """The phases that Helm runs before and after the ordinary objects."""
        return ("pre-upgrade", "post-upgrade") if self.is_upgrade else ("pre-install", "post-install")

    @property
    def ownership_annotations(self) -> dict[str, str]:
        return {RELEASE_NAME: self.name, RELEASE_NAMESPACE: self.namespace}

    @property
    def release(self) -> Object:
        """Stands for the release in a finding that is about no single object."""
        return stub("HelmRelease", self.namespace, self.name)

    @cached_property
    def workloads(self) -> list[Rendered]:
        return [item for item in self.objects if item.pod_template]

    def of_kind(self, *kinds: str) -> list[Rendered]:
        return [item for kind in kinds for item in self._by_kind.get(kind, ())]

    def all_named(self, key: Key) -> list[Rendered]:
        """A chart may render an object twice: as a hook, and as an ordinary object."""
        return self._by_key.get(key, [])

    def get(self, key: Key) -> Rendered | None:
        return min(self.all_named(key), key=lambda item: bool(item.hooks), default=None)

    def rendered_as(self, obj: Object) -> Rendered | None:
        """None for an object that is not the release's own."""
        return self._by_id.get(id(obj))

    def phases_of(self, item: Rendered) -> list[str]:
        """The phases still to come in which an object is created."""
        past = ("pre-install", "post-install") if self.is_upgrade else ()
        return [phase for phase in item.hooks if phase not in past] if item.hooks else [INSTALL]

    def runs_now(self, phase: str) -> bool:
        """Whether the phase is part of this install and its tests, and not of a later upgrade or uninstall."""
        return phase in (INSTALL, "test", *self.hook_phases)

    @cached_property
    def _by_key(self) -> dict[Key, list[Rendered]]:
        return grouped((item.key, item) for item in self.objects)

    @cached_property
    def _by_kind(self) -> dict[str, list[Rendered]]:
        return grouped((item.kind, item) for item in self.objects)

    @cached_property
    def _by_id(self) -> dict[int, Rendered]:
        return {id(item.obj): item for item in self.objects}
