# SPDX-License-Identifier: GPL-3.0-or-later
"""A custom resource that its controller ignores, set beside those of its kind that it reconciles."""

from __future__ import annotations

import re

from ..._base.objects import Object, annotations_of, labels_of, name_of
from ..._snapshot.kinds import key_of
from ..facts.view import View
from ..rule import LONG_WAIT, Cause
from ..wording import listed, pairs, title

CODES = {
    "resource-not-selected": "A custom resource has no status, and lacks a label that the reconciled ones all have.",
}

# These say which tool installed an object.
_OF_INSTALLERS = re.compile(
    r"^(app\.kubernetes\.io|helm\.sh|argocd\.argoproj\.io|[\w.]*fluxcd\.io)/|^(chart|heritage)$"
)


def not_selected(view: View, resource: Object) -> Cause | None:
    kind, namespace, _ = key_of(resource)
    reconciled, shared = view.cached(("shared marks", kind, namespace), lambda: _shared_marks(view, kind, namespace))
    own = _marks(resource)
    # One neighbour's value is no convention: it may be its own name.
    lacking = {key: value for key, value in shared.items() if key not in own or (own[key] != value and reconciled[1:])}
    if not lacking:
        return None
    differing = {key: own[key] for key in lacking if key in own}
    return Cause(
        "resource-not-selected",
        resource,
        f"{title(resource)} has no status, although its operator has reconciled {resource['kind']} "
        f"{listed(map(name_of, reconciled))}. Unlike those, it does not have {pairs(lacking)} in its metadata."
        + (f" It has {pairs(differing)}." if differing else ""),
        f"Set {pairs(lacking)} on it too, if the operator selects objects by that.",
        confidence="likely",
        fail_after=3 * LONG_WAIT,
        caused_by=[key_of(resource)],
    )


def _shared_marks(view: View, kind: str, namespace: str) -> tuple[list[Object], Object]:
    reconciled = [obj for obj in view.loaded(kind, namespace) if obj.get("status")]
    marks = [set(_marks(obj).items()) for obj in reconciled]
    return reconciled, dict(sorted(set.intersection(*marks))) if marks else {}


def _marks(obj: Object) -> Object:
    """What an operator may select by: labels, and annotations that name a class."""
    classes = {key: value for key, value in annotations_of(obj).items() if str(key).lower().endswith("class")}
    return {key: str(value) for key, value in {**labels_of(obj), **classes}.items() if not _OF_INSTALLERS.search(key)}
