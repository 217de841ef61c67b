# SPDX-License-Identifier: GPL-3.0-or-later
"""Sending the requests that an install would send, as server-side dry runs."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from .._base.helm_metadata import MANAGED_BY
from .._base.objects import Object, annotations_of, each, is_terminating, labels_of, mapping, name_of, pod_template
from .._base.redact import Redactor
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import PODS, Resource
from .._clients.kube.errors import ApiError
from .._judge.messages.refusals import Reason, find_refusals, parse_refusal
from .._snapshot.install import Rendered
from .._snapshot.kinds import Key, namespace_key
from .._snapshot.questions import DryRun, DryRunAnswer
from .._snapshot.snapshot import Snapshot

# They take the place of a namespace that does not exist yet. Only what both refuse would be refused there too.
_STAND_INS = ("default", "kube-public")
# The fields of a pod spec that admission refuses while the object that the first one names is not there.
_FIELDS_THAT_NAME = {
    "PriorityClass": ("priorityClassName", "priority", "preemptionPolicy"),
    "RuntimeClass": ("runtimeClassName", "overhead"),
    "ServiceAccount": ("serviceAccountName", "serviceAccount"),
}
_ECHOED_VALUE = re.compile(r"Value:.*|(?<=Invalid value: )(?!\"\")(\".*?\"|\{.*\})(?=:)")


class DryRunner:
    def __init__(
        self, client: KubeClient, snapshot: Snapshot, redactor: Redactor, deployed: Mapping[Key, Object]
    ) -> None:
        """`deployed` has the objects as the release that is on the cluster rendered them."""
        self._client, self._snapshot, self._redactor, self._deployed = client, snapshot, redactor, deployed
        self._install = snapshot.planned_install()

    def perform(self, run: DryRun, unmasked: Object) -> DryRunAnswer:
        item, home = run.item, namespace_key(run.item.namespace)
        needs_stand_in = run.request != "update" and bool(item.namespace)
        needs_stand_in &= self._snapshot.is_absent(home) or is_terminating(self._snapshot.live(home) or {})
        obj = self._as_helm_sends(item, unmasked)
        if run.request == "pod" or (run.request == "create" and item.kind == "Pod"):
            obj = self._pod_of(item, obj, needs_stand_in)
        if not needs_stand_in:
            return self._attempt(run, obj, item.namespace)
        answers = []
        for namespace in _STAND_INS:
            answers.append(replace(self._attempt(run, obj, namespace), in_stand_in=True))
            if not answers[-1].refusal:
                return answers[-1]
        refusals = {parse_refusal(answer.refusal): answer for answer in answers}
        judged = [refusal for refusal in refusals if refusal.reason is not Reason.FORBIDDEN] or list(refusals)
        return replace(refusals[judged[-1]], stand_ins_differ=len({(r.reason, r["by"]) for r in judged}) > 1)

    def _attempt(self, run: DryRun, obj: Object, namespace: str) -> DryRunAnswer:
        metadata = {key: value for key, value in mapping(obj, "metadata").items() if key != "namespace"}
        placed = {**obj, "metadata": {**metadata, "namespace": namespace} if namespace else metadata}
        resource = PODS if run.request == "pod" else self._client.resource_of(obj)
        warnings: list[str] = []
        try:
            if run.request == "update":
                conflict = self._update(run.item, resource, placed, warnings)
                return DryRunAnswer(warnings=warnings, conflict=self._redactor.text(conflict))
            self._create(run, resource, placed, warnings)
        except ApiError as error:
            message = _ECHOED_VALUE.sub("...", error.message) if run.item.kind == "Secret" else error.message
            if namespace != run.item.namespace:
                message = _naming_instead(message, namespace, run.item.namespace)
            fields = [str(cause["field"]) for cause in each(error.body, "details", "causes") if cause.get("field")]
            return DryRunAnswer(error.status, self._redactor.text(message), fields, warnings)
        return DryRunAnswer(warnings=warnings)

    def _create(self, run: DryRun, resource: Resource, obj: Object, warnings: list[str]) -> None:
        """An apply to an existing object of the same name would be judged as a change of that object."""
        name, namespace = name_of(obj), obj["metadata"].get("namespace", "")
        is_applied = self._install.applies_server_side and run.request == "create" and bool(name)
        is_applied = is_applied and self._snapshot.is_absent(run.item.key)
        if is_applied and (namespace == run.item.namespace or self._client.get(resource, name, namespace) is None):
            self._patch(resource, obj, obj, "apply", warnings, force="true")
            return
        try:
            self._client.create(obj, dry_run=True, resource=resource, warnings=warnings)
        except ApiError as error:
            if error.reason != "AlreadyExists":  # validation and admission come before the check of the name
                raise

    def _update(self, item: Rendered, resource: Resource, obj: Object, warnings: list[str]) -> str:
        """Returns the conflict with another field manager, if there is one."""
        earlier = self._install.earlier
        if not self._install.applies_server_side or (earlier and not earlier.was_applied_server_side):
            before = self._as_helm_sends(item, self._deployed.get(item.key, {}))
            before["metadata"].update({key: obj["metadata"][key] for key in {"namespace"} & set(obj["metadata"])})
            # The server adds to the lists of a Pod or a Job, and a merge patch would take that away again.
            style = "strategic" if item.kind in ("Pod", "Job") else "merge"
            try:
                self._patch(resource, obj, _changes(before, obj), style, warnings)
            except ApiError:
                if before != obj:  # Helm sends nothing for an object that has not changed
                    raise
            return ""
        try:
            self._patch(resource, obj, obj, "apply", warnings, force="false")
        except ApiError as error:
            if error.status != 409:
                raise
            self._patch(resource, obj, obj, "apply", warnings, force="true")
            managers = {found["by"] for found in find_refusals(error.message, Reason.FIELD_CONFLICT)}
            return error.message if managers - {"helm"} else ""
        return ""

    def _patch(
        self, resource: Resource, obj: Object, body: Object, style: str, warnings: list[str], **query: str
    ) -> None:
        options: Object = {"style": style, "dry_run": True, "field_manager": "helm", "query": query}
        self._client.patch(resource, name_of(obj), obj["metadata"].get("namespace"), body, warnings=warnings, **options)

    def _as_helm_sends(self, item: Rendered, obj: Object) -> Object:
        """Helm labels and annotates what it owns, and a policy may ask for that."""
        metadata = dict(mapping(obj, "metadata"))
        added = {"labels": {MANAGED_BY: "Helm"}, "annotations": self._install.ownership_annotations}
        for part in added if self._install.is_chart and item.is_ordinary else ():
            if isinstance(metadata.get(part) or {}, dict):
                metadata[part] = {**mapping(metadata, part), **added[part]}
        return {**obj, "metadata": metadata}

    def _pod_of(self, item: Rendered, obj: Object, in_stand_in: bool) -> Object:
        """A Pod as its controller would make it, without the names of objects that admission would not find yet."""
        template = pod_template(obj)
        spec = dict(mapping(template, "spec"))
        for kind, fields in _FIELDS_THAT_NAME.items():
            is_account = kind == "ServiceAccount"
            key = (
                Key(kind, item.namespace, item.account) if is_account else Key(kind, "", str(spec.get(fields[0]) or ""))
            )
            is_coming = key in self._snapshot.planned and not self._snapshot.live(key)
            if key.name and (is_coming or self._snapshot.is_absent(key) or (is_account and in_stand_in)):
                spec = {name: value for name, value in spec.items() if name not in fields}
        if item.kind == "Pod":
            return {**obj, "spec": spec} if spec else obj
        if pvcs := [name_of(pvc) for pvc in each(obj, "spec", "volumeClaimTemplates")]:
            others = [volume for volume in each(spec, "volumes") if volume.get("name") not in pvcs]
            spec["volumes"] = [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in pvcs] + others
        metadata = {
            "generateName": f"{item.name}-",
            "labels": labels_of(template),
            "annotations": annotations_of(template),
        }
        return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def _changes(before: Object, after: Object) -> Object:
    """A merge patch like the three-way patch of Helm 3: it removes what the chart no longer sets."""
    patch: Object = {key: None for key, value in before.items() if value is not None and after.get(key) is None}
    for key, value in after.items():
        if isinstance(value, dict):
            patch[key] = _changes(mapping(before, key), value)
        elif value is not None and not (isinstance(value, list) and value == before.get(key)):
            patch[key] = value
    if after.get("type") == "Recreate":  # Helm's patch also drops the rollingUpdate that the server filled in
        patch.setdefault("rollingUpdate", None)
    return patch


def _naming_instead(message: str, stand_in: str, namespace: str) -> str:
    """`default` is also an ordinary word, and the name of a ServiceAccount."""
    pattern = (
        stand_in
        if stand_in != "default"
        else r"(?<=[Nn]amespace )default\b|(?<=[Nn]amespace [\"'])default\b|\bdefault(?=/)"
    )
    return re.sub(pattern, lambda _: namespace, message)
