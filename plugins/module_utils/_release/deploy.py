# SPDX-License-Identifier: GPL-3.0-or-later
"""Installing, upgrading and rolling back with Helm. install.py and upgrade.py decide whether to do so."""

from __future__ import annotations

import re
from dataclasses import replace

from .._base.fields import differences, format_field
from .._base.findings import Finding, Fix, Gap, ObjectRef, has_errors
from .._base.objects import dig, each, group_of, pod_template
from .._base.redact import Redactor
from .._base.secrets.sources import vaulted_labels
from .._clients.helm.history import Revision, last_deployed
from .._clients.helm.rendered import RenderedRelease
from .._clients.kube.nodes import NO_NODES
from .._clients.kube.watcher import Watches
from .._judge.health.assess import is_built_in_group
from .._judge.messages.refusals import Reason, find_refusals
from .._judge.rules.next_upgrade import IMMUTABLE_FIELDS
from .changes import may_cure
from .chart import Chart
from .jobs import JobResults, removes_itself
from .labels import ADOPTED, PREREQUISITE, ROLLBACK, Use, is_throwaway, revision_labels
from .namespace import prepare_namespace
from .objects import PVC, ReleaseObjects, helm_owner
from .readiness import wait_until_ready
from .record import ReleaseRecord
from .release import Release
from .safeguards import protect_dropped, refuse_adoption, refuse_hooks
from .secrets import is_secret, learn_secrets
from .stage import StageReport

_FAILURE_CODES = {"install": "install-failed", "upgrade": "upgrade-failed", "rollback": "rollback-failed"}
_KIND_UNKNOWN = re.compile(r"from release manifest: .*no matches for kind", re.DOTALL)


def deploy(release: Release, chart: Chart, use: Use) -> StageReport:
    """Installs or upgrades, and waits. For a throwaway release, what will be created is recorded first."""
    context, content, history = release.context, chart.rendered, release.history()
    verb = "upgrade" if history and history[-1].status != "uninstalled" else "install"
    record = None if use == "lasting" else ReleaseRecord.read(release) or ReleaseRecord()
    report = refuse_harm(release, content, verb, record)
    if report.broken:
        return report
    context.changed = True
    prepare_namespace(release, content, throwaway=bool(record))
    if record:
        record.kept, record.restarts = use == "kept", None
        record.write(release)

    number = history[-1].number + 1 if history else 1
    vaulted = Redactor(context.params.get("redact") or ())
    labels = revision_labels(use, number, chart.digest, is_secret(content.values, vaulted), release.timeout)
    labels.update(vaulted_labels(content.values, vaulted.knows))
    labels[PREREQUISITE] = str(release.is_prerequisite).lower()
    arguments = [str(chart.folder), *chart.values.arguments]
    if verb == "upgrade":
        arguments.append("--reuse-values" if chart.reuses_defaults else "--reset-values")
        release.spares_faults = may_cure(history[-1], chart)
        report.findings += protect_dropped(release, last_deployed(history) or history[-1], content)
    else:
        arguments += [*(["--replace"] if history else []), *_leave_existing_crds(release, content)]
        if not record and _adopts_objects(release, content):
            labels[ADOPTED] = "true"
    arguments.append("--labels=" + ",".join(f"{key}={value}" for key, value in labels.items()))
    report.summary = f"{'upgraded to' if verb == 'upgrade' else 'installed as'} revision {number}"
    return _run_and_wait(release, verb, arguments, content, report, bool(record), chart.values.stdin)


def roll_back(release: Release, target: Revision) -> StageReport:
    history = release.history()
    record = ReleaseRecord.read(release) if is_throwaway(history) else None
    if refused := refuse_hooks(release, target.content, "rollback", record):
        return replace(refused, summary="the rollback was refused")
    report = StageReport(f"rolled back to revision {target.number}")
    report.findings += protect_dropped(release, history[-1], target.content)
    history[-1].add_labels(release.client, {ROLLBACK: str(history[-1].number + 1)})
    report = _run_and_wait(release, "rollback", [str(target.number)], target.content, report, bool(record))
    if report.broken and not any(finding.code == "rollback-failed" for finding in report.findings):
        summary = f"The rollback of release {release.name} to revision {target.number} failed."
        fix = Fix(
            "Correct the cause that the other findings name, or choose another revision.", (release.command("history"),)
        )
        report.findings.append(Finding("rollback-failed", "error", release.ref, summary, fix))
    return report


