# SPDX-License-Identifier: GPL-3.0-or-later
"""Running each CronJob of a throwaway release once, since its schedule may not come for hours."""

from __future__ import annotations

import uuid
from dataclasses import replace

from .._base.findings import Finding, Fix, Gap, ObjectRef
from .._base.objects import Object, dig, each, mapping, name_of, namespace_of, uid_of
from .._clients.helm.rendered import RenderedObject, RenderedRelease
from .._clients.kube.errors import ApiError
from .._clients.kube.watcher import Watches
from .._judge.facts.workloads import job_is
from .labels import is_throwaway
from .readiness import wait_until_ready
from .release import Release
from .stage import StageReport


def run_cron_jobs(release: Release) -> StageReport:
    """One after the other, because they may share a volume or a quota."""
    report, history, rows = StageReport(), release.history(), []
    items = [item for revision in history[-1:] for item in revision.content.resources if item.kind == "CronJob"]
    for _, cron_job in release.cluster.live(items, release.namespace, report.gaps):
        what = f"CronJob {name_of(cron_job)}"
        if dig(cron_job, "spec", "suspend"):
            report.not_covered.append(Gap(what, "it is suspended"))
        elif not (release.context.options.throwaway and is_throwaway(history)):
            report.not_covered.append(Gap(what, "it is run only on a throwaway release"))
        else:
            try:
                run = _run_once(release, cron_job)
            except ApiError as error:
                run = StageReport.unchecked(what, error.message)
            rows.append((name_of(cron_job), run.status(release.context.options.waivers)))
            report.absorb(run)
    report.add_table("CronJobs", ("Name", "Result"), rows)
    return report


def _run_once(release: Release, cron_job: Object) -> StageReport:
    client, name, namespace = release.client, name_of(cron_job), namespace_of(cron_job)
    with Watches(client) as watches:
        if dig(cron_job, "spec", "concurrencyPolicy") != "Allow":
            cron_jobs = watches.of(client.resource_of(cron_job), namespace)
            if not watches.wait_until(lambda: not each(cron_jobs.get(name), "status", "active"), release.timeout):
                return StageReport.unchecked(f"CronJob {name}", "a run is still active, and it allows only one")
        resource = client.resource("batch/v1", "Job")
        jobs, job = watches.of(resource, namespace), client.create(_job_from(cron_job))
        try:
            content = RenderedRelease(release.name, namespace, objects=(RenderedObject(job),))
            waited = wait_until_ready(release, content, whole=False, with_backends=False)
            has_failed = job_is(jobs.get(name_of(job)) or {}, "Failed")
        finally:
            client.delete(resource, name_of(job), namespace, uid=uid_of(job), propagation="Foreground")
        watches.wait_until(lambda: not jobs.get(name_of(job)), release.timeout)
    findings = [finding for finding in waited.findings if has_failed or finding.code != "object-not-ready"]
    report = StageReport(findings=[_about_cron_job(finding, job, cron_job) for finding in findings], gaps=waited.gaps)
    if len(findings) < len(waited.findings):  # slow, with no sign of a fault
        report.gaps.append(Gap(f"CronJob {name}", f"its run did not end within {release.timeout:g} s; raise timeout"))
    return report


def _job_from(cron_job: Object) -> Object:
    """The CronJob owns the Job, so the Job goes with the release even if this run is killed.

    It is not the Job's controller, as it would then count the run and apply its history limits to it.
    """
    template = mapping(cron_job, "spec", "jobTemplate")
    owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": name_of(cron_job), "uid": uid_of(cron_job)}
    metadata = {
        "name": f"{name_of(cron_job)}-{uuid.uuid4().hex[:8]}",
        "namespace": namespace_of(cron_job),
        "labels": mapping(template, "metadata", "labels"),
        "annotations": mapping(template, "metadata", "annotations"),
        "ownerReferences": [owner],
    }
    spec = {**mapping(template, "spec"), "ttlSecondsAfterFinished": None}  # its pods must stay for the diagnosis
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec}


def _about_cron_job(finding: Finding, job: Object, cron_job: Object) -> Finding:
    """The Job is gone by now, and the fix belongs in the CronJob."""
    ours, theirs = ObjectRef.of(job), ObjectRef.of(cron_job)

    def renamed(text: str) -> str:
        return text.replace(f"Job {ours.name}", f"CronJob {theirs.name}")

    return replace(
        finding,
        object=theirs if finding.object == ours else finding.object,
        summary=renamed(finding.summary),
        fix=Fix(renamed(finding.fix.description), tuple(c for c in finding.fix.commands if ours.name not in c)),
        affected=tuple(
            theirs if ref == ours else ref for ref in finding.affected if ref.kind != "Pod" or ours.name not in ref.name
        ),
    )
