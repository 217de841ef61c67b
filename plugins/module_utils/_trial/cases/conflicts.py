# SPDX-License-Identifier: GPL-3.0-or-later
"""What a case uses in a cluster, and therefore which cases must not run at the same time."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..._base.errors import SeatrialError
from ..._base.findings import ObjectRef
from ..._base.objects import Object, annotations_of, dig, each, group_of, mapping, pod_template
from ..._base.selectors import format_selector
from ..._clients.helm.history import read_history
from ..._judge.health.assess import is_built_in_group
from ..._release.chart import Chart
from ..._release.labels import is_throwaway
from ..stages import scenarios
from ..trial import Trial

Place = tuple[str, ...]

_DEFAULT_CLASS = ("storageclass.kubernetes.io/is-default-class", "ingressclass.kubernetes.io/is-default-class")
_AFFECT_EVERY_REQUEST = ("APIService", "ValidatingAdmissionPolicyBinding", "MutatingAdmissionPolicyBinding")


@dataclass(frozen=True)
class Reservation:
    owns: frozenset[Place] = frozenset()  # it creates or removes these
    uses: frozenset[Place] = frozenset()  # it needs these to stay as they are
    alone: bool = False  # it changes what the cluster does with others' objects

    def __or__(self, other: Reservation) -> Reservation:
        return Reservation(self.owns | other.owns, self.uses | other.uses, self.alone or other.alone)

    def conflicts_with(self, other: Reservation) -> bool:
        return self.alone or other.alone or bool(self.owns & (other.owns | other.uses) or self.uses & other.owns)


def reservation_for_trial(trial: Trial) -> Reservation:
    """Covers the prerequisites, the chart, the chart to upgrade from, and the scenarios."""
    charts, reservation = [*trial.chart.goes_after, trial.chart], Reservation()
    if trial.options.upgrade_from:
        charts.append(Chart(trial.context, trial.options.upgrade_from, trial.chart.goes_after))
    for chart in charts:
        with contextlib.suppress(SeatrialError):  # its stage will say what is wrong
            reservation |= _reservation_for_chart(trial, chart)
    if trial.options.wants("scenarios"):
        from ..._scenario.scheduling import footprint_of

        for scenario in scenarios.load(trial):
            footprint = footprint_of(scenario, trial.release.client.discovery())
            reservation |= Reservation(footprint.changes, footprint.uses, footprint.alone)
    return reservation


def _reservation_for_chart(trial: Trial, chart: Chart) -> Reservation:
    cluster, content = trial.release.cluster, chart.rendered
    namespace, home = trial.namespace_of(chart), trial.release.namespace
    items = [item for item in (*content.crds, *content.objects) if item.name]
    reservation = reservation_for(zip(cluster.refs(items, namespace), (item.obj for item in items)), home)
    if chart not in trial.chart.goes_after or chart.plain:
        return reservation
    history = read_history(cluster.client, chart.options.name, namespace)
    if history and not is_throwaway(history):  # no case owns this prerequisite, so all may use it at once
        return Reservation(uses=reservation.owns)
    return reservation | Reservation(owns=frozenset({("namespace", namespace)} - {("namespace", home)}))


def reservation_for(placed: Iterable[tuple[ObjectRef, Object]], namespace: str) -> Reservation:
    """`placed` holds each object with its place in the cluster. `namespace` is the release's."""
    items = list(placed)
    groups = {str(dig(obj, "spec", "group")) for ref, obj in items if ref.kind == "CustomResourceDefinition"}
    owns = {place for ref, obj in items for place in _owned(ref, obj)}
    uses: set[Place] = {("namespace", ref.namespace) for ref, _ in items if ref.namespace not in ("", namespace)}
    uses |= {("kind", group, ref.kind) for ref, _ in items if not is_built_in_group(group := group_of(ref.api_version))}
    return Reservation(frozenset(owns), frozenset(uses), any(_affects_others(obj, groups) for _, obj in items))


def _owned(ref: ObjectRef, obj: Object) -> Iterator[Place]:
    # A cluster-scoped object has the same key as in a scenario's footprint.
    yield (ref.kind.lower(), ref.namespace, ref.name) if ref.namespace else (ref.kind.lower(), ref.name)
    if ref.kind == "CustomResourceDefinition":
        yield "kind", str(dig(obj, "spec", "group")), str(dig(obj, "spec", "names", "kind"))
    if ref.kind == "Service":
        yield from (("node port", str(port["nodePort"])) for port in each(obj, "spec", "ports") if port.get("nodePort"))
        if selector := mapping(obj, "spec", "selector"):  # in a shared namespace, it would reach the other's pods
            yield "selector", ref.namespace, format_selector(selector)
    if ref.kind == "Ingress":  # ingress-nginx refuses a second one for a host and path
        yield from (("ingress host", str(rule["host"])) for rule in each(obj, "spec", "rules") if rule.get("host"))
    pod = mapping(pod_template(obj), "spec")
    for container in each(pod, "containers") + each(pod, "initContainers"):
        for port in each(container, "ports"):
            if number := port.get("hostPort") or (pod.get("hostNetwork") and port.get("containerPort")):
                yield "host port", str(number)


def _affects_others(obj: Object, own_groups: set[str]) -> bool:
    if str(obj.get("kind")).endswith("WebhookConfiguration"):
        # Without rules, its operator fills them in.
        groups = [set(rule.get("apiGroups") or "*") for hook in each(obj, "webhooks") for rule in each(hook, "rules")]
        return not groups or not all(watched <= own_groups for watched in groups)
    is_default = obj.get("globalDefault") or any(annotations_of(obj).get(key) == "true" for key in _DEFAULT_CLASS)
    return obj.get("kind") in _AFFECT_EVERY_REQUEST or bool(is_default)
