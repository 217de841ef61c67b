# SPDX-License-Identifier: GPL-3.0-or-later
"""Hooks that cannot work, and objects that the chart renders but that are not there when they are needed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._base.objects import each, grouped
from ..._base.redact import strings_in
from ..._snapshot.install import INSTALL, Rendered
from ..._snapshot.kinds import KNOWN, Key, namespace_key
from ..._snapshot.questions import NextUpgrade
from ..facts.creators import bindings_by_account, flag_values
from ..facts.hook_order import exists_in_time, outlives_its_phase
from ..facts.pod_references import references_of
from ..facts.rbac import role_of
from ..facts.view import View
from ..rule import BEFORE_INSTALL, Cause, rule
from .service_addresses import calls_of

CODES = {
    "hook-never-ends": "A hook Pod restarts for ever, so Helm waits until its time-out.",
    "hook-order": "The chart renders an object, but it is not there at the moment when a pod needs it.",
}

_ANNOTATIONS = ("metadata", "annotations")
_HOOK_WORDS = "hook post install upgrade wait check ready create database server service cluster"


@rule(BEFORE_INSTALL)
def references_out_of_order(view: View) -> Iterator[Cause]:
    install = view.install
    late = (
        (key, (user, phase, field))
        for user in install.objects
        for key, field in _needs(view, user)
        for phase in install.phases_of(user)
        if install.all_named(key) and not exists_in_time(view, key, user, phase)
    )
    for key, uses in grouped(late).items():
        user, phase, field = max(uses, key=lambda use: install.runs_now(use[1]))
        provider = install.all_named(key)[0]
        # Helm does not wait for an ordinary Job or CronJob, so a post-install hook does come in the end.
        is_only_late = phase == INSTALL and "post-install" in provider.hooks and user.kind in ("Job", "CronJob")
        if not (is_only_late and outlives_its_phase(provider)):
            why, fix = _explain(provider, user, phase)
            yield Cause(
                "hook-order",
                user.obj,
                f"{_subject(user, phase)} needs {provider.title}, named in {field}, but {why}.",
                fix,
                affected=[provider.obj, *(use[0].obj for use in uses)],
                severity="error" if install.runs_now(phase) else "warning",
                identity=("hook-order", "needed", key),
                field_value=key.name,
            )


def _needs(view: View, user: Rendered) -> Iterator[tuple[Key, str]]:
    if user.namespace not in ("", view.install.namespace):
        yield namespace_key(user.namespace), "metadata.namespace"
    for reference in references_of(user.pod_spec):
        if not reference.optional:
            namespace = user.namespace if KNOWN[reference.kind].namespaced else ""
            yield Key(reference.kind, namespace, reference.name), reference.field


def _subject(user: Rendered, phase: str) -> str:
    return user.title if phase == INSTALL else f"The {phase} hook {user.title}"


def _explain(provider: Rendered, user: Rendered, phase: str) -> tuple[str, str]:
    """Why the provider is not there, and the fix."""
    where = f"{provider.title} ({provider.file})"
    as_hook = f"Make {where}, or a copy under another name, a {phase} hook with a weight below {user.weight}"
    if not provider.hooks and phase == "post-delete":
        return "Helm has deleted that by then", f"{as_hook}, or run the hook as pre-delete."
    if not provider.hooks:
        fix = f"{as_hook}, or run the hook as {phase.replace('pre-', 'post-')}."
        return f"that is an ordinary object, created only after the {phase} hooks", fix
    if phase in provider.hooks:
        order = f"weight {provider.weight} against {user.weight}, then by name"
        return f"that hook runs after it ({order})", f"Give {where} a helm.sh/hook-weight below {user.weight}."
    phases = ", ".join(provider.hooks)
    fix = f"Make {where} an ordinary object." if phase == INSTALL else f"Add {phase} to the helm.sh/hook of {where}."
    if not outlives_its_phase(provider):
        return f"that is a {phases} hook, which hook-succeeded deletes as soon as its phase ends", fix
    if phase == INSTALL and "post-install" in provider.hooks:
        return "that is a post-install hook, which an install with --wait runs only when the pods are ready", fix
    return f"that is created only as a {phases} hook", fix


def _likely_out_of_order(at: Rendered, other: Rendered, summary: str, fix: str) -> Cause:
    """For what depends on a guess about what a program does."""
    cause = Cause("hook-order", at.obj, summary, fix, [other.obj], severity="warning", confidence="likely")
    cause.identity, cause.field = ("hook-order", at.key, other.key), _ANNOTATIONS
    return cause


@rule(BEFORE_INSTALL)
def permissions_out_of_order(view: View) -> Iterator[Cause]:
    """A hook whose ServiceAccount has bindings in the chart, none of which is in force when the hook runs."""
    install = view.install
    for hook in install.workloads:
        bindings = bindings_by_account(view).get((hook.namespace, hook.account), [])
        if not hook.hooks or not bindings or hook.pod_spec.get("automountServiceAccountToken") is False:
            continue
        account = Key("ServiceAccount", hook.namespace, hook.account)
        for phase in install.phases_of(hook):
            late = [_late_binding_or_role(view, binding, hook, phase) for binding in bindings]
            if late[0] and all(late) and (not install.get(account) or exists_in_time(view, account, hook, phase)):
                why, fix = _explain(late[0], hook, phase)
                summary = f"{_subject(hook, phase)} gets its permissions from {late[0].title}, but {why}."
                yield _likely_out_of_order(late[0], hook, summary, fix)


def _late_binding_or_role(view: View, binding: Rendered, hook: Rendered, phase: str) -> Rendered | None:
    parts = filter(None, (binding, view.install.get(Key(*role_of(binding.obj)))))
    return next((part for part in parts if not exists_in_time(view, part.key, hook, phase)), None)


@rule(BEFORE_INSTALL)
def services_out_of_order(view: View) -> Iterator[Cause]:
    """Such as a migration that runs before the chart's own database is there."""
    install = view.install
    for hook in install.of_kind("Job", "Pod"):
        if flag_values(hook, "secret-name"):
            continue  # a Job that makes a certificate names the Service without calling it
        for phase in sorted({"pre-install", "post-delete"} & set(install.phases_of(hook))):
            for service in filter(None, (install.get(call.service) for call in calls_of(install, hook))):
                if not exists_in_time(view, service.key, hook, phase):
                    why, _ = _explain(service, hook, phase)
                    summary = f"{_subject(hook, phase)} is set to connect to {service.title}, but {why}."
                    better = "post-install" if phase == "pre-install" else "pre-delete"
                    fix = f"Run the hook as {better}, or move its work into a container of the workload."
                    yield _likely_out_of_order(hook, service, summary, fix)


