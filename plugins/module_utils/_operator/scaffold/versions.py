# SPDX-License-Identifier: GPL-3.0-or-later
"""The versions of a kind: which one is stored, and how the fields of the others correspond to its fields."""

from __future__ import annotations

import copy
import graphlib
import re
from collections.abc import Iterator

from ..._base.suggest import did_you_mean
from .model import Api, Conversion, Field, Kind, Project
from .section import Section, refuse

_OF_THE_KIND = ("plural", "scope", "short_names", "categories", "status", "workload", "owns", "webhooks", "finalizer")
# The path of a field in one version -> the same field in another.
Counterparts = dict[str, Field]


def settle_versions(project: Project, sections: list[Section]) -> None:
    """The stored version is the one marked, else the first."""
    kinds: dict[tuple[str, str], list[tuple[Api, Section]]] = {}
    for api, section in zip(project.apis, sections):
        kinds.setdefault((api.short_group, api.kind), []).append((api, section))
    for versions in kinds.values():
        stored, declared = next((entry for entry in versions if entry[0].storage), versions[0])
        stored.storage = True
        for field in stored.status.walk():
            if field.renamed_from:
                refuse(declared.at(field.path), "has renamed_from, but all versions share one status: remove it")
        for api, section in versions:
            if api is not stored:
                _follow_stored(api, section, stored, declared)
        asked = "conversion" in declared.get("webhooks", list, [])
        if asked and len(versions) == 1:
            refuse(declared.at("webhooks"), f"has conversion, but {stored.kind} has one version: declare another")
        _plan_conversions(sorted(versions, key=lambda entry: _age(entry[0].version)), stored, asked)
    if project.language == "go":
        _refuse_import_cycle(project)


def _refuse_import_cycle(project: Project) -> None:
    """The Go package of a version imports that of the stored one, to convert to it."""
    imports: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for api in project.apis:
        if api.conversion:
            imports.add(api.resource.api_version, project.stored_version_of(api).resource.api_version)
    try:
        imports.prepare()
    except graphlib.CycleError as error:
        circle = " -> ".join(error.args[1])
        refuse("apis", f"convert in a circle ({circle}), which Go cannot compile: store these kinds in one version")


def _follow_stored(api: Api, section: Section, stored: Api, declared: Section) -> None:
    if api.storage:
        refuse(section.at("storage"), f"is also set on {stored.version}: keep it on one version")
    for key in _OF_THE_KIND:
        if key in section.data and section.data[key] != declared.data.get(key):
            refuse(section.at(key), f"differs from that of the stored version, {stored.version}: declare it there")
    ours = stored.resource
    api.resource = Kind(ours.group, api.version, ours.kind, ours.plural, ours.namespaced)
    api.status, api.short_names, api.categories = copy.deepcopy(stored.status), stored.short_names, stored.categories
    api.workload, api.webhooks, api.finalizer = None, [], ""


def _age(version: str) -> tuple[int, str, int]:
    """v1alpha1 comes before v1beta1, v1 and v2alpha1."""
    major, stage, minor = re.findall(r"v(\d+)([a-z]*)(\d*)", version)[0]
    return int(major), stage or "stable", int(minor or 0)


def _plan_conversions(versions: list[tuple[Api, Section]], stored: Api, asked: bool) -> None:
    # Each field is known by the version and path in which it first appeared.
    origins: dict[str, dict[str, tuple[str, str]]] = {}
    earlier = None
    for api, section in versions:
        before = dict(_predecessors(api.spec, earlier.spec if earlier else None, section))
        inherited: dict[str, tuple[str, str]] = origins[earlier.version] if earlier else {}
        origins[api.version] = {
            field.path: inherited[before[field.path].path] if field.path in before else (api.version, field.path)
            for field in api.spec.walk()
        }
        earlier = api

    def differences(source: Api, target: Api) -> dict[str, str]:
        by_origin = {origins[target.version][field.path]: field for field in target.spec.walk()}
        same = {path: by_origin[origin] for path, origin in origins[source.version].items() if origin in by_origin}
        return dict(_differences(source.spec, same))

    others = [api for api, _ in versions if api is not stored]
    plans = [Conversion(differences(api, stored), differences(stored, api)) for api in others]
    if asked or any(plan.to_stored or plan.from_stored for plan in plans):
        for api, plan in zip(others, plans):
            api.conversion = plan
    for api in others:
        _share_immutability(api, stored, origins)


def _share_immutability(api: Api, stored: Api, origins: dict[str, dict[str, tuple[str, str]]]) -> None:
    """The API server checks only the rules of the version that a client uses."""
    theirs = {origins[stored.version][field.path]: field for field in stored.spec.walk()}
    for field in api.spec.walk():
        if counterpart := theirs.get(origins[api.version][field.path]):
            field.immutable |= counterpart.immutable
            field.set_at_creation |= counterpart.set_at_creation


def _predecessors(field: Field, earlier: Field | None, section: Section) -> Iterator[tuple[str, Field]]:
    """For `field` and what it holds, the same field in the version before."""
    if earlier:
        yield field.path, earlier
    if field.element:
        yield from _predecessors(field.element, earlier.element if earlier else None, section)
    renamed = [child.renamed_from for child in field.fields]
    for child in field.fields:
        before = earlier.child(child.renamed_from or child.name) if earlier else None
        if child.renamed_from:
            place = section.at(child.path)
            if before is None:
                hint = did_you_mean(child.renamed_from, [old.name for old in earlier.fields] if earlier else [])
                advice = hint or " Keep that version declared beside this one, or remove renamed_from"
                refuse(place, f"is renamed from {child.renamed_from}, which the version before lacks.{advice}")
            if renamed.count(child.renamed_from) > 1:
                refuse(place, f"is one of two fields that are renamed from {child.renamed_from}: keep one")
            if _shape(before) != _shape(child):
                advice = "remove renamed_from, and convert it in the place marked for that in the code"
                refuse(place, f"is renamed from {before.name}, which has another type: {advice}")
        elif before and (child.name in renamed or _shape(before) != _shape(child)):
            before = None
        yield from _predecessors(child, before, section)


def _shape(field: Field) -> list[str]:
    return [field.builtin or field.type, *(_shape(field.element) if field.element else ())]


def _differences(field: Field, counterparts: Counterparts) -> Iterator[tuple[str, str]]:
    for child in [field.element] if field.element else field.fields:
        other = counterparts.get(child.path)
        if other is None:
            yield child.path, ""
            continue
        if other.name != child.name and child is not field.element:
            yield child.path, other.name
        yield from _differences(child, counterparts)
