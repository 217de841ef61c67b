# SPDX-License-Identifier: GPL-3.0-or-later
"""Survives a restart: the operator's pods are replaced while one copy is idle and others are being changed."""

from __future__ import annotations

from collections.abc import Sequence

from ...._base.objects import Object, dig, is_terminating, name_of, namespace_of, uid_of
from ...._clients.kube.discovery import PODS
from ...._judge.facts.workloads import is_ready
from ...._judge.operators.content import disturbances, pattern_for
from ...._judge.operators.family import Family
from ..controller import Controller
from ..copies import Copy, working_copies
from ..results import Check
from ..session import Sample, Session
from ..teardown import release

_CODE = "operator-restart-disturbs"
# A killed leader's Lease runs out after 15 s in controller-runtime, and after 60 s in kopf.
LEASE_SECONDS = 75
_STOPPING_SECONDS, _AFTERWARDS_SECONDS = 0.7, 3


def survives_a_restart(samples: Sequence[Sample], check: Check) -> None:
    """The samples have one controller."""
    session, controller = samples[0].session, samples[0].controller
    if not controller:
        return
    movable = [sample for sample in samples if sample.honoured and not session.one_at_a_time][:1]
    with working_copies([*samples, *movable, *movable]) as copies:
        idle, changing = copies[: len(samples)], copies[len(samples) :]
        before = {copy: copy.family() for copy in copies}
        for copy in changing[:1]:
            copy.patch(copy.sample.honoured[0][0])
        old_pods = _delete_pods(session, controller)
        for copy in before:
            copy.steps.taken.append(_restart_steps(controller)[0])
        for copy in changing[1:]:  # while no operator is there to see the event
            session.wait("the operator to stop", lambda: True, _STOPPING_SECONDS)
            if copy.patch_when_answered(copy.sample.honoured[0][0]):
                del before[copy]
        problem = _await_new_pods(session, controller, old_pods)
        for copy in before:
            copy.steps.taken.append(_restart_steps(controller)[1])
        if problem:
            check.findings.append(idle[0].finding(_CODE, f"After its pod was deleted, {controller.ref} {problem}."))
            return
        if session.one_at_a_time:
            _await_first_write(idle[0])
        elif not _handles_a_new_copy(samples[0], check, controller):
            return
        for copy, family in before.items():
            _compare(copy, family, check, controller, is_changing=copy in changing)
    if not session.one_at_a_time or _handles_a_new_copy(samples[0], check, controller):
        check.shown.append(
            f"the pods of {controller.ref.name} were replaced" + (" during a change" if changing else "")
        )


def _delete_pods(session: Session, controller: Controller) -> list[Object]:
    """With no time to finish its work, as when its node fails."""
    old = controller.pods(session.client)
    for pod in old:
        session.client.delete(PODS, name_of(pod), namespace_of(pod), uid=uid_of(pod), grace_seconds=1)
    session.observer.follow(PODS, controller.ref.namespace)
    return old


def _await_new_pods(session: Session, controller: Controller, old: list[Object]) -> str:
    def problem() -> str:
        pods = controller.pods(session.client)
        ready = [pod for pod in pods if is_ready(pod) and not is_terminating(pod)]
        return (
            ""
            if len(ready) >= max(len(pods), 1) and not set(map(uid_of, old)) & set(map(uid_of, pods))
            else "did not become ready again"
        )

    return session.wait("the operator's new pod", problem, session.timeout + LEASE_SECONDS)


def _await_first_write(copy: Copy) -> None:
    """Where no second copy can show that the new pod leads, only a write does, or the end of the longest lease."""

    def versions() -> list[object]:
        family = copy.family()
        return [dig(obj, "metadata", "resourceVersion") for obj in (family.resource, *family.children)]

    before = versions()
    copy.wait("the new operator to start work", lambda: versions() == before, LEASE_SECONDS)
    copy.rest(_AFTERWARDS_SECONDS)


def await_leader(copy: Copy) -> None:
    """Creates the copy. An operator that handles it has become the leader, and so has seen the other copies."""
    session = copy.session
    session.await_admission(copy.manifests[0])
    copy.create()
    seconds = session.timeout + LEASE_SECONDS
    copy.wait("the new operator to lead", lambda: copy.lacks() and not copy.family().children, seconds)


def _handles_a_new_copy(sample: Sample, check: Check, controller: Controller) -> bool:
    copy = Copy(sample)
    try:
        await_leader(copy)
        if problem := copy.wait("a new copy to become ready", copy.lacks):
            copy.steps.taken[:0] = _restart_steps(controller)
            summary = f"After the operator's pod was replaced, a new {sample.title} does not become ready: {problem}."
            check.findings.append(copy.finding(_CODE, summary, [copy.steps.on("ready", copy.original)]))
        copy.rest(_AFTERWARDS_SECONDS)
        return not problem
    finally:
        release(copy)


def _compare(copy: Copy, before: Family, check: Check, controller: Controller, is_changing: bool) -> None:
    sample, when = copy.sample, "After the operator's pod was replaced" + (" during a change" if is_changing else "")
    old_values = sample.honoured[0][1] if is_changing else {}

    def problem() -> str:
        content = copy.content()
        is_ignored = any(content.get(place) == value for place, value in old_values.items())
        return copy.lacks() or ("the change is not carried out" if is_ignored else "")

    if found := copy.wait("it to be ready after the restart", problem):
        summary = f"{when}, {sample.title} does not work: {found}."
        steps = [copy.steps.on("ready", copy.original)]
        for place, value in list(old_values.items())[:1]:
            steps.append(copy.steps.on("expect", copy.child_at(place), match={"$not": pattern_for(place, value)}))
        check.findings.append(copy.finding(_CODE, summary, steps))
    taken = list(copy.steps.taken)
    for text, obj, path in [] if is_changing and check.findings else disturbances(before, copy.family(), is_changing):
        if path:
            note, last = copy.steps.unchanged(obj, path, 30)
            copy.steps.taken.insert(copy.steps.taken.index(_restart_steps(controller)[0]), note)
        else:
            count = sum(other["kind"] == obj["kind"] for other in before.children)
            last = {
                "expect": {
                    "target": obj["kind"].lower(),
                    "match": {"metadata": {"name": {"$contains": copy.token}}},
                    "count": count,
                    "for": "30s",
                }
            }
        check.findings.append(copy.finding(_CODE, f"{when}, {sample.title} {text}.", [last], affected=[obj]))
        copy.steps.taken = list(taken)


def _restart_steps(controller: Controller) -> list[Object]:
    ref = controller.ref
    pods = {"target": "pods", "selector": controller.selector, "namespace": ref.namespace}
    ready = {"target": f"{ref.kind.lower()}/{ref.name}", "namespace": ref.namespace}
    return [{"delete": {**pods, "grace_period": 1, "wait": True}}, {"ready": ready}]