@rule(BEFORE_INSTALL)
def waits_for_later_hook(view: View) -> Iterator[Cause]:
    first, last = view.install.hook_phases
    jobs = [job for job in view.install.of_kind("Job") if last in job.hooks and first not in job.hooks]
    for workload in view.install.of_kind("Deployment", "StatefulSet", "DaemonSet") if jobs else ():
        for container in each(workload.pod_spec, "initContainers"):
            command = " ".join(strings_in([container.get("command"), container.get("args")]))
            for job in jobs:
                is_named = re.search(rf"\bjob[\w.-]*[ /]+{re.escape(job.name)}(?![\w-])", command)
                if is_named or _awaited(f"{container.get('name')}; {command}") & _purpose(view, job):
                    what = job.title if is_named else f"the work of {job.title}"
                    summary = (
                        f"Init container {container.get('name')} of {workload.title} waits for {what}, a "
                        f"{last} hook, which an install with --wait runs only when the pods are ready."
                    )
                    fix = f"Make {job.title} an ordinary object or a {first} hook."
                    yield _likely_out_of_order(job, workload, summary, fix)


def _awaited(text: str) -> set[str]:
    """What a name such as wait-for-migrations, or a message such as "Waiting for the schema", says it waits for."""
    return _stems(" ".join(re.findall(r"(?i)(?:wait(?:ing)?|check)[-_ ]((?:[\w-]+ ?){1,4})", text)))


def _purpose(view: View, job: Rendered) -> set[str]:
    """The words that only this Job has in its name. In shop-db-migrate, `shop` and `db` name other objects too."""
    others = view.install.of_kind("Deployment", "StatefulSet", "DaemonSet", "Service")
    common = " ".join([view.install.name, view.install.chart_name, _HOOK_WORDS, *(item.name for item in others)])
    return _stems(job.name) - _stems(common)


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall("[a-z]{4,}", text.lower())}


@rule(BEFORE_INSTALL)
def faulty_hooks(view: View) -> Iterator[Cause]:
    for hook in (item for item in view.install.objects if item.hooks):
        if hook.kind == "Pod" and hook.pod_spec.get("restartPolicy") in (None, "", "Always"):
            summary = f"Hook {hook.title} has restartPolicy Always, so it never ends and Helm waits until its time-out."
            fix = "Set restartPolicy to Never."
            yield Cause("hook-never-ends", hook.obj, summary, fix, field=("spec", "restartPolicy"))
        if not {"pre-upgrade", "post-upgrade"} & set(hook.hooks):
            continue
        if hook.kind in ("PersistentVolumeClaim", "Namespace") and "before-hook-creation" in hook.delete_policies:
            summary = f"{hook.title} is an upgrade hook, so every upgrade deletes it with all that it holds."
            fix = "Make it an ordinary object, or a hook of pre-install alone."
            yield Cause("upgrade-loses-data", hook.obj, summary, fix, severity="warning", field=_ANNOTATIONS)
        elif not {"before-hook-creation", "hook-succeeded"} & set(hook.delete_policies) and _keeps_its_name(view, hook):
            summary = f"Hook {hook.title} stays after it succeeds, so on Helm 3 its next run fails to create it."
            fix = "Add before-hook-creation to helm.sh/hook-delete-policy."
            yield Cause("hook-already-exists", hook.obj, summary, fix, severity="warning", field=_ANNOTATIONS)


def _keeps_its_name(view: View, hook: Rendered) -> bool:
    upgrade = view.answer(NextUpgrade())
    return not hook.has_generated_name and (not upgrade or not upgrade.objects or hook.key in upgrade.objects)
