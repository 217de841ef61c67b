# SPDX-License-Identifier: GPL-3.0-or-later
"""The upgrade stage: the earlier chart, the upgrade, health, and the way back."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from .._base.findings import Finding, Fix, Gap, ObjectRef, Source
from .._base.objects import Object, dig, each, is_terminating, mapping, namespace_of, uid_of
from .._clients.helm.rendered import RenderedRelease
from .chart import Chart
from .chart_tests import run_tests
from .deploy import deploy, roll_back
from .health import HealthCheck
from .labels import ADOPTED, Use
from .objects import PVC, ReleaseObjects, pods_of
from .release import Release
from .stage import StageReport
from .uninstall import remove_release


class UpgradeTrial:
    """The caller makes sure that the release is one that this trial may replace."""

    def __init__(self, release: Release, earlier: Chart, later: Chart, use: Use, health: HealthCheck) -> None:
        self._release, self._earlier, self._later, self._use, self._health = release, earlier, later, use, health
        self.earlier_failed = False
        self._state: dict[ObjectRef, Object] = {}

    def run(self, end_upgraded: bool) -> StageReport:
        if any(ADOPTED in revision.labels for revision in self._release.history()):
            why = f"release {self._release.name} has adopted objects that were there before, and is not replaced"
            return StageReport.unchecked("the upgrade", why)
        old, new = (chart.rendered.chart.get("version") for chart in (self._earlier, self._later))
        steps: list[tuple[str, Callable[[], StageReport]]] = [
            (f"install of {old}", self._install_earlier),
            (f"upgrade to {new}", self._upgrade),
            (f"rollback to {old}", self._roll_back),
        ]
        if end_upgraded:
            steps.append((f"return to {new}", lambda: self._healthy(deploy(self._release, self._later, self._use))))
        report, rows = StageReport(f"{old} to {new} and back"), []
        report.findings += _outdated_crds(self._earlier.rendered, self._later.rendered)
        for title, step in steps:
            self._health.note_start()
            result = step()
            rows.append((title, result.status(self._release.context.options.waivers)))
            report.absorb(result)
            if rows[-1][1] == "failed":
                report.summary = f"the {title} failed"
                self.earlier_failed = len(rows) == 1
                break
        report.details = [block for block in report.details if block["title"] != "Health"]
        report.add_table("Steps", ("Step", "Result"), rows)
        return report

    def _install_earlier(self) -> StageReport:
        removal = remove_release(self._release, throwaway=self._use != "lasting", whole=False)
        if removal.broken:
            return removal
        report = self._healthy(deploy(self._release, self._earlier, self._use))
        self._state = self._secrets_and_pvcs(report.gaps)
        return report

    def _upgrade(self) -> StageReport:
        report = self._healthy(deploy(self._release, self._later, self._use))
        if not report.broken:
            now = self._release.cluster.find(self._state, report.gaps)
            in_use = self._secrets_and_pvcs(report.gaps)
            for ref, before in self._state.items():
                after = now.get(ref)
                compare = _lost_pvc if ref.kind == PVC else _changed_secret
                report.findings += compare(ref, before, None if not after or is_terminating(after) else after, in_use)
        if not report.broken and self._release.context.options.wants("test"):
            report.absorb(run_tests(self._release)).absorb(self._health.restarts_since_healthy())
        return report

    def _roll_back(self) -> StageReport:
        return self._healthy(roll_back(self._release, self._release.history()[-2]))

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
