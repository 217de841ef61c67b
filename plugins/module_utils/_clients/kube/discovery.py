# SPDX-License-Identifier: GPL-3.0-or-later
"""The kinds that a cluster serves, found by kind or as kubectl spells them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from urllib.parse import quote

from ..._base.objects import Object, dig, each, group_of
from .errors import ApiError

AGGREGATED = ",".join(
    [f"application/json;g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList" for version in ("v2", "v2beta1")]
    + ["application/json"]
)


@dataclass(frozen=True)
class Resource:
    api_version: str
    kind: str
    plural: str
    namespaced: bool = True
    verbs: tuple[str, ...] = field(default=(), compare=False)
    short_names: tuple[str, ...] = field(default=(), compare=False)
    subresources: tuple[str, ...] = field(default=(), compare=False)

    @property
    def group(self) -> str:
        return group_of(self.api_version)

    @property
    def version(self) -> str:
        return self.api_version.rpartition("/")[2]

    def path(self, namespace: str | None = None, name: str | None = None, subresource: str | None = None) -> str:
        """The namespace is ignored for a cluster-scoped kind."""
        place = ("namespaces", namespace) if namespace and self.namespaced else ()
        steps = [quote(step, safe=":") for step in (*place, self.plural, name) if step]
        return "/".join([_root_of(self.api_version), *steps, *([subresource] if subresource else [])])

    def spellings(self) -> set[str]:
        names = {self.plural, self.kind.lower(), *self.short_names}
        return names | {f"{name}.{end}" for name in names for end in (self.group, f"{self.version}.{self.group}")}

    def __str__(self) -> str:
        return f"{self.plural}.{self.group}" if self.group else self.plural


NAMESPACES = Resource("v1", "Namespace", "namespaces", namespaced=False)
NODES = Resource("v1", "Node", "nodes", namespaced=False)
PODS = Resource("v1", "Pod", "pods")
EVENTS = Resource("v1", "Event", "events")
SERVICES = Resource("v1", "Service", "services")
CONFIG_MAPS = Resource("v1", "ConfigMap", "configmaps")
LEASES = Resource("coordination.k8s.io/v1", "Lease", "leases")
SECRETS = Resource("v1", "Secret", "secrets")
SERVICE_ACCOUNTS = Resource("v1", "ServiceAccount", "serviceaccounts")
ENDPOINT_SLICES = Resource("discovery.k8s.io/v1", "EndpointSlice", "endpointslices")
CRDS = Resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", namespaced=False)


@dataclass
class Discovery:
    resources: list[Resource] = field(default_factory=list)  # core first; in a group, the preferred version first
    unavailable: list[str] = field(default_factory=list)  # API versions that are registered and do not answer

    def by_kind(self, api_version: str, kind: str) -> Resource | None:
        return next((item for item in self.resources if (item.api_version, item.kind) == (api_version, kind)), None)

    def by_name(self, spelling: str) -> Resource | None:
        """`deploy`, `Deployment`, `deployments.apps` or `deployments.v1.apps`."""
        return next((item for item in self.resources if spelling.lower() in item.spellings()), None)

    def preferred(self) -> list[Resource]:
        """One version of each kind."""
        first: dict[tuple[str, str], Resource] = {}
        for item in self.resources:
            first.setdefault((item.group, item.plural), item)
        return list(first.values())

    def api_versions(self) -> list[str]:
        return sorted({item.api_version for item in self.resources} | set(self.unavailable))


def discover(get: Callable[[str], Object]) -> Discovery:
    found = Discovery()
    for root in ("/api", "/apis"):
        listing = get(root)
        if listing.get("kind") == "APIGroupDiscoveryList":
            _add_aggregated(found, listing)
        else:
            _add_one_by_one(found, listing, get)
    return found


def _root_of(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def _add_aggregated(found: Discovery, listing: Object) -> None:
    for group in each(listing, "items"):
        for version in each(group, "versions"):
            api_version = f"{dig(group, 'metadata', 'name') or ''}/{version['version']}".lstrip("/")
            if version.get("freshness") == "Stale":
                found.unavailable.append(api_version)
                continue
            found.resources += [
                Resource(
                    api_version,
                    entry["responseKind"]["kind"],
                    entry["resource"],
                    entry.get("scope") == "Namespaced",
                    tuple(entry.get("verbs") or ()),
                    tuple(entry.get("shortNames") or ()),
                    tuple(sub["subresource"] for sub in each(entry, "subresources")),
                )
                for entry in each(version, "resources")
                if dig(entry, "responseKind", "kind")
            ]


def _add_one_by_one(found: Discovery, listing: Object, get: Callable[[str], Object]) -> None:
    """For servers before Kubernetes 1.27."""
    grouped = [version["groupVersion"] for group in each(listing, "groups") for version in each(group, "versions")]
    for api_version in listing.get("versions") or grouped:
        try:
            found.resources += _listed_resources(api_version, each(get(_root_of(api_version)), "resources"))
        except ApiError:
            found.unavailable.append(api_version)


def _listed_resources(api_version: str, entries: list[Object]) -> Iterator[Resource]:
    names = [entry["name"].partition("/") for entry in entries]
    for entry in entries:
        if "/" not in entry["name"]:
            yield Resource(
                api_version,
                entry["kind"],
                entry["name"],
                entry["namespaced"],
                tuple(entry.get("verbs") or ()),
                tuple(entry.get("shortNames") or ()),
                tuple(sub for plural, _, sub in names if sub and plural == entry["name"]),
            )
