# SPDX-License-Identifier: GPL-3.0-or-later
"""Changes to a declaration that break the objects which are already stored."""

from __future__ import annotations

from collections.abc import Iterator

from .model import Project

Served = dict[str, dict[str, str]]


def served_fields(project: Project) -> Served:
    return {
        f"{api.crd_name}/{api.version}": {
            field.path: field.type for root in (api.spec, api.status) for field in root.walk()
        }
        for api in project.apis
    }


def breaking_changes(before: Served, after: Served) -> Iterator[str]:
    for version, fields in before.items():
        if version not in after:
            yield f"{version} is no longer served: migrate or delete its objects before you deploy."
            continue
        for path, was, now in _differences(fields, after[version]):
            if now is None:
                yield f"{path} was removed from the served version {version}: stored objects lose its value."
            else:
                yield f"{path} changed type from {was} to {now} in the served version {version}: stored objects break."


def lost_with_stored_version(before: Served, after: Served, crd: str, was: str, now: str) -> Iterator[str]:
    for path, _, _ in _differences(before[f"{crd}/{was}"], after[f"{crd}/{now}"]):
        yield (
            f"{crd} is now stored as {now}, which lacks {path} as {was} has it. "
            "Preflight refuses the upgrade while a resource in the cluster has that field."
        )


def differences_between_versions(project: Project) -> Iterator[str]:
    served = served_fields(project)
    for stored in project.reconciled:
        for other in project.versions_of(stored):
            fields, kept = (served[f"{api.crd_name}/{api.version}"] for api in (other, stored))
            for path, _, _ in _differences(fields, kept):
                yield (
                    f"{path} of {other.kind} {other.version} is not the same in the stored version {stored.version}, "
                    "and nothing converts between them: its value will be lost."
                )


def _differences(before: dict[str, str], after: dict[str, str]) -> Iterator[tuple[str, str, str | None]]:
    """The outermost fields that are gone or have another type."""
    reported: list[str] = []
    for path, kind in sorted(before.items()):
        if after.get(path) != kind and not path.startswith(tuple(reported)):
            reported += [f"{path}.", f"{path}["]
            yield path, kind, after.get(path)
