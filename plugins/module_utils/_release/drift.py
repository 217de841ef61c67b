# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading, reporting and repairing the drift of a release that stays. `_judge.drift` decides what drift is."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from typing import Any

from .._base.findings import Evidence, Finding, Fix, Gap, ObjectRef, Severity, Source
from .._base.objects import Object, dig, is_terminating, mapping, name_of, namespace_of, uid_of
from .._base.redact import MASK
from .._clients.helm.history import Revision
from .._clients.helm.rendered import RenderedObject, RenderedRelease
from .._clients.helm.values import merged
from .._clients.kube.errors import ApiError
from .._judge.drift import HELM, Drift, drift_of, is_undone, outage, repair_patch
from .._judge.wording import counted, cut
from .changes import masked
from .labels import VAULTED
from .release import Release
from .secrets import is_secret, learn_former_secrets, learn_secrets
from .stage import StageReport

_RUN_ONCE = ("Job", "Pod")
_INVALID = 422
_FIELDS_IN_SUMMARY = 5
_ADVICE = "Set drift to repair to restore the declared state, or put the change into the chart's values."


@dataclass(frozen=True)
class DriftedObject:
    item: RenderedObject
    live: Object
    drifts: list[Drift]
    refusal: str = ""  # why the API server would not take the declared state back


