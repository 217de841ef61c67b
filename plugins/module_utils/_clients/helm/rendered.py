# SPDX-License-Identifier: GPL-3.0-or-later
"""What a chart renders to: objects in the order in which Helm creates them, with their templates."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ..._base.helm_metadata import HOOK, HOOK_DELETE_POLICY, HOOK_WEIGHT, RESOURCE_POLICY
from ..._base.objects import Object, annotations_of, name_of, namespace_of

HOOK_EVENTS = (
    *(f"{when}-{verb}" for verb in ("install", "upgrade", "rollback", "delete") for when in ("pre", "post")),
    "test",
)


def is_kept(obj: Object) -> bool:
    """Whether the chart asks Helm to leave this object in place at uninstall."""
    return str(annotations_of(obj).get(RESOURCE_POLICY, "")).strip().lower() == "keep"


def _words(annotation: object) -> tuple[str, ...]:
    return tuple(word.strip().lower() for word in str(annotation or "").split(",") if word.strip())


@dataclass(frozen=True)
class RenderedObject:
    obj: dict[str, Any]
    template: str = ""  # relative to the chart: templates/web.yaml, charts/db/templates/db.yaml
    hooks: tuple[str, ...] = ()  # phases such as pre-install or test; empty for an ordinary object
    weight: int = 0
    duplicate_keys: tuple[str, ...] = ()

    @classmethod
    def of(cls, obj: dict[str, Any], template: str = "") -> RenderedObject:
        annotations = annotations_of(obj)
        phases = tuple("test" if phase == "test-success" else phase for phase in _words(annotations.get(HOOK)))
        try:
            weight = int(annotations.get(HOOK_WEIGHT, 0))
        except (TypeError, ValueError):
            weight = 0  # as Helm does
        return cls(obj, template, phases, weight)

    @property
    def api_version(self) -> str:
        return str(self.obj.get("apiVersion") or "")

    @property
    def kind(self) -> str:
        return str(self.obj.get("kind") or "")

    @property
    def name(self) -> str:
        return name_of(self.obj)

    @property
    def namespace(self) -> str | None:
        """The namespace as written; Helm fills in the release's where a namespaced object has none."""
        return namespace_of(self.obj) or None

    @property
    def delete_policies(self) -> tuple[str, ...]:
        return _words(annotations_of(self.obj).get(HOOK_DELETE_POLICY)) or ("before-hook-creation",)


@dataclass(frozen=True)
class RenderedRelease:
    name: str
    namespace: str
    chart: dict[str, Any] = field(default_factory=dict)  # Chart.yaml; empty for plain manifests
    objects: tuple[RenderedObject, ...] = ()  # ordinary objects in install order, then the hooks
    crds: tuple[RenderedObject, ...] = ()  # from crds/ folders: created first, never upgraded or removed
    chart_dir: str | None = None  # unpacked, with its dependencies; None for plain manifests
    unknown_hooks: tuple[str, ...] = ()  # values of helm.sh/hook for which Helm left an object out
    values: dict[str, Any] = field(default_factory=dict, repr=False)  # the user's, merged; may hold secrets

    @property
    def resources(self) -> list[RenderedObject]:
        """The objects that are not hooks."""
        return [item for item in self.objects if not item.hooks]

    @property
    def without_tests(self) -> list[RenderedObject]:
        """The objects and hooks, except those that only `helm test` creates."""
        return [item for item in self.objects if item.hooks != ("test",)]

    def hooks(self, phase: str) -> list[RenderedObject]:
        """The hooks of one phase in the order in which Helm runs them: by weight, then name, then kind."""
        return sorted((item for item in self.objects if phase in item.hooks), key=lambda item: (item.weight, item.name))

    @property
    def own_namespace(self) -> RenderedObject | None:
        """The release's namespace, where the chart renders it as an ordinary object."""
        return next((item for item in self.resources if (item.kind, item.name) == ("Namespace", self.namespace)), None)

    def inventory(self) -> dict[str, Any]:
        everything = (*self.crds, *self.objects)
        return {
            "count": len(everything),
            "kinds": dict(sorted(Counter(item.kind for item in everything).items())),
            "objects": [
                {
                    "api_version": item.api_version,
                    "kind": item.kind,
                    "name": item.name,
                    "namespace": item.namespace,
                    "template": item.template,
                    "hooks": list(item.hooks),
                }
                for item in everything
            ],
        }
