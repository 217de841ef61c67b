# SPDX-License-Identifier: GPL-3.0-or-later
"""Changes to a CustomResourceDefinition that take data from the custom resources which exist already."""

from __future__ import annotations

from collections.abc import Iterator

from ..._snapshot.kinds import CRD
from ..._snapshot.questions import LostFields
from ..facts.view import View
from ..rule import BEFORE_INSTALL, Cause, rule
from ..wording import listed

CODES = {"crd-drops-live-fields": "The new schema of a CRD lacks a field that existing custom resources have."}


@rule(BEFORE_INSTALL)
def dropped_fields(view: View) -> Iterator[Cause]:
    """The API server accepts such a CRD, and silently prunes the field from each resource on its next write."""
    for item in view.install.of_kind(CRD):
        if item.is_in_crds_folder or not view.live(item.key):  # Helm never upgrades a CRD from crds/
            continue
        if lost := view.answer(LostFields(item)):
            resources = sorted({name for names in lost.values() for name in names})
            yield Cause(
                "crd-drops-live-fields",
                item.obj,
                f"The new CRD {item.key.name} lacks {listed(sorted(lost))}, or gives it another type. "
                f"These resources in the cluster would lose that data: {listed(resources)}.",
                "Keep the field in the stored version, or add a conversion webhook. "
                "If the data may go, remove the field from these resources first.",
                field=("spec", "versions"),
            )