class ReleaseDrift:
    """The drift from one revision, as it was when this was created."""

    def __init__(self, release: Release, revision: Revision) -> None:
        self._release, self._revision, self._redactor = release, revision, release.context.redactor
        self.gaps: list[Gap] = []
        cluster, content = release.cluster, revision.content
        learn_secrets(content, self._redactor)
        items = [item for item in content.resources if item.kind not in _RUN_ONCE]
        pairs = [pair for pair in cluster.live(items, release.namespace, self.gaps) if not is_terminating(pair[1])]
        places = {
            namespace_of(live)
            for item, live in pairs
            if dig(live, "spec", "replicas") != dig(item.obj, "spec", "replicas")
        }
        resource = cluster.resource("autoscaling/v2", "HorizontalPodAutoscaler")
        scalers = [obj for place in places if resource for obj in cluster.every(resource, place, [])]
        self._autoscalers = scalers
        suspects = (DriftedObject(item, live, drift_of(item.obj, live, scalers)) for item, live in pairs)
        self.objects = [found for suspect in suspects if suspect.drifts and (found := self._confirmed(suspect)).drifts]

    def settle(self) -> StageReport:
        """Reports the drift, or repairs it if the options say so."""
        repairs = self._release.context.options.drift == "repair"
        findings = [self._repair(found) if repairs else self._report(found) for found in self.objects]
        summary = f"; drift in {counted(len(findings), 'object')}" if findings else ""
        return StageReport(summary, findings, self.gaps)

    def before_upgrade(self, coming: RenderedRelease) -> StageReport | None:
        """A failure if Helm would stop half-way. An edit that the coming revision declares too is no longer drift."""
        had_secrets = self._revision.labels.get(VAULTED) == "true"
        learn_former_secrets(self._revision.content.values, coming.values, had_secrets, self._redactor)
        declared = {(item.kind, item.name, item.namespace): item.obj for item in coming.resources}
        kept = []
        for found in self.objects:
            later = declared.get((found.item.kind, found.item.name, found.item.namespace))
            paths = {drift.path for drift in drift_of(later, found.live, self._autoscalers)} if later else set()
            if drifts := [drift for drift in found.drifts if drift.path in paths]:
                kept.append(replace(found, drifts=drifts))
        self.objects = kept
        blocking = [self._report(found) for found in kept if self._blocks_upgrade(replace(found, refusal=""))]
        standing = self._release.context.options.waivers.standing(blocking)
        return StageReport.failure("refused", blocking) if standing else None

    def before_recreation(self) -> StageReport | None:
        """An upgrade that only creates a deleted object again must not overwrite edits."""
        options = self._release.context.options
        effect = "Another object of the release was deleted, and the upgrade that creates it would overwrite this."
        edited = (found for found in self.objects if any(drift.declared is not None for drift in found.drifts))
        findings = [self._finding("release-drift", "error", found, effect, _ADVICE) for found in edited]
        is_allowed = options.force_conflicts or not options.waivers.standing(findings)
        return None if is_allowed else StageReport.failure("refused", findings)

    def after_upgrade(self) -> StageReport:
        """Helm resets the declared fields of most kinds, and leaves what was added."""
        if self._release.context.check_mode:
            return StageReport(findings=[self._overwritten(found) for found in self.objects])
        now = ReleaseDrift(self._release, self._release.history()[-1])
        staying = {(uid_of(found.live), drift.field) for found in now.objects for drift in found.drifts}
        report = now.settle()
        for found in self.objects:
            if gone := [drift for drift in found.drifts if (uid_of(found.live), drift.field) not in staying]:
                report.findings.append(self._overwritten(replace(found, drifts=gone)))
        return report

    def _blocks_upgrade(self, found: DriftedObject) -> str:
        if found.refusal:
            return f"The API server refuses the declared state, so the next upgrade will fail: {cut(found.refusal)}"
        has_conflict = any(drift.managers and drift.declared is not None for drift in found.drifts)
        context = self._release.context
        if (
            has_conflict
            and self._revision.is_server_side
            and context.helm.major > 3
            and not context.options.force_conflicts
        ):
            return "The next upgrade will fail with a conflict."
        return ""

    def _report(self, found: DriftedObject) -> Finding:
        declared = [item.obj for item in self._revision.content.resources]
        stopped = next(filter(None, (outage(drift, found.live, declared) for drift in found.drifts)), "")
        effect = " ".join(filter(None, (stopped and f"As a result, {stopped}.", self._blocks_upgrade(found))))
        advice = "Put the change into the chart's values, or replace the object." if found.refusal else _ADVICE
        return self._finding("release-drift", "error" if effect else "warning", found, effect, advice)

    def _overwritten(self, found: DriftedObject) -> Finding:
        advice = "If the change is needed, put it into the chart's values."
        return self._finding("release-drift", "warning", found, "The upgrade overwrites such changes.", advice)

    def _repair(self, found: DriftedObject) -> Finding:
        """It patches the fields. An upgrade would also run hooks, and draw new random passwords."""
        context = self._release.context
        if found.refusal:
            return self._report(found)
        if not context.check_mode:
            try:
                self._write(found)
            except ApiError as error:
                return self._finding(
                    "release-drift",
                    "error",
                    found,
                    f"The repair failed: {cut(error.message)}",
                    "Remove the cause, and run again.",
                )
        context.changed = True
        effect = f"The declared state {'would be' if context.check_mode else 'is'} restored."
        return self._finding(
            "release-drift-repaired", "info", found, effect, "Make such changes in the chart's values."
        )

    def diff(self) -> list[dict[str, str]]:
        """For Ansible's --diff: from the live state to the declared one."""
        entries = []
        for found in self.objects:
            ref, before, after = ObjectRef.of(found.live), "", ""
            for drift in found.drifts:
                live, declared = self._shown(found, drift)
                before += f"{drift.field}: {live}  # {_author(drift)}\n"
                after += f"{drift.field}: {declared}\n"
            entries.append(
                {
                    "before_header": f"{ref} (live)",
                    "after_header": f"{ref} (declared)",
                    "before": before,
                    "after": after,
                }
            )
        return entries

    def _confirmed(self, found: DriftedObject) -> DriftedObject:
        """A dry run of the repair shows which fields the API server would drop, default or mutate again."""
        self._redactor.learn([found.live])
        try:
            after = self._patch(found, dry_run=True)
        except ApiError as error:
            # An addition that cannot be removed, such as a claim's volumeName, does not stand in Helm's way.
            if error.status != _INVALID or all(drift.declared is None for drift in found.drifts):
                return found
            return replace(found, refusal=self._redactor.text(error.message))
        return replace(found, drifts=[drift for drift in found.drifts if is_undone(drift, found.live, after)])

    def _patch(self, found: DriftedObject, dry_run: bool = False) -> Object:
        client, live = self._release.client, found.live
        address = client.resource_of(live), name_of(live), namespace_of(live)
        return client.patch(
            *address, repair_patch(found.drifts, live), style="json", dry_run=dry_run, field_manager=HELM
        )

    def _write(self, found: DriftedObject) -> None:
        live = self._patch(found)
        if self._revision.is_server_side:  # Helm's next apply would conflict with the manager of that patch
            entries = live["metadata"].get("managedFields") or []

            change = [
                {"op": "replace", "path": "/metadata/managedFields", "value": _as_applied_by_helm(entries)},
            ]
            self._release.client.patch(
                self._release.client.resource_of(live), name_of(live), namespace_of(live), change, style="json"
            )

    def _finding(self, code: str, severity: Severity, found: DriftedObject, effect: str, advice: str) -> Finding:
        ref, lines = ObjectRef.of(found.live), []
        for drift in found.drifts:
            live, declared = map(cut, self._shown(found, drift))
            lines.append(f"{drift.field} is {live}, and is declared as {declared} ({_author(drift)})")
        more = len(lines) - _FIELDS_IN_SUMMARY
        fields = "; ".join(lines[:_FIELDS_IN_SUMMARY]) + (f"; and {more} more" if more > 0 else "")
        summary = f"{ref.kind} {ref.name} has drifted from revision {self._revision.number}: {fields}. {effect}"
        evidence = tuple(Evidence(ref, "spec", line) for line in lines[_FIELDS_IN_SUMMARY:])
        return Finding(
            code, severity, ref, summary.strip(), Fix(advice), evidence=evidence, source=Source(found.item.template)
        )

    def _shown(self, found: DriftedObject, drift: Drift) -> tuple[str, str]:
        """What has replaced a secret is as secret."""
        is_hidden = (found.item.kind == "Secret" and drift.path[0] == "data") or is_secret(
            drift.declared, self._redactor
        )

        def show(value: Any) -> str:
            if value is None:
                return "absent"
            return MASK if is_hidden else json.dumps(masked(value, self._redactor), ensure_ascii=False)

        return show(drift.live), show(drift.declared)


def _author(drift: Drift) -> str:
    if not drift.managers:
        return f"Kubernetes does not record who {'removed it' if drift.live is None else 'changed it'}"
    return f"changed by {' and '.join(drift.managers)}" + (f" at {drift.time}" if drift.time else "")


def _as_applied_by_helm(entries: list[Object]) -> list[Object]:
    """managedFields, with the fields that Helm has updated moved to its Apply entry."""
    helms = [entry for entry in entries if entry.get("manager") == HELM and not entry.get("subresource")]
    fields: Object = {}
    for entry in helms:
        fields = merged(fields, mapping(entry, "fieldsV1"))
    others = [entry for entry in entries if entry not in helms]
    return [*others, *({**entry, "operation": "Apply", "fieldsV1": fields} for entry in helms[:1])]
