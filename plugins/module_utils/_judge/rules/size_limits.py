# SPDX-License-Identifier: GPL-3.0-or-later
"""Limits of Helm and the API server that no dry run reaches."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.findings import Source
from ..._base.objects import dig
from ..._snapshot.questions import RecordSize
from ..facts.view import View
from ..rule import BEFORE_INSTALL, Cause, rule
from ..wording import listed

CODES = {
    "name-too-long": "A StatefulSet's name is too long for the labels of its pods.",
    "release-too-large": "Helm's record of the release does not fit into a Secret.",
}

_KIB = 1024
LARGEST_RECORD = 1024 * _KIB  # the data of a Secret
_LARGEST_OBJECT = 1536 * _KIB  # etcd's default for one request
_LARGEST_ANNOTATIONS = 256 * _KIB
_ESTIMATE_ERROR = 0.05
# A label value has 63 characters, and controller-revision-hash adds a hyphen and up to 10 to the name.
_LONGEST_STATEFUL_SET_NAME = 52


@rule(BEFORE_INSTALL)
def release_size(view: View) -> Iterator[Cause]:
    record = view.answer(RecordSize())
    if record and record.size > LARGEST_RECORD * (1 - _ESTIMATE_ERROR):
        is_certain = record.size > LARGEST_RECORD * (1 + _ESTIMATE_ERROR)
        parts = listed(f"{name} ({size // _KIB} KiB)" for name, size in record.largest_parts)
        yield Cause(
            "release-too-large",
            view.install.release,
            f"Helm's record of the release would take about {record.size // _KIB} KiB, and its Secret holds at most "
            f"1024 KiB (1 MiB). The largest parts are {parts}.",
            "List files that the chart does not need in .helmignore, or move large CRDs into a chart of their own.",
            severity="error" if record.size > LARGEST_RECORD else "warning",
            confidence="proven" if is_certain else "likely",
            source=Source(record.largest_file) if record.largest_file else None,
        )


@rule(BEFORE_INSTALL)
def object_sizes(view: View) -> Iterator[Cause]:
    for item in view.install.objects:
        takes = f"{item.title} takes {item.size // _KIB} KiB"
        # A Secret or ConfigMap has a lower limit of its own, which its dry run meets.
        if item.size > _LARGEST_OBJECT and item.kind not in ("Secret", "ConfigMap"):
            summary = f"{takes}, and etcd stores at most 1536 KiB by default."
            fix = "Make it smaller; in a CRD, drop descriptions or old versions."
            yield Cause("object-too-large", item.obj, summary, fix, confidence="likely")
        elif item.size > _LARGEST_ANNOTATIONS and not view.install.is_chart:
            summary = f"{takes}, and kubectl apply copies it into an annotation of at most 256 KiB."
            yield Cause("object-too-large", item.obj, summary, "Use kubectl apply --server-side.", severity="warning")


@rule(BEFORE_INSTALL)
def name_lengths(view: View) -> Iterator[Cause]:
    for item in view.install.of_kind("StatefulSet"):
        if len(item.name) > _LONGEST_STATEFUL_SET_NAME and dig(item.obj, "spec", "replicas") != 0:
            yield Cause(
                "name-too-long",
                item.obj,
                f"{item.title} has a name of {len(item.name)} characters. Above {_LONGEST_STATEFUL_SET_NAME} its pods "
                "are refused, because their label controller-revision-hash would have more than 63.",
                f"Shorten the release's name, or cut the name with `trunc {_LONGEST_STATEFUL_SET_NAME}`.",
                field=("metadata", "name"),
            )
