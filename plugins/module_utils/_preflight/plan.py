# SPDX-License-Identifier: GPL-3.0-or-later
"""A release as it would be applied, beside what the cluster holds now. Checks read it and do no I/O."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from .._base.findings import Confidence, Evidence, Finding, Fix, Gap, ObjectRef, Severity, Source
from .._base.objects import Object, containers_of, dig, each, group_of, labels_of, mapping, namespace_of, pod_template
from .._base.redact import strings_in
from .._base.selectors import requirements, selects
from .._clients.helm.history import Revision, last_deployed
from .._clients.helm.locate import Locator
from .._clients.helm.rendered import RenderedObject, RenderedRelease
from .._clients.helm.set_syntax import ValuePath
from .._clients.kube.discovery import Discovery, Resource
from .._snapshot.kinds import KNOWN, Key, kind_name
from .context import InstallContext

CRD = "CustomResourceDefinition"
WEBHOOK_CONFIGURATIONS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
CERTIFICATE = "Certificate.cert-manager.io"

_K = TypeVar("_K")
_V = TypeVar("_V")


@dataclass(frozen=True, eq=False)
class Entry:
    item: RenderedObject
    obj: Object  # with its namespace as it will be
    key: Key
    resource: Resource | None  # None while the cluster does not serve its kind
    hooks: tuple[str, ...] = ()
    goes_first: bool = False  # from a crds/ folder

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
    def ref(self) -> ObjectRef:
        return ObjectRef(self.item.kind, self.name, self.namespace, self.item.api_version)

    @property
    def title(self) -> str:
        return f"{self.item.kind} {self.name}"

    @property
    def is_ordinary(self) -> bool:
        """Whether Helm keeps it as a part of the release."""
        return not self.hooks and not self.goes_first

    @cached_property
    def template(self) -> Object:
        """The template of its pods; empty for a custom resource, whose operator may change it."""
        return pod_template(self.obj) if self.kind in KNOWN else {}

    @property
    def pod_spec(self) -> Object:
        return mapping(self.template, "spec")

    @property
    def template_field(self) -> ValuePath:
        nested: dict[str, ValuePath] = {"Pod": (), "CronJob": ("spec", "jobTemplate", "spec", "template")}
        return nested.get(self.kind, ("spec", "template"))

    @property
    def account(self) -> str:
        return str(self.pod_spec.get("serviceAccountName") or self.pod_spec.get("serviceAccount") or "default")


@dataclass
class Plan:
    release: RenderedRelease
    context: InstallContext
    discovery: Discovery | None = None
    live: dict[Key, Object | None] = field(default_factory=dict)  # None is absent; a key not here is unknown
    history: list[Revision] = field(default_factory=list)  # oldest first
    following: Plan | None = None  # the next upgrade, with new versions
    following_again: Plan | None = None  # the same once more, to tell what is random

    @property
    def is_chart(self) -> bool:
        return self.release.chart_dir is not None

    @property
    def is_upgrade(self) -> bool:
        return self.context.may_upgrade and last_deployed(self.history) is not None

    @property
    def starts_afresh(self) -> bool:
        """Whether the install first removes what an earlier run of ours left."""
        return self.context.repairs_release and not self.is_upgrade

    @property
    def applies_server_side(self) -> bool:
        return self.is_chart and self.context.helm_major >= 4

    @property
    def ref(self) -> ObjectRef:
        return ObjectRef("HelmRelease", self.release.name, self.release.namespace)

    @cached_property
    def locator(self) -> Locator:
        return Locator(self.release)

    @cached_property
    def entries(self) -> list[Entry]:
        first = [self.entry_for(item, goes_first=self.is_chart) for item in self.release.crds]
        return first + [self.entry_for(item) for item in self.release.objects]

    @cached_property
    def prerequisites(self) -> dict[Key, Object]:
        entries = (self.entry_for(RenderedObject(obj)) for obj in self.context.prerequisites)
        return {entry.key: entry.obj for entry in entries}

    @cached_property
    def workloads(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.template]

    def entry_for(self, item: RenderedObject, goes_first: bool = False) -> Entry:
        resource = self._served.get((item.api_version, item.kind))
        metadata = {**mapping(item.obj, "metadata"), "namespace": item.namespace or self.release.namespace}
        if not (resource.namespaced if resource else self._is_namespaced(item)):
            del metadata["namespace"]
        obj = {**item.obj, "metadata": metadata}
        name = item.name or str(metadata.get("generateName") or "")
        key = Key(kind_name(item.api_version, item.kind), namespace_of(obj), name)
        return Entry(item, obj, key, resource, item.hooks if self.is_chart else (), goes_first)

    def of_kind(self, *kinds: str) -> list[Entry]:
        return [entry for kind in kinds for entry in self._by_kind.get(kind, ())]

    def providers(self, key: Key) -> list[Entry]:
        """An object may be rendered twice: as a hook, and to stay."""
        return self._by_key.get(key, [])

    def planned(self, key: Key) -> Entry | None:
        return min(self.providers(key), key=lambda entry: bool(entry.hooks), default=None)

    def already(self, key: Key) -> Object | None:
        """What is there before the release's first object is made."""
        return self.prerequisites.get(key) or self.live.get(key)

    def eventual(self, key: Key) -> Object | None:
        entry = self.planned(key)
        return entry.obj if entry else self.already(key)

    def is_absent(self, key: Key) -> bool:
        """True only when it is known not to be on the cluster."""
        return key in self.live and self.live[key] is None

    def never_exists(self, key: Key) -> bool:
        return self.is_absent(key) and self.eventual(key) is None

    def definition_of(self, item: RenderedObject) -> Object | None:
        """The CRD for its kind that the release or a prerequisite brings."""
        return self._definitions.get((group_of(item.api_version), item.kind))

    def selected(self, namespace: str, selector: Object) -> list[Entry]:
        """The release's workloads whose pods a selector matches."""
        exact = [t for t in requirements(selector) if t.get("operator") == "In" and len(t.get("values") or ()) == 1]
        keys = [(namespace, str(term.get("key")), str(term["values"][0])) for term in exact] or [(namespace, "", "")]
        candidates = min((self._by_label.get(key, []) for key in keys), key=len)
        return [entry for entry in candidates if selects(selector, labels_of(entry.template))]

    def backends(self, service: Object | None) -> list[Entry]:
        selector = mapping(service, "spec", "selector")
        return self.selected(namespace_of(service or {}), selector) if selector else []

    def finding(
        self,
        code: str,
        severity: Severity,
        at: Entry,
        summary: str,
        fix: str,
        *,
        field: ValuePath = (),
        affected: Iterable[Entry] = (),
        likely: bool = False,
        said: str = "",
        commands: Iterable[str] = (),
    ) -> Finding:
        """`field` is the one to change; `said` is the API server's answer to a dry run."""
        confidence: Confidence = "likely" if likely else "proven"
        return Finding(
            code,
            severity,
            at.ref,
            summary,
            Fix(fix, tuple(commands)),
            confidence,
            tuple(dict.fromkeys(entry.ref for entry in affected if entry.ref != at.ref)),
            (Evidence(at.ref, "dry-run", said),) if said else (),
            self.locator.locate(at.item, field, prefer="tag"),
        )

    @property
    def whole_chart(self) -> Source | None:
        """The source of a finding that no one template causes."""
        return Source("Chart.yaml") if self.is_chart else None

    def _is_namespaced(self, item: RenderedObject) -> bool:
        definition, known = self.definition_of(item), KNOWN.get(kind_name(item.api_version, item.kind))
        if definition:
            return bool(dig(definition, "spec", "scope") != "Cluster")
        return known.namespaced if known else not item.kind.startswith("Cluster")

    @cached_property
    def _served(self) -> dict[tuple[str, str], Resource]:
        return {(item.api_version, item.kind): item for item in (self.discovery or Discovery()).resources}

    @cached_property
    def _definitions(self) -> dict[tuple[str, str], Object]:
        objects = [*self.context.prerequisites, *(item.obj for item in (*self.release.crds, *self.release.objects))]
        return {
            (str(dig(obj, "spec", "group")), str(dig(obj, "spec", "names", "kind"))): obj
            for obj in reversed(objects)
            if obj.get("kind") == CRD
        }

    @cached_property
    def _by_key(self) -> dict[Key, list[Entry]]:
        return grouped((entry.key, entry) for entry in self.entries)

    @cached_property
    def _by_kind(self) -> dict[str, list[Entry]]:
        return grouped((entry.kind, entry) for entry in self.entries)

    @cached_property
    def _by_label(self) -> dict[tuple[str, str, str], list[Entry]]:
        return grouped(
            ((entry.namespace, key, str(value)), entry)
            for entry in self.workloads
            for key, value in (("", ""), *labels_of(entry.template).items())
        )


