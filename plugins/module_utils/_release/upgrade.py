# SPDX-License-Identifier: GPL-3.0-or-later
"""The upgrade stage: the earlier chart, the upgrade, health, and the rollback."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from .._base.findings import Finding, Fix, Gap, ObjectRef, Source
from .._base.objects import Object, dig, each, is_terminating, mapping, namespace_of, uid_of
from .._clients.helm.history import Revision
from .._clients.helm.render import RenderError
from .._clients.helm.rendered import RenderedRelease
from .._judge.mounts import moved_data_folders, moved_mounts
from .chart import Chart
from .chart_checks import render_failure
from .chart_tests import run_tests
from .deploy import deploy, roll_back
from .health import HealthCheck
from .labels import Use
from .objects import PVC, ReleaseObjects, pods_of
from .release import Release
from .stage import StageReport
from .uninstall import remove_release


class UpgradeTrial:
    """Each operation adds to `report`, and returns its own part. The caller makes sure that the release is ours."""

    def __init__(self, release: Release, earlier: Chart, later: Chart, use: Use, health: HealthCheck) -> None:
        self._release, self._earlier, self._later, self._use, self._health = release, earlier, later, use, health
        self._old, self._new = (chart.rendered.chart.get("version") for chart in (earlier, later))
        self._upgraded_from: list[Revision] = []
        self._rows: list[tuple[str, str]] = []
        self.report = StageReport(f"{self._old} to {self._new} and back")
        self.report.findings += _outdated_crds(earlier.rendered, later.rendered)
        self.failed = self.earlier_failed = False

    def install_earlier(self) -> StageReport:
        result = self._step(f"install of {self._old}", self._install_earlier)
        self.earlier_failed = self.failed and len(self._rows) == 1
        return result

    def upgrade(self, values: Object) -> StageReport:
        chart = self._later.with_values(values) if values else self._later
        title = f"upgrade to {self._new}" + (" with a scenario's values" if values else "")
        return self._step(title, lambda: self._upgrade(chart))

    def roll_back(self) -> StageReport:
        """Undoes the last upgrade that still stands."""
        target = self._upgraded_from.pop()
        title = f"rollback to {target.content.chart.get('version')}"
        return self._step(title, lambda: self._healthy(roll_back(self._release, target)))

    def return_to_later(self) -> StageReport:
        return self._step(
            f"return to {self._new}", lambda: self._healthy(deploy(self._release, self._later, self._use))
        )

    def count_restarts(self) -> None:
        """A container may crash while a scenario uses it."""
        self.report.absorb(self._health.restarts_since_healthy())

    def finish(self) -> StageReport:
        # Each step has checked health, and has added much the same tables.
        blocks = [block for block in self.report.details if block["title"] != "Health"]
        self.report.details = [block for index, block in enumerate(blocks) if block not in blocks[:index]]
        self.report.add_table("Steps", ("Step", "Result"), self._rows)
        return self.report

    def _step(self, title: str, work: Callable[[], StageReport]) -> StageReport:
        self._health.note_start()
        result = work()
        status = result.status(self._release.context.options.waivers)
        self._rows.append((title, status))
        self.report.absorb(result)
        result.summary, result.broken = f"the {title} {status}", status == "failed"
        if result.broken:
            self.report.summary, self.failed = result.summary, True
        return result

    def _install_earlier(self) -> StageReport:
        removal = remove_release(self._release, throwaway=self._use != "lasting", whole=False)
        return removal if removal.broken else self._healthy(deploy(self._release, self._earlier, self._use))

    def _upgrade(self, chart: Chart) -> StageReport:
        try:
            content = chart.rendered
        except RenderError as error:  # with a scenario's values
            return render_failure(self._release.context, chart, error)
        current, report = self._release.history()[-1], StageReport()
        state = self._secrets_and_pvcs(report.gaps)
        self._upgraded_from.append(current)
        objects = [[item.obj for item in version.resources] for version in (current.content, content)]
        for find_moves in (moved_mounts, moved_data_folders):
            report.findings += find_moves(objects[0], objects[1], self._release.namespace)
        report.absorb(self._healthy(deploy(self._release, chart, self._use)))
        if not report.broken:
            now = self._release.cluster.find(state, report.gaps)
            in_use = self._secrets_and_pvcs(report.gaps)
            for ref, before in state.items():
                after = now.get(ref)
                compare = _lost_pvc if ref.kind == PVC else _changed_secret
                report.findings += compare(ref, before, None if not after or is_terminating(after) else after, in_use)
        if not report.broken and self._release.context.options.wants("test"):
            report.absorb(run_tests(self._release)).absorb(self._health.restarts_since_healthy())
        return report

    def _healthy(self, report: StageReport) -> StageReport:
        return report if report.broken else report.absorb(self._health.check())

    def _secrets_and_pvcs(self, gaps: list[Gap]) -> dict[ObjectRef, Object]:
        """Those that the release names, and the PersistentVolumeClaims that its pods mount."""
        cluster = self._release.cluster
        objects = (
            ReleaseObjects.of(cluster, self._release.history()[-1].content)
            if self._release.history()
            else ReleaseObjects()
        )
        live = list(cluster.find(objects.objects, gaps).values())
        mounted = [
            ObjectRef(PVC, name, namespace_of(pod), "v1")
            for pod in pods_of(cluster, live, gaps)
            for volume in each(pod, "spec", "volumes")
            if (name := dig(volume, "persistentVolumeClaim", "claimName")) and not is_terminating(pod)
        ]
        named = {ObjectRef.of(obj): obj for obj in live if obj["kind"] in ("Secret", PVC)}
        return {**named, **cluster.find(mounted, gaps)}


def _lost_pvc(ref: ObjectRef, before: Object, after: Object | None, in_use: dict[ObjectRef, Object]) -> list[Finding]:
    if not after or uid_of(after) != uid_of(before):
        fate = "replaces it with an empty one" if after else "deletes it"
    elif ref not in in_use:
        fate = "leaves it unused"
    else:
        return []
    summary = f"The release loses the data in PersistentVolumeClaim {ref.name}: the upgrade {fate}."
    fix = Fix("Keep its name, and that of its StatefulSet, the same. Do not make it a hook.")
    return [Finding("upgrade-loses-claim", "error", ref, summary, fix)]


def _changed_secret(ref: ObjectRef, before: Object, after: Object | None, _: object) -> list[Finding]:
    keys = [key for key, value in mapping(before, "data").items() if mapping(after, "data").get(key) != value]
    if not keys:
        return []
    fate = f"replaces or drops {', '.join(keys)} in" if after else "deletes"
    fix = Fix("If the value is generated, keep the existing one with lookup; if it moved, say so in the upgrade notes.")
    return [Finding("upgrade-replaces-secret", "warning", ref, f"The upgrade {fate} Secret {ref.name}.", fix)]


def _outdated_crds(earlier: RenderedRelease, later: RenderedRelease) -> Iterator[Finding]:
    """Helm reads crds/ only on install."""
    before = {item.name: item.obj.get("spec") for item in (*earlier.crds, *earlier.objects)}
    for item in later.crds:
        if before.get(item.name) != item.obj.get("spec"):
            fate = "left at its old version" if item.name in before else "not created"
            summary = f"{item.kind} {item.name} is {fate} by the upgrade, as Helm reads crds/ only on install."
            fix = Fix(f"Apply {item.template} before upgrading, or move it to templates/.")
            yield Finding(
                "upgrade-skips-crd", "warning", ObjectRef.of(item.obj), summary, fix, source=Source(item.template)
            )