def refuse_harm(release: Release, content: RenderedRelease, verb: str, record: ReleaseRecord | None) -> StageReport:
    """The report is broken if Helm would destroy someone's object. Adds the chart to `record`, which is not written."""
    gaps = record.add(release, ReleaseObjects.of(release.cluster, content)) if record else []
    refused = refuse_hooks(release, content, verb, record)
    if record and not refused:
        refused = refuse_adoption(release, content, record)
    return refused or StageReport(gaps=gaps)


def _run_and_wait(
    release: Release,
    verb: str,
    arguments: list[str],
    content: RenderedRelease,
    report: StageReport,
    throwaway: bool,
    stdin: str = "",
) -> StageReport:
    cluster, options = release.cluster, release.context.options
    items = content.without_tests
    scope = release.scope(cluster.refs(items, release.namespace))
    short_lived = [item for item in items if removes_itself(item.obj, within=release.timeout) and cluster.runs_pods]
    has_ordinary_job = any(not item.hooks for item in short_lived)
    flags, helm_waits = _wait_flags(release, content, has_ordinary_job, throwaway, report)
    with Watches(release.client) as watches:
        jobs = JobResults(release, cluster.refs(short_lived, release.namespace), watches, only_new=True)

        def failed_jobs() -> list[Finding]:
            jobs.follow_logs()
            return options.waivers.standing(jobs.failures()) if options.fail_fast else []

        attempt = release.run(verb, [*arguments, *flags], stdin=stdin, watch=scope, meanwhile=failed_jobs)
        if verb == "install" and _was_ahead_of_crds(release, content, attempt.outcome.error):
            attempt = release.run(
                verb, [*arguments, *flags, "--skip-crds"], stdin=stdin, watch=scope, meanwhile=failed_jobs
            )
        cluster.learn_kinds(items)
        for revision in release.repair_pending()[-1:]:  # a signal can reach Helm before it handles signals
            learn_secrets(revision.content, release.context.redactor)
        if not attempt.outcome.ok:
            conflicts = _immutable_fields(attempt.outcome.error, release, content) if verb == "upgrade" else []
            attempt = replace(attempt, faults=conflicts or attempt.faults or options.waivers.standing(jobs.failures()))
            return release.explain(attempt, _FAILURE_CODES[verb], verb, scope).absorb(report)
        if cluster.runs_pods and release.flags.wait and (has_ordinary_job or not helm_waits):
            report.findings += wait_until_ready(release, content, jobs=jobs).findings
            if has_errors(options.waivers.standing(report.findings)):
                return replace(report, summary=f"{verb} failed", broken=True)
    return report


def _wait_flags(
    release: Release, content: RenderedRelease, has_short_lived_job: bool, throwaway: bool, report: StageReport
) -> tuple[list[str], bool]:
    """Helm's flags, and whether Helm waits. If it does not, hooks start early and a broken release is `deployed`."""
    is_helm_4 = release.context.helm.major > 3
    forces_conflicts = release.context.options.force_conflicts and not release.flags.force  # Helm refuses the two
    flags = ["--force-conflicts"] if forces_conflicts and is_helm_4 else []
    if not release.cluster.runs_pods:
        if not any(pod_template(item.obj) for item in content.objects if set(item.hooks) - {"test"}):
            return flags, False
        if release.cluster.may_skip_hooks(throwaway):
            report.gaps.append(Gap(f"the hooks of release {release.name}", NO_NODES))
            return [*flags, "--no-hooks"], False
    if not release.flags.wait:
        report.not_covered.append(Gap("whether the release becomes ready during the install", "wait is false"))
        return flags, False
    # Helm 4 would wait for ever for a Job that has removed itself. Its legacy strategy is that of Helm 3.
    legacy = has_short_lived_job or not is_helm_4
    if _has_pvc_that_stays_pending(release, content) or (legacy and _lacks_load_balancer(release, content)):
        return flags, False
    return [*flags, "--wait=legacy" if legacy and is_helm_4 else "--wait"], True


