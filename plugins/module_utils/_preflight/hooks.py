# SPDX-License-Identifier: GPL-3.0-or-later
"""Objects that the chart does render, but that are not there yet, or not any more, when they are needed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._base.findings import Finding
from .._base.objects import each
from .._base.redact import strings_in
from .._clients.helm.locate import field_holding
from .._judge.facts.pod_references import references_of
from .._snapshot.kinds import KNOWN, Key
from .dialled import calls_of
from .grants import bindings_by_account, role_of
from .plan import Entry, Plan, flag_values, grouped, namespace_key
from .timeline import INSTALL, is_in_time, moments_of, outlives_its_phase, severity_at

_RUN_TO_AN_END = ("Job", "Pod")
_ANNOTATIONS = ("metadata", "annotations")


def references_out_of_order(plan: Plan) -> Iterator[Finding]:
    late = (
        (key, (user, moment, field))
        for user in plan.entries
        for key, field in _needs(plan, user)
        for moment in moments_of(plan, user)
        if plan.providers(key) and not is_in_time(plan, key, user, moment)
    )
    for key, uses in grouped(late).items():
        user, moment, field = min(uses, key=lambda use: severity_at([use[1]], plan.is_upgrade))
        provider = plan.providers(key)[0]
        why, fix = _explain(provider, user, moment)
        # Without --wait, which Helm applies to no Job or CronJob, a post-install hook does come in the end.
        merely_late = moment == INSTALL and "post-install" in provider.hooks and user.kind in ("Job", "CronJob")
        if not (merely_late and outlives_its_phase(provider)):
            yield plan.finding(
                "hook-order",
                severity_at([moment], plan.is_upgrade),
                user,
                f"{_subject(user, moment)} needs {provider.title}, named in {field}, but {why}.",
                fix,
                field=field_holding(user.obj, key.name),
                affected=[provider, *(use[0] for use in uses)],
            )


def _needs(plan: Plan, user: Entry) -> Iterator[tuple[Key, str]]:
    if user.namespace not in ("", plan.release.namespace):
        yield namespace_key(user.namespace), "metadata.namespace"
    for reference in references_of(user.pod_spec):
        if not reference.optional:
            namespace = user.namespace if KNOWN[reference.kind].namespaced else ""
            yield Key(reference.kind, namespace, reference.name), reference.field


def _subject(user: Entry, moment: str) -> str:
    return user.title if moment == INSTALL else f"The {moment} hook {user.title}"


def _explain(provider: Entry, user: Entry, moment: str) -> tuple[str, str]:
    """Why the provider is not there, and the fix."""
    where = f"{provider.title} ({provider.item.template})"
    as_hook = f"Make {where}, or a copy under another name, a {moment} hook with a weight below {user.item.weight}"
    if not provider.hooks and moment == "post-delete":
        return "Helm has deleted that by then", f"{as_hook}, or run the hook as pre-delete."
    if not provider.hooks:
        later = moment.replace("pre-", "post-")
        return (
            f"that is an ordinary object, created only after the {moment} hooks",
            f"{as_hook}, or run the hook as {later}.",
        )
    if moment in provider.hooks:
        order = f"weight {provider.item.weight} against {user.item.weight}, then by name"
        return f"that hook runs after it ({order})", f"Give {where} a helm.sh/hook-weight below {user.item.weight}."
    phases = ", ".join(provider.hooks)
    add = f"Make {where} an ordinary object." if moment == INSTALL else f"Add {moment} to the helm.sh/hook of {where}."
    if not outlives_its_phase(provider):
        return f"that is a {phases} hook, which hook-succeeded deletes as soon as its phase ends", add
    if moment == INSTALL and "post-install" in provider.hooks:
        return "that is a post-install hook, which an install with --wait runs only when the pods are ready", add
    return f"that is created only as a {phases} hook", add


def permissions_out_of_order(plan: Plan) -> Iterator[Finding]:
    """A hook whose account has bindings in the chart, none of which is in force when it runs."""
    bindings = bindings_by_account(plan)
    for hook in plan.workloads:
        granted = bindings.get((hook.namespace, hook.account), [])
        if not hook.hooks or not granted or hook.pod_spec.get("automountServiceAccountToken") is False:
            continue
        account = Key("ServiceAccount", hook.namespace, hook.account)
        for moment in moments_of(plan, hook):
            late = [_late_part(plan, binding, hook, moment) for binding in granted]
            if late[0] and all(late) and (not plan.providers(account) or is_in_time(plan, account, hook, moment)):
                why, fix = _explain(late[0], hook, moment)
                summary = f"{_subject(hook, moment)} gets its permissions from {late[0].title}, but {why}."
                yield plan.finding(
                    "hook-order", "warning", late[0], summary, fix, field=_ANNOTATIONS, affected=[hook], likely=True
                )
                break


def _late_part(plan: Plan, binding: Entry, hook: Entry, moment: str) -> Entry | None:
    parts = filter(None, (binding, plan.planned(role_of(binding))))
    return next((part for part in parts if not is_in_time(plan, part.key, hook, moment)), None)


def services_out_of_order(plan: Plan) -> Iterator[Finding]:
    """Such as a migration that runs before the chart's own database is there. A job that makes a certificate only
    names the Service."""
    for hook in plan.of_kind(*_RUN_TO_AN_END):
        for moment in {"pre-install", "post-delete"} & set(moments_of(plan, hook)):
            for service in filter(
                None, map(plan.planned, dict.fromkeys(call.service for call in calls_of(plan, hook)))
            ):
                if not is_in_time(plan, service.key, hook, moment) and not flag_values(hook, "secret-name"):
                    why, _ = _explain(service, hook, moment)
                    yield plan.finding(
                        "hook-order",
                        "warning",
                        hook,
                        f"{_subject(hook, moment)} is set to connect to {service.title}, but {why}.",
                        f"Run the hook as {'post-install' if moment == 'pre-install' else 'pre-delete'}, "
                        "or move its work into a container of the workload.",
                        field=_ANNOTATIONS,
                        affected=[service],
                        likely=True,
                    )


def waits_for_later_hook(plan: Plan) -> Iterator[Finding]:
    jobs = [job for job in plan.of_kind("Job") if "post-install" in job.hooks and "pre-install" not in job.hooks]
    for workload in plan.of_kind("Deployment", "StatefulSet", "DaemonSet") if jobs else ():
        for container in each(workload.pod_spec, "initContainers"):
            text = " ".join(strings_in([container.get("command"), container.get("args")]))
            for job in jobs:
                if re.search(rf"\bjob[\w.-]*[ /]+{re.escape(job.name)}(?![\w-])", text):
                    yield plan.finding(
                        "hook-order",
                        "error",
                        job,
                        f"Init container {container.get('name')} of {workload.title} waits for {job.title}, a "
                        "post-install hook, which an install with --wait runs only when the pods are ready.",
                        f"Make {job.title} an ordinary object or a pre-install hook.",
                        field=_ANNOTATIONS,
                        affected=[workload],
                        likely=True,
                    )


def faulty_hooks(plan: Plan) -> Iterator[Finding]:
    for hook in (entry for entry in plan.entries if entry.hooks):
        policies = hook.item.delete_policies
        if hook.kind == "Pod" and hook.pod_spec.get("restartPolicy") in (None, "", "Always"):
            summary = f"Hook {hook.title} has restartPolicy Always, so it never ends and Helm waits until its time-out."
            fix, severity = "Set restartPolicy to Never.", severity_at(hook.hooks)
            yield plan.finding("hook-never-ends", severity, hook, summary, fix, field=("spec", "restartPolicy"))
        if not {"pre-upgrade", "post-upgrade"} & set(hook.hooks):
            continue
        if hook.kind in ("PersistentVolumeClaim", "Namespace") and "before-hook-creation" in policies:
            summary = f"{hook.title} is an upgrade hook, so every upgrade deletes it with all that it holds."
            fix = "Make it an ordinary object, or a hook of pre-install alone."
            yield plan.finding("upgrade-loses-data", "warning", hook, summary, fix, field=_ANNOTATIONS)
        elif (
            not {"before-hook-creation", "hook-succeeded"} & set(policies)
            and hook.item.name
            and not _is_renamed(plan, hook)
        ):
            summary = f"Hook {hook.title} stays after it succeeds, so on Helm 3 its next run fails to create it."
            fix = "Add before-hook-creation to helm.sh/hook-delete-policy."
            yield plan.finding("hook-already-exists", "warning", hook, summary, fix, field=_ANNOTATIONS)


def _is_renamed(plan: Plan, hook: Entry) -> bool:
    return plan.following is not None and not plan.following.providers(hook.key)
