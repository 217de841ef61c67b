# SPDX-License-Identifier: GPL-3.0-or-later
"""Every place where a release names an image."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..._base.fields import value_at
from ..._base.findings import ObjectRef
from ..._base.image_names import ImageName, parse_image_name
from ..._base.objects import Object, mapping, pod_template
from ..._clients.helm.rendered import RenderedObject, RenderedRelease
from ..._clients.helm.set_syntax import ValuePath
from ..._clients.helm.values import leaves
from ..._snapshot.kinds import is_custom, kind_of

_CONTAINER_LISTS = ("containers", "initContainers", "ephemeralContainers")
_TAGGED = re.compile(r"[^:\s]+(:\d+/[^:\s]+)?:\S+")


@dataclass(frozen=True, eq=False)
class ImageUse:
    text: str
    image: ImageName | None  # None when the text is no image reference
    item: RenderedObject
    namespace: str
    field: ValuePath
    spec: Object  # the pod spec, or the part of a custom resource that stands for one
    role: str  # "container web"
    policy: str
    certain: bool  # false in a custom resource, whose operator decides what is pulled

    @property
    def ref(self) -> ObjectRef:
        return ObjectRef(self.item.kind, self.item.name, self.namespace, self.item.api_version)

    def __str__(self) -> str:
        hook = f" ({', '.join(self.item.hooks)} hook)" if self.item.hooks else ""
        return f"{self.role} of {self.item.kind} {self.item.name}{hook}"


def image_uses(release: RenderedRelease) -> Iterator[ImageUse]:
    for item in release.objects:
        custom = is_custom(kind_of(item.obj))
        if not custom and not pod_template(item.obj):
            continue
        for field, value in leaves(mapping(item.obj, "spec"), ("spec",), into_lists=True):
            found = _place_of(item.obj, field, value, custom)
            if found:
                spec_field, role = found
                holder, image = mapping(value_at(item.obj, field[:-1])), parse_image_name(value)
                policy = holder.get("imagePullPolicy") or holder.get("pullPolicy")
                policy = policy or ("Always" if image and image.tag == "latest" else "IfNotPresent")
                spec, namespace = mapping(value_at(item.obj, spec_field)), item.namespace or release.namespace
                yield ImageUse(str(value), image, item, namespace, field, spec, role, str(policy), not custom)


def _place_of(obj: Object, field: ValuePath, value: object, custom: bool) -> tuple[ValuePath, str] | None:
    """Where the pod spec is and what the image is for, if this field holds an image."""
    # An empty or blank image is filled by a trigger or a webhook, or else refused in the dry run.
    if not isinstance(value, str) or not value.strip():
        return None
    if field[-1] == "image" and field[-3:-2] and field[-3] in _CONTAINER_LISTS:
        kind = "init container" if field[-3] == "initContainers" else "container"
        # Istio's injector replaces `auto`.
        return None if value == "auto" else (field[:-3], f"{kind} {value_at(obj, (*field[:-1], 'name'))}")
    if field[-2:] == ("image", "reference") and field[-4:-3] == ("volumes",):
        return field[:-4], f"volume {value_at(obj, (*field[:-2], 'name'))}"
    names_image = field[-1] in ("image", "imageName") or str(field[-1]).endswith("Image")
    if custom and names_image and _TAGGED.fullmatch(value) and parse_image_name(value):
        return field[:-1], f"field {field[-1]}"
    return None
