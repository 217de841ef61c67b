# SPDX-License-Identifier: GPL-3.0-or-later
"""Collect, then judge, for an install that has not happened yet. Only reads, access reviews and dry runs are sent."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, replace

from .._base.errors import present
from .._base.fields import value_at
from .._base.findings import Gap, ObjectRef
from .._base.objects import Object, dig, group_of, grouped, mapping, pod_template, secret_text
from .._base.redact import Redactor
from .._clients.helm.rendered import RenderedObject, RenderedRelease, is_kept
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import CRDS, Discovery, Resource
from .._judge.engine import Judgement
from .._judge.facts.crd_schemas import check_resource, fields_lost, readable_version, schemas_of
from .._judge.facts.pod_references import references_of
from .._judge.rules.large_numbers import NUMBERS, exponents_in
from .._judge.rules.table import judge_before_install
from .._snapshot.install import Install, Rendered
from .._snapshot.kinds import CRD, KNOWN, NAMESPACE_NAME_LABEL, Key, key_of, kind_name, namespace_key, stub
from .._snapshot.needs import Listing
from .._snapshot.questions import DryRun, DryRunAnswer, Handshake, InstallerMay, LostFields, SchemaAnswer, SchemaCheck
from .._snapshot.scope import Scope
from .._snapshot.scrub import scrub_objects
from .._snapshot.snapshot import NOT_IN_SNAPSHOT, Snapshot
from .._snapshot.trim import trim
from .api import collect_and_judge, no_garbage_collection
from .dry_runs import DryRunner
from .handshakes import handshakes
from .reader import Answerers, Reader

_NO_CLUSTER = Gap("dry runs, APIs, permissions, nodes and what is installed already", "there is no cluster to ask")


@dataclass(frozen=True)
class Cluster:
    client: KubeClient | None
    redactor: Redactor
    known: Snapshot | None = None
    """The snapshot of an earlier prediction. What it holds of the cluster is shared, and is not read again."""
    dry_runs: MutableMapping[int, DryRunAnswer] | None = None
    """Answers by a hash of their request, for predictions that share most of their objects."""


class Prediction:
    """Rules see only the snapshot, which is masked. The unmasked objects stay here, to answer their questions."""

    def __init__(
        self, cluster: Cluster, install: Install, release: RenderedRelease, prerequisites: Sequence[Object] = ()
    ) -> None:
        """`install` says how the release would be applied. Its objects and the cluster's APIs are filled in here."""
        self._client, self._redactor, self.release = cluster.client, cluster.redactor, release
        self._dry_runs = cluster.dry_runs
        self._discovery = self._client.discovery(refresh=cluster.known is None) if self._client else Discovery()
        self._served = {(resource.api_version, resource.kind): resource for resource in self._discovery.resources}
        objects = [*prerequisites, *(item.obj for item in (*release.crds, *release.objects))]
        self._crds = {_defined_kind(obj): obj for obj in reversed(objects) if obj.get("kind") == CRD}
        self._redactor.spare([release.name, release.namespace])
        self._redactor.learn(objects)
        self._prerequisites = {self.key_of(RenderedObject(obj)): obj for obj in prerequisites}
        self.sources = self._masked_objects(install.is_chart)
        self.install = replace(
            install,
            objects=list(self.sources),
            prerequisites={key: _for_rules(json.dumps(obj), key) for key, obj in self._prerequisites.items()},
            apis=grouped(self._served) if self._client else None,
            unavailable_apis=self._discovery.unavailable,
        )
        scrub_objects([*self.install.prerequisites.values(), *(item.obj for item in self.sources)], self._redactor)
        places = {release.namespace, *(key.namespace for key in (*self._prerequisites, *(i.key for i in self.sources)))}
        scope = Scope(tuple(sorted(places - {""})))
        self.snapshot = (cluster.known or Snapshot(scope, time.time())).for_install(self.install, scope)

    def judge(
        self,
        more: Answerers,
        deployed: RenderedRelease | None = None,
        run_rules: Callable[[Snapshot], Judgement] = judge_before_install,
    ) -> Judgement:
        """`more` answers the questions that need the chart itself. `deployed` is the release that would be upgraded."""
        answerers: Answerers = {SchemaCheck: self._check_schema, Handshake: self._shake_hands, **more}
        if self._client:
            previous = {self.key_of(item): item.obj for item in deployed.resources} if deployed else {}
            dry_runner = DryRunner(self._client, self.snapshot, self._redactor, previous)
            answerers = {
                **answerers,
                DryRun: lambda run: self._dry_run(dry_runner, run),
                InstallerMay: self._review,
                LostFields: self._find_lost_fields,
            }
        reader = Reader(self._client, self.snapshot, self._redactor, answerers)
        with no_garbage_collection():
            crds = [Listing(*item.key) for item in self.sources if item.is_in_crds_folder]
            reader.read([*(Listing(*namespace_key(place)) for place in self.snapshot.scope.places), *crds])
            self.snapshot.plan(self._final_state())
            reader.read(reader.first_pass())
            judgement = collect_and_judge(reader, lambda: run_rules(self.snapshot))
        if self._client is None:
            judgement.gaps = [_NO_CLUSTER, *(gap for gap in judgement.gaps if gap.reason != NOT_IN_SNAPSHOT)]
        return judgement

    def key_of(self, item: RenderedObject) -> Key:
        """With the namespace that the object will have."""
        kind = kind_name(item.api_version, item.kind)
        known = self._served.get((item.api_version, item.kind)) or KNOWN.get(kind)
        if known:
            is_namespaced = known.namespaced
        elif crd := self._crd_of(item):
            is_namespaced = dig(crd, "spec", "scope") != "Cluster"
        else:
            is_namespaced = not item.kind.startswith("Cluster")
        name = item.name or str(dig(item.obj, "metadata", "generateName") or "")
        return Key(kind, (item.namespace or self.release.namespace) if is_namespaced else "", name)

    def unmasked(self, key: Key) -> Object | None:
        """An object as it will be after the install."""
        if item := self.install.get(key):
            return self.sources[item].obj
        live = self.snapshot.live(key)
        if key in self._prerequisites or live is None or self._client is None:
            return self._prerequisites.get(key)
        return self._client.get(self._client.resource_of(live), key.name, key.namespace)

    def _crd_of(self, item: RenderedObject) -> Object | None:
        return self._crds.get((group_of(item.api_version), item.kind))

    def _masked_objects(self, is_chart: bool) -> Mapping[Rendered, RenderedObject]:
        specs = (mapping(pod_template(item.obj), "spec") for item in self.release.objects)
        referred_to = {reference.name for spec in specs for reference in references_of(spec)}
        crds_folder, masked = set(map(id, self.release.crds)), {}
        for item in (*self.release.crds, *self.release.objects):
            key, crd, served = self.key_of(item), self._crd_of(item), self._served.get((item.api_version, item.kind))
            text = json.dumps(item.obj, separators=(",", ":"), ensure_ascii=False)
            rendered = Rendered(
                _for_rules(text, key),
                key,
                item.template,
                hooks=item.hooks if is_chart else (),
                weight=item.weight,
                delete_policies=item.delete_policies,
                is_kept=is_kept(item.obj),
                is_in_crds_folder=is_chart and id(item) in crds_folder,
                has_generated_name=not item.name,
                is_served=served is not None,
                plural=served.plural if served else str(dig(crd, "spec", "names", "plural") or ""),
                crd=self.key_of(RenderedObject(crd)) if crd else None,
                size=len(text.encode(errors="replace")),
                mentions=frozenset(name for name in referred_to if key.kind == "ConfigMap" and name in text),
            )
            masked[rendered] = item
        return masked

    def _final_state(self) -> list[Object]:
        """What will be there once every phase has run. Of two objects of one name, the ordinary one stays."""
        install, objects = self.install, dict(self.install.prerequisites)
        for item in sorted(install.objects, key=lambda item: not item.hooks):
            if install.phases_of(item) and not (item.is_in_crds_folder and self.snapshot.live(item.key)):
                objects[item.key] = item.obj
        home = namespace_key(install.namespace)
        if install.is_chart and home not in objects and self.snapshot.is_absent(home):
            objects[home] = _for_rules(json.dumps({**stub(*home), "metadata": {"labels": {"name": home.name}}}), home)
        return list(objects.values())

    def _dry_run(self, dry_runner: DryRunner, run: DryRun) -> DryRunAnswer:
        obj = self.sources[run.item].obj
        if self._dry_runs is None:
            return dry_runner.perform(run, obj)
        key = hash((run.request, json.dumps(obj)))
        if key not in self._dry_runs:
            self._dry_runs[key] = dry_runner.perform(run, obj)
        return self._dry_runs[key]

    def _check_schema(self, question: SchemaCheck) -> SchemaAnswer:
        item = self.sources[question.item]
        return check_resource(item.obj, self._crd_of(item) or {})

    def _find_lost_fields(self, question: LostFields) -> dict[str, list[str]]:
        client, new = present(self._client), self.sources[question.item].obj
        old = client.get(CRDS, question.item.key.name) or {}
        version = readable_version(old)
        if not version or schemas_of(old) == schemas_of(new):
            return {}
        group, kind = _defined_kind(old)
        resources = client.list(Resource(f"{group}/{version}", kind, dig(old, "spec", "names", "plural")))
        return grouped((field, str(ObjectRef.of(obj))) for obj in resources for field in fields_lost(obj, old, new))

    def _shake_hands(self, question: Handshake) -> dict[str, str]:
        encoded = value_at(self.sources[question.client].obj, question.ca_bundle)
        ca_bundle = secret_text({"data": {"caBundle": encoded}}, "caBundle")
        return handshakes(ca_bundle, question.host, self.unmasked(question.secret) or {})

    def _review(self, question: InstallerMay) -> bool:
        return self._client is not None and self._client.can_i(vars(question))


def _defined_kind(crd: Object) -> tuple[str, str]:
    return str(dig(crd, "spec", "group")), str(dig(crd, "spec", "names", "kind"))


def _for_rules(text: str, key: Key) -> Object:
    """A trimmed copy whose identity is text, which a name such as 123 is not in YAML."""
    obj = json.loads(text)
    obj.update({part: str(obj.get(part) or "") for part in ("apiVersion", "kind")})
    obj["metadata"] = {**mapping(obj, "metadata"), "name": key.name, "namespace": key.namespace}
    if key_of(obj).kind == "Namespace":
        obj["metadata"]["labels"] = {**mapping(obj, "metadata", "labels"), NAMESPACE_NAME_LABEL: key.name}
    if "e+" in text and key.kind != "Secret" and (numbers := list(exponents_in(obj))):
        obj[NUMBERS] = numbers
    return trim(obj)