def _has_pvc_that_stays_pending(release: Release, content: RenderedRelease) -> bool:
    """Helm waits until a PersistentVolumeClaim is bound, and some StorageClasses bind it only for its first pod."""
    starting = [item for item in content.resources if item.kind != "CronJob" and dig(item.obj, "spec", "replicas") != 0]
    volumes = (volume for item in starting for volume in each(pod_template(item.obj), "spec", "volumes"))
    mounted = {dig(volume, "persistentVolumeClaim", "claimName") for volume in volumes}
    unmounted = [item for item in starting if item.kind == PVC and item.name not in mounted]
    if not unmounted or not all(is_built_in_group(group_of(item.api_version)) for item in starting):
        return False  # the operator of a custom resource may mount it
    live = release.cluster.live(unmounted, release.namespace, [])
    bound = [item for item, obj in live if dig(obj, "status", "phase") == "Bound"]
    classes = [dig(item.obj, "spec", "storageClassName") for item in unmounted if item not in bound]
    return any(map(release.cluster.binds_on_first_use, classes))


def _lacks_load_balancer(release: Release, content: RenderedRelease) -> bool:
    """Helm 3 waits until a LoadBalancer Service has an address."""
    services = [item.obj for item in content.resources if dig(item.obj, "spec", "type") == "LoadBalancer"]
    names_a_class = any(dig(service, "spec", "loadBalancerClass") for service in services)
    return bool(services) and not release.cluster.assigns_load_balancers(names_a_class)


def _leave_existing_crds(release: Release, content: RenderedRelease) -> list[str]:
    """Helm 3 skips a CRD in crds/ that exists, and Helm 4 overwrites it. So there we create the others ourselves."""
    is_helm_4 = release.context.helm.major > 3
    existing = [item for item, _ in release.cluster.live(content.crds, release.namespace, [])] if is_helm_4 else []
    if not existing:
        return []
    if missing := tuple(item for item in content.crds if item not in existing):
        for item, ref in zip(missing, release.cluster.refs(missing, release.namespace)):
            release.client.create({**item.obj, "metadata": {**item.obj["metadata"], "namespace": ref.namespace}})
        _wait_for_crds(release, replace(content, crds=missing))
    return ["--skip-crds"]


def _was_ahead_of_crds(release: Release, content: RenderedRelease, error: str) -> bool:
    """Helm may look the kinds of crds/ up before discovery has them. It has then created nothing but the CRDs."""
    if not content.crds or release.flags.skip_crds or not _KIND_UNKNOWN.search(error):
        return False
    _wait_for_crds(release, content)
    return all(release.cluster.resource(item.api_version, item.kind) for item in content.resources)


def _wait_for_crds(release: Release, content: RenderedRelease) -> None:
    wait_until_ready(release, replace(content, objects=()), whole=False, with_backends=False)


def _adopts_objects(release: Release, content: RenderedRelease) -> bool:
    items = [item for item in content.resources if item != content.own_namespace]
    takes_any = release.flags.take_ownership
    return any(
        takes_any or helm_owner(obj) == release.ref for _, obj in release.cluster.live(items, release.namespace, [])
    )


def _immutable_fields(error: str, release: Release, content: RenderedRelease) -> list[Finding]:
    findings = []
    refusals = find_refusals(error, Reason.IMMUTABLE)
    for kind, name, path in dict.fromkeys((found["kind"], found["name"], found["field"]) for found in refusals):
        changed = _changed_in_stateful_set(release, content, name) if kind == "StatefulSet" else ""
        summary = f"The upgrade changes {changed or path} of {kind} {name}, and Kubernetes does not allow that change."
        fix = Fix("Keep the field as it was, or give the object a new name so that it is replaced.")
        ref = ObjectRef(kind, name, release.namespace)
        findings.append(Finding("upgrade-immutable-field", "error", ref, summary, fix))
    return findings


def _changed_in_stateful_set(release: Release, content: RenderedRelease, name: str) -> str:
    """The API server blames the whole spec, and lists only the fields that may change."""
    deployed = last_deployed(release.history())
    items = (*deployed.content.resources, *content.resources) if deployed else ()
    versions = [item.obj for item in items if (item.kind, item.name) == ("StatefulSet", name)]
    paths = differences(versions[0], versions[1]) if len(versions) == 2 else ()
    fixed = IMMUTABLE_FIELDS["StatefulSet"].split()
    return ", ".join(format_field(path) for path in paths if format_field(path[:2]) in fixed)
