# SPDX-License-Identifier: GPL-3.0-or-later
"""A Snapshot as rules see it: indexed, and recording each question that it cannot answer."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import Any, TypeVar

from ..._base.findings import Gap
from ..._base.helm_metadata import HOOK, RELEASE_NAME, RELEASE_NAMESPACE
from ..._base.objects import (
    Object,
    annotations_of,
    dig,
    each,
    epoch,
    labels_of,
    mapping,
    name_of,
    namespace_of,
    pod_template,
)
from ..._base.selectors import parse_selector, requirements, selects
from ..._snapshot.install import Install, Rendered
from ..._snapshot.kinds import CRD, KNOWN, Key, key_of, key_of_ref, kind_name, kind_of
from ..._snapshot.needs import Access, Listing, LogOf, Need, Question
from ..._snapshot.snapshot import Snapshot
from ..health.assess import assess
from ..health.state import Health
from ..messages.log_lines import Line, parse_log
from .container_state import Container, serving_containers
from .workloads import Workload, created, group_workloads, without_identical_pods

T = TypeVar("T")

MOST_HEALTHY_WORKLOADS = 40
_DEEPEST_OWNER = 8


class View:
    def __init__(self, snapshot: Snapshot, healthy_logs: bool = True) -> None:
        self.snapshot = snapshot
        self.before_install = snapshot.install is not None
        self.healthy_logs = healthy_logs  # whether the logs of pods that run well are worth asking for
        self.now = snapshot.taken_at
        self.needs: dict[Need, bool] = {}  # in the order asked; true when its absence leaves a gap
        self.gaps: list[Gap] = []
        self._covered: dict[tuple[str, str], bool] = {}
        self._shared: dict[Hashable, Any] = {}
        self._parsed: dict[LogOf, list[Line]] = {}

    def _ask(self, need: Need, essential: bool = True) -> bool:
        if self.snapshot.knows(need):
            return True
        self.needs[need] = essential or self.needs.get(need, False)
        return False

    def cached(self, key: Hashable, work: Callable[[], T]) -> T:
        """Computes a value once, for results that thousands of workloads share."""
        if key not in self._shared:
            self._shared[key] = work()
        result: T = self._shared[key]
        return result

    def covers(self, kind: str, namespace: str = "") -> bool:
        if (kind, namespace) not in self._covered:
            self._covered[kind, namespace] = self._ask(Listing(kind, _place(kind, namespace)))
        return self._covered[kind, namespace]

    def all(self, kind: str, namespace: str = "") -> list[Object]:
        self.covers(kind, namespace)
        return self.loaded(kind, _place(kind, namespace))

    def loaded(self, kind: str, namespace: str = "") -> list[Object]:
        """The objects of a kind that have been read. Unlike `all`, this never asks for more."""
        return self.cached((kind, namespace), lambda: self.snapshot.of_kind(kind, namespace))

    def get(self, kind: str, namespace: str, name: str) -> Object | None:
        found = self.snapshot.get(Key(kind, _place(kind, namespace), name))
        if found is None:
            self._ask(self._listing_for(kind, namespace, name))
        return found

    def absent(self, kind: str, namespace: str, name: str) -> bool:
        """True only when it is known not to exist."""
        return self.get(kind, namespace, name) is None and self.snapshot.covers(
            Listing(kind, _place(kind, namespace), name)
        )

    @staticmethod
    def _listing_for(kind: str, namespace: str, name: str) -> Listing:
        too_big_to_list = kind in ("CustomResourceDefinition", "Namespace")
        return Listing(kind, _place(kind, namespace), name if too_big_to_list else "")

    def names(self, kind: str, namespace: str = "") -> list[str]:
        return [name_of(obj) for obj in self.all(kind, namespace)]

    def namespaces_with(self, kind: str, name: str) -> list[str]:
        """The namespaces that have an object of this name. It is only a hint, so not knowing leaves no gap."""
        self._ask(Listing(kind, "", name), essential=False)
        return self.cached(
            (kind, "named", name), lambda: [namespace_of(o) for o in self.loaded(kind) if name_of(o) == name]
        )

    def load_namespace(self, namespace: str) -> bool:
        """Ask for a whole namespace, because a chain of causes leads into it."""
        return self.covers("Pod", namespace) and self.covers("Deployment", namespace)

    def is_namespace_loaded(self, obj: Object) -> bool:
        """Whether the pods around an object were read, which is not so for one that was fetched as a hint."""
        place = namespace_of(obj)
        entered = self.cached(("entered", place), lambda: self.snapshot.covers(Listing("Pod", place)))
        return entered or key_of(obj) in self.snapshot.planned

    def answer(self, question: Question[T], essential: bool = True) -> T | None:
        """None until it is answered, and where the collector does not try such things."""
        if type(question) in self.snapshot.askable:
            self._ask(question, essential)
        answer: T | None = self.snapshot.answers.get(question)
        return answer

    @property
    def install(self) -> Install:
        """Before an install, `get` and `all` give the objects as they will be, and `live` as they are now."""
        return self.snapshot.planned_install()

    def live(self, key: Key) -> Object | None:
        return self.snapshot.live(key) if self.was_looked_up(key) else None

    def is_new(self, key: Key) -> bool:
        """True only when it is known not to be on the cluster now."""
        return self.was_looked_up(key) and self.snapshot.is_absent(key)

    def was_looked_up(self, key: Key) -> bool:
        """Whether the cluster has been asked for an object, with or without success."""
        is_valid_name = key.name and "/" not in key.name
        return not is_valid_name or self._ask(Listing(*key)) or Listing(*key) in self.snapshot.refused

    def before_release(self, key: Key) -> Object | None:
        """What is there before the release's first object is created."""
        return self.install.prerequisites.get(key) or self.live(key)

    def rendered_backends(self, service: Key) -> list[Rendered]:
        """The workloads of the release that a Service selects."""
        backends = self.backends(self.snapshot.get(service) or {})
        return [item for item in (self.install.rendered_as(backend.obj) for backend in backends) if item]

    def health(self, obj: Object) -> Health:
        declarations = self.snapshot.scope.custom_health
        return self.cached(("health", id(obj)), lambda: assess(obj, self._crd_of(kind_of(obj)), declarations))

    def _crd_of(self, kind: str) -> Object | None:
        """Its printer columns are only a help, so not knowing them leaves no gap."""
        name = self.snapshot.definitions.get(kind)
        is_read = name and self._ask(Listing(CRD, "", name), essential=False)
        return self.snapshot.get(Key(CRD, "", name)) if name and is_read else None

    def age(self, obj: Object) -> float:
        return self.now - created(obj) if created(obj) else 0.0

    def since(self, timestamp: object) -> float:
        return self.now - (epoch(timestamp) or 0.0)

    def events(self, obj: Object, *reasons: str) -> list[Object]:
        """Newest first. Events outlive their cause, so a rule first checks that the object is in trouble now."""
        found = self._events_by_uid.get(dig(obj, "metadata", "uid"), [])
        return sorted((e for e in found if not reasons or e.get("reason") in reasons), key=event_time, reverse=True)

    def warnings(self, obj: Object) -> list[Object]:
        return [event for event in self.events(obj) if event.get("type") == "Warning"]

    def container_events(self, container: Container, *reasons: str) -> list[Object]:
        events = (event for pod in container.pods[:5] for event in self.events(pod, *reasons))
        return [e for e in events if f"{{{container.name}}}" in (dig(e, "involvedObject", "fieldPath") or "")]

    @cached_property
    def _events_by_uid(self) -> dict[str, list[Object]]:
        index: dict[str, list[Object]] = {}
        for event in self.loaded("Event"):
            index.setdefault(dig(event, "involvedObject", "uid") or "", []).append(event)
        return index

    def log(self, container: Container) -> list[Line]:
        """The log of its last crash if it is crashing, or else of its current run."""
        if not container.ended and container.running_for is None:
            return []
        previous = container.has_crashed and container.running_for is not None
        need = LogOf(container.namespace, name_of(container.pod), container.name, previous)
        if need not in self._parsed:
            self._parsed[need] = parse_log(self.snapshot.logs[need]) if self._ask(need) else []
        return self._parsed[need]

    def allowed(self, access: Access, essential: bool = True) -> bool | None:
        return self.snapshot.reviews[access] if self._ask(access, essential) else None

    @cached_property
    def workloads(self) -> list[Workload]:
        return group_workloads(self.snapshot)

    @cached_property
    def active(self) -> list[Workload]:
        """The workloads to judge."""
        judged = (workload for workload in self.workloads if self.is_judged(workload.obj))
        active = [workload for workload in judged if workload.desired_replicas and workload.template]
        return active if self.before_install or self.snapshot.scope.narrowed else without_identical_pods(active)

    def judged(self, kind: str) -> list[Object]:
        return [obj for obj in self.loaded(kind) if self.is_judged(obj)]

    def is_judged(self, obj: Object) -> bool:
        if self.before_install:
            return key_of(obj) in self.snapshot.planned
        return not namespace_of(obj) or self.is_namespace_loaded(obj)

    @cached_property
    def healthy_containers(self) -> list[Container]:
        """The healthy containers whose logs are read too: those of one pod for each workload, up to a limit."""
        serving = [w for w in self.active if self.healthy_logs and w.ready_pods and self.in_scope(w.obj)]
        serving.sort(key=lambda workload: workload.account == "default")
        if len(serving) > MOST_HEALTHY_WORKLOADS:
            reason = f"one diagnosis reads those of at most {MOST_HEALTHY_WORKLOADS}; narrow its scope"
            self.gaps.append(Gap(f"the logs of {len(serving) - MOST_HEALTHY_WORKLOADS} healthy workloads", reason))
        return [
            container for workload in serving[:MOST_HEALTHY_WORKLOADS] for container in serving_containers(workload)
        ]

    def log_if_loaded(self, container: Container) -> list[Line]:
        """A healthy container's log, if it is among those read."""
        need = LogOf(container.namespace, name_of(container.pod), container.name)
        return self.log(container) if self.snapshot.knows(need) else []

    def workloads_in(self, namespace: str) -> list[Workload]:
        self.load_namespace(namespace)
        return self._workloads_by_label.get((namespace, "", ""), [])

    def workload_of(self, obj: Object) -> Workload | None:
        return self._workloads_by_member.get(id(obj))

    def selected(self, namespace: str, selector: Object) -> list[Workload]:
        """The workloads whose template or pods a selector matches."""
        self.load_namespace(namespace)
        exact = [t for t in requirements(selector) if t.get("operator") == "In" and len(t.get("values") or ()) == 1]
        keys = [(namespace, term["key"], str(term["values"][0])) for term in exact] or [(namespace, "", "")]
        candidates = min((self._workloads_by_label.get(key, []) for key in keys), key=len)
        return [
            workload
            for workload in candidates
            if selects(selector, workload.labels) or any(selects(selector, labels_of(pod)) for pod in workload.pods)
        ]

    def backends(self, service: Object) -> list[Workload]:
        selector = mapping(service, "spec", "selector")
        if not selector or dig(service, "spec", "type") == "ExternalName":
            return []
        return self.cached(("backends", id(service)), lambda: self.selected(namespace_of(service), selector))

    @cached_property
    def _workloads_by_label(self) -> dict[tuple[str, str, str], list[Workload]]:
        index: dict[tuple[str, str, str], list[Workload]] = {}
        for workload in self.workloads:
            labels = {(key, str(value)) for key, value in workload.labels.items()} | {("", "")}
            replaced = workload.key in self.snapshot.planned
            for pod in [] if replaced else workload.pods:
                labels.update(labels_of(pod).items())
            for key, value in labels:
                index.setdefault((workload.namespace, key, value), []).append(workload)
        return index

    @cached_property
    def _workloads_by_member(self) -> dict[int, Workload]:
        return {id(obj): w for w in self.workloads for obj in (w.obj, *w.pod_owners, *w.pods)}

    def owners(self, obj: Object) -> Iterator[Object]:
        """Its owner, that one's owner, and so on, as far as the snapshot has them."""
        for _depth in range(_DEEPEST_OWNER):
            references = sorted(each(obj, "metadata", "ownerReferences"), key=lambda ref: not ref.get("controller"))
            if not references or references[0].get("kind") == "Node":
                return
            kind, name = kind_name(references[0].get("apiVersion"), references[0]["kind"]), references[0]["name"]
            owner = self.snapshot.get(Key(kind, namespace_of(obj), name)) or self.snapshot.get(Key(kind, "", name))
            if owner is None:
                return
            yield owner
            obj = owner

    def in_scope(self, obj: Object) -> bool:
        scope, key = self.snapshot.scope, key_of(obj)
        if self.before_install:
            return bool(self.install.get(key)) or key == key_of(self.install.release)
        place = key.name if key.kind == "Namespace" else key.namespace
        inside = scope.all_namespaces or place in scope.namespaces
        if not scope.narrowed:
            return inside
        if not place:  # a cluster-scoped object belongs to the namespace of the Helm release that installed it
            inside = inside or annotations_of(obj).get(RELEASE_NAMESPACE) in scope.namespaces
        family = [obj, *self.owners(obj)]
        inside = inside and not any(map(self.is_old_hook, family))
        return any(key_of(member) in self._named or (inside and self._is_chosen(member)) for member in family)

    def is_old_hook(self, obj: Object) -> bool:
        """Whether it is a hook or a test that the scope leaves out. One with a generated name may be of this run."""
        if self.snapshot.scope.with_old_hooks or HOOK not in annotations_of(obj):
            return False
        return key_of(obj) not in self._named and not obj["metadata"].get("generateName")

    @cached_property
    def _named(self) -> set[Key]:
        return {key_of_ref(ref) for ref in self.snapshot.scope.objects}

    def _is_chosen(self, obj: Object) -> bool:
        scope, labels = self.snapshot.scope, labels_of(obj)
        selector = parse_selector(scope.label_selector or "")
        if scope.label_selector and any(selects(selector, labels_of(part)) for part in (obj, pod_template(obj) or obj)):
            return True
        # Helm annotates what it installs, but not its hooks: those are known by their labels, or by their name.
        marks = [annotations_of(obj).get(RELEASE_NAME), labels.get("app.kubernetes.io/instance")]
        marks += [labels.get("release"), name_of(obj) if obj.get("kind") == "HelmRelease" else None]
        unlabelled_hook = HOOK in annotations_of(obj) and not any(marks)
        return bool(scope.release_name) and (scope.release_name in marks or unlabelled_hook)


def event_time(event: Object) -> float:
    times = (dig(event, "series", "lastObservedTime"), event.get("lastTimestamp"), event.get("eventTime"))
    return next(filter(None, map(epoch, times)), 0.0)


def _place(kind: str, namespace: str) -> str:
    return namespace if kind not in KNOWN or KNOWN[kind].namespaced else ""
