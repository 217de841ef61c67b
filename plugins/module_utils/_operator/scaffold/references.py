# SPDX-License-Identifier: GPL-3.0-or-later
"""References between declared kinds: what each refers to, and which resources a sample needs before it."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.errors import present
from ..._base.suggest import did_you_mean
from .model import Api, Field, Project, Workload
from .section import Section, refuse


def settle_references(project: Project, sections: list[Section]) -> None:
    for api, section in zip(project.apis, sections):
        for field in api.references:
            field.refers_to = _target(project, api, field, section.at(field.path)).resource
    for api, section in zip(project.apis, sections):
        _refuse_circle(project, [api], section)
        if api.workload:
            _check_uses(project, api, api.workload, section.at("workload"))


def prerequisites(project: Project, api: Api) -> list[tuple[Api, str]]:
    """The resources that the sample of `api` waits for, with their names. Each comes after those that it needs."""
    needed: list[tuple[Api, str]] = []
    for target, name in _named_by_sample(project, api):
        needed += [entry for entry in (*prerequisites(project, target), (target, name)) if entry not in needed]
    return needed


def _named_by_sample(project: Project, api: Api) -> Iterator[tuple[Api, str]]:
    for field in api.references:
        if name := api.sample.get(field.name, field.default):
            yield project.api_of(field.refers_to), name


def _target(project: Project, api: Api, field: Field, place: str) -> Api:
    wanted = present(field.refers_to)
    found = [
        other
        for other in project.reconciled
        if other.kind == wanted.kind and wanted.group in ("", other.short_group, other.resource.group)
    ]
    if not found:
        hint = did_you_mean(wanted.kind, [other.kind for other in project.reconciled]) or " Declare it in apis"
        refuse(place, f"refers to {wanted.kind}, which is not a declared kind.{hint}")
    if len(found) > 1:
        refuse(place, f"refers to {wanted.kind}, which several groups have: add group")
    if found[0].resource.namespaced and not api.resource.namespaced:
        refuse(place, f"refers to {wanted.kind}, which needs a namespace that a {api.kind} lacks: change a scope")
    return found[0]


def _refuse_circle(project: Project, chain: list[Api], section: Section) -> None:
    for target, _ in _named_by_sample(project, chain[-1]):
        if target in chain:
            circle = " -> ".join(api.kind for api in (*chain, target))
            advice = "make one reference optional, and leave it out of the sample"
            refuse(section.at("spec"), f"has references that wait for each other ({circle}): {advice}")
        _refuse_circle(project, [*chain, target], section)


def _check_uses(project: Project, api: Api, workload: Workload, place: str) -> None:
    def theirs(field: Field) -> Workload:
        target = project.api_of(field.refers_to)
        if not target.workload or target.resource.namespaced != api.resource.namespaced:
            refuse(place, f"uses {field.name}, but a {target.kind} has no workload in the same namespace: remove that")
        return target.workload

    for variable in workload.env:
        if variable.service_of and not theirs(variable.service_of).has_service:
            refuse(f"{place}.env", f"sets {variable.name} from a Service that is not there: give that workload a port")
        if variable.secret_of and variable.secret not in [one.name for one in theirs(variable.secret_of).secrets]:
            refuse(
                f"{place}.env", f"sets {variable.name} from the secret {variable.secret}: declare it in that workload"
            )
    for volume in workload.volumes:
        if volume.volume_of and volume.name not in [claim.name for claim in theirs(volume.volume_of).claims]:
            refuse(f"{place}.volumes", f"mounts {volume.name} of {volume.volume_of.name}: declare it in that workload")
