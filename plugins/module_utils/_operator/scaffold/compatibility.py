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
    if f"{crd}/{was}" in after:
        return  # The conversion webhook keeps its fields.
    for path, _, _ in _differences(before[f"{crd}/{was}"], after[f"{crd}/{now}"]):
        yield (
            f"{crd} is now stored as {now}, which lacks {path} as {was} has it. "
            "Preflight refuses the upgrade while a resource in the cluster has that field."
        )


def unfilled_by_conversion(project: Project) -> Iterator[str]:
    """A required field that the other version lacks is empty after conversion."""
    for stored in project.converted:
        for other in project.versions_of(stored):
            if not other.conversion:
                continue
            directions = ((stored, other, other.conversion.from_stored), (other, stored, other.conversion.to_stored))
            for api, lacking, changes in directions:
                for field in api.spec.walk():
                    if changes.get(field.path) == "" and not field.may_be_unset:
                        yield (
                            f"{field.path} is required in {api.kind} {api.version}, and {lacking.version} has no "
                            "counterpart: give it a default, or fill it in where the conversion's code says so."
                        )


def _differences(before: dict[str, str], after: dict[str, str]) -> Iterator[tuple[str, str, str | None]]:
    """The outermost fields that are gone or have another type."""
    reported: list[str] = []
    for path, kind in sorted(before.items()):
        if after.get(path) != kind and not path.startswith(tuple(reported)):
            reported += [f"{path}.", f"{path}["]
            yield path, kind, after.get(path)
