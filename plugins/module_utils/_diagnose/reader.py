# SPDX-License-Identifier: GPL-3.0-or-later
"""Filling a snapshot from a live cluster, in passes. It changes nothing."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from .._base.errors import present
from .._base.objects import Object, condition, dig, group_of
from .._base.redact import Redactor
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import Discovery, Resource
from .._clients.kube.errors import ApiError, Unreachable
from .._judge.health.assess import is_built_in_group
from .._snapshot.kinds import BUILT_IN, KNOWN, Key, is_custom, key_of, kind_name, namespace_key
from .._snapshot.needs import Access, Listing, LogOf, Need, Question
from .._snapshot.scrub import scrub_container_output, scrub_log, scrub_objects
from .._snapshot.snapshot import Snapshot
from .._snapshot.trim import trim

N = TypeVar("N", bound=Need)
T = TypeVar("T")
Answerers = Mapping[type, Callable[[Any], Any]]
"""For each sort of Question, the function that answers it. It raises NotAnswered or ApiError to leave a gap."""

MOST_LOGS = 150
MOST_REVIEWS = 300
LOG_LINES = 1000
HEALTHY_LOG_LINES = 200
LOG_CHARACTERS = 96 * 1024
DEADLINE_SECONDS = 120
CUT_MARK = "[earlier lines cut]"
_RETRY_SECONDS = 8
_THREADS = 8
_READ_ON_DEMAND = ("Lease", "Role", "RoleBinding", "EndpointSlice", "ControllerRevision")
_ALWAYS_READ = ("Node", "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "APIService")
_HELM_TYPE = "helm.sh/release.v1"


class Reader:
    def __init__(
        self, client: KubeClient | None, snapshot: Snapshot, redactor: Redactor, answerers: Answerers | None = None
    ) -> None:
        """Without a client, it only answers questions."""
        self._optional_client, self._snapshot, self._redactor = client, snapshot, redactor
        self._answerers = answerers or {}
        snapshot.askable = frozenset(self._answerers)
        self._history = snapshot.install is None  # a prediction reads neither events nor all custom resources
        self._deadline = time.monotonic() + DEADLINE_SECONDS
        self._silent_nodes: dict[str, str] = {}
        discovery = client.discovery() if client else Discovery()
        self.unavailable = discovery.unavailable
        self._resources = {kind_name(r.api_version, r.kind): r for r in discovery.preferred() if "watch" in r.verbs}
        self._resources.update({kind: Resource(v, kind, plural, ns) for kind, (v, plural, ns) in BUILT_IN.items()})
        snapshot.definitions.update({kind: str(r) for kind, r in self._resources.items() if is_custom(kind)})

    @property
    def _client(self) -> KubeClient:
        return present(self._optional_client)

    def first_pass(self) -> list[Listing]:
        scope = self._snapshot.scope
        listings = [listing for place in scope.places for listing in self._whole_namespace(place)]
        listings += [Listing("Namespace", "", place) for place in scope.places]
        listings += [Listing(kind) for kind in _ALWAYS_READ]
        named = (ref for ref in scope.objects if not ref.namespace)
        listings += [Listing(kind_name(ref.api_version, ref.kind), "", ref.name) for ref in named]
        if scope.all_namespaces:
            listings.append(Listing("PersistentVolume"))
        if scope.all_namespaces or (scope.release_name and self._history):  # a release may have a ClusterIssuer, say
            listings += [Listing(kind) for kind in self._custom_kinds(namespaced=False)]
        return listings

    def read(self, needs: Iterable[Need]) -> bool:
        """Whether anything was left to ask. What is refused is noted in the snapshot, with the reason."""
        wanted = self._unasked(needs)
        entered = [need.namespace for need in wanted if isinstance(need, Listing) and need.kind == "Pod"]
        wanted = self._unasked([*wanted, *(listing for place in entered for listing in self._whole_namespace(place))])
        snapshot = self._snapshot
        self._take(self._answers(self._list, [need for need in wanted if isinstance(need, Listing)]))
        logs = self._within(MOST_LOGS, "logs", [need for need in wanted if isinstance(need, LogOf)], snapshot.logs)
        snapshot.logs.update(self._answers(self._log, logs))
        asked = [need for need in wanted if isinstance(need, Access)]
        reviews = self._within(MOST_REVIEWS, "access reviews", asked, snapshot.reviews)
        snapshot.reviews.update(self._answers(self._review, reviews))
        questions = [need for need in wanted if isinstance(need, Question)]
        snapshot.answers.update(self._answers(self._try, questions))
        return bool(wanted)

    def _try(self, question: Question[Any]) -> Any:
        try:
            return self._answerers[type(question)](question)
        except (AttributeError, LookupError, TypeError) as error:  # a template can put any type into any field
            raise NotAnswered(f"an object has a value of a type that its field does not take ({error})") from error

    def _unasked(self, needs: Iterable[Need]) -> list[Need]:
        snapshot = self._snapshot
        possible = (need for need in dict.fromkeys(needs) if self._optional_client or isinstance(need, Question))
        return [need for need in possible if not snapshot.knows(need) and need not in snapshot.refused]

    def _whole_namespace(self, place: str) -> list[Listing]:
        kinds = [kind for kind, known in BUILT_IN.items() if known.namespaced and kind not in _READ_ON_DEMAND]
        kinds = [*kinds, *self._custom_kinds(namespaced=True)] if self._history else [k for k in kinds if k != "Event"]
        return [Listing(kind, place) for kind in kinds]

    def _custom_kinds(self, namespaced: bool) -> list[str]:
        return [
            kind
            for kind, resource in self._resources.items()
            if resource.namespaced == namespaced and not is_built_in_group(resource.group)
        ]

    def _within(self, most: int, what: str, needs: list[N], done: dict[N, T]) -> list[N]:
        room = max(0, most - len(done))
        for need in needs[room:]:
            self._snapshot.refused[need] = f"one diagnosis reads at most {most} {what}; narrow its scope"
        return needs[:room]

    def _answers(self, ask: Callable[[N], T], needs: Sequence[N]) -> dict[N, T]:
        answers: dict[N, T] = {}

        def attempt(need: N) -> None:
            try:
                if time.monotonic() > self._deadline:
                    raise NotAnswered(f"the {DEADLINE_SECONDS} s for reading the cluster were over")
                answers[need] = ask(need)
            except (ApiError, Unreachable, NotAnswered) as error:
                if isinstance(error, Unreachable) and isinstance(need, Listing) and need.kind == "Pod":
                    raise
                reason = error.message if isinstance(error, ApiError) else str(error)
                self._snapshot.refused[need] = self._redactor.text(reason)

        with ThreadPoolExecutor(_THREADS) as pool:
            list(pool.map(attempt, needs))
        return answers

    def _list(self, listing: Listing) -> list[Object]:
        objects = []
        for obj in self._fetch(listing):
            self._redactor.learn([obj])
            objects.append(trim(obj))
        return objects

    def _fetch(self, listing: Listing) -> Iterable[Object]:
        resource = self._resources.get(listing.kind)
        if resource is None:
            known = KNOWN.get(listing.kind)
            group = group_of(known.api_version) if known else listing.kind.partition(".")[2]
            if group in map(group_of, self.unavailable):
                raise NotAnswered(f"the API group {group} does not answer")
            return
        if self._snapshot.install and listing.namespace and self._snapshot.is_absent(namespace_key(listing.namespace)):
            return
        if listing.name and (listing.namespace or not resource.namespaced):
            yield from filter(None, [self._client.get(resource, listing.name, listing.namespace)])
            return
        for options in _selections(listing):
            try:
                for page in self._client.pages(resource, listing.namespace, retry_seconds=_RETRY_SECONDS, **options):
                    yield from page["items"]
            except ApiError as error:
                if error.status != 404:  # its CRD was removed a moment ago, or the server is older than the kind
                    raise

    def _take(self, answers: dict[Listing, list[Object]]) -> None:
        objects = [obj for found in answers.values() for obj in found]
        scrub_objects(objects, self._redactor)
        for listing, found in sorted(answers.items()):
            # An object that was read by name has only its metadata, which must not replace the whole of it.
            self._snapshot.add([o for o in found if not (listing.name and self._snapshot.live(key_of(o)))], listing)
        scrub_container_output(objects, self._snapshot, self._redactor)

    def _log(self, need: LogOf) -> str:
        pod = self._snapshot.get(Key("Pod", need.namespace, need.pod)) or {}
        node = str(dig(pod, "spec", "nodeName"))
        if node in self._silent_nodes:
            raise NotAnswered(self._silent_nodes[node])
        quiet = condition(pod, "Ready").get("status") == "True" and not need.previous
        try:
            text = self._tail(need, HEALTHY_LOG_LINES if quiet else LOG_LINES)
        except (ApiError, Unreachable) as error:
            if not isinstance(error, ApiError) or error.status >= 500:
                self._silent_nodes[node] = f"the kubelet of Node {node} does not answer"
            raise
        text = scrub_log(text, pod, self._snapshot, self._redactor)
        if len(text) > LOG_CHARACTERS:
            text = f"{CUT_MARK}\n{text[-LOG_CHARACTERS:]}"
        return text

    def _tail(self, need: LogOf, lines: int) -> str:
        """A crashing container may have moved on since it was listed: then the other of its two logs is the one."""

        def read(previous: bool) -> str:
            query = {"previous": str(previous).lower(), "timestamps": "true", "tailLines": lines}
            text = self._client.raw_logs(need.namespace, need.pod, need.container, limitBytes=4 * 2**20, **query)
            return "" if text.startswith("unable to retrieve container logs") else text

        for previous in (need.previous, not need.previous):
            try:
                text = read(previous)
            except ApiError as error:
                if error.status != 400:
                    raise
                continue
            if text or lines == HEALTHY_LOG_LINES:
                return text
        return ""

    def _review(self, access: Access) -> bool:
        resource, _, subresource = access.resource.partition("/")
        attributes = {"verb": access.verb, "group": access.group, "resource": resource, "subresource": subresource}
        return self._client.can_i({**attributes, "namespace": access.namespace, "name": access.name}, access.user)


class NotAnswered(Exception):
    """Its message is the reason for the gap."""


def _selections(listing: Listing) -> list[Object]:
    if listing.name:
        return [{"field_selector": f"metadata.name={listing.name}", "metadata_only": True}]
    if listing.kind == "Secret":  # Helm's history is large, and only its head tells anything
        return [
            {"field_selector": f"type!={_HELM_TYPE}"},
            {"field_selector": f"type={_HELM_TYPE}", "label_selector": "status!=superseded"},
        ]
    return [{}]