def guarded(what: str, results: Iterable[_V]) -> Iterator[_V | Gap]:
    """A template can put any type into any field. The dry run names such an object, and the other checks still run."""
    try:
        yield from results
    except (AttributeError, LookupError, TypeError) as error:
        yield Gap(what, f"an object holds a value of a type that its field does not take ({error})")


def namespace_key(name: str) -> Key:
    return Key("Namespace", "", name)


def containers_with_fields(entry: Entry) -> Iterator[tuple[ValuePath, Object]]:
    for part in ("initContainers", "containers"):
        for index, container in numbered(entry.pod_spec, part):
            yield (*entry.template_field, "spec", part, index), container


def container_ports(entry: Entry) -> list[Object]:
    return [port for container in containers_of(entry.pod_spec) for port in each(container, "ports")]


def flag_values(entry: Entry, flag: str) -> list[str]:
    """What its containers' arguments give for `--flag`, split at commas."""
    words = strings_in([[item.get("command"), item.get("args")] for item in containers_of(entry.pod_spec)])
    return [value for found in re.findall(rf"(?<!\S)--{flag}[= ](\S+)", " ".join(words)) for value in found.split(",")]


def numbered(value: object, *path: str) -> list[tuple[int, Object]]:
    """The mappings in the list at a path, each with its index."""
    found = dig(value, *path)
    return [pair for pair in enumerate(found) if isinstance(pair[1], dict)] if isinstance(found, list) else []


def grouped(pairs: Iterable[tuple[_K, _V]]) -> dict[_K, list[_V]]:
    groups: dict[_K, list[_V]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups
