# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes the least, follows the spec, and recovers: the checks that try other specs than the sample's."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from functools import partial

from ...._base.errors import present
from ...._base.fields import FieldPath, format_field, value_at
from ...._base.findings import Gap, Severity, some_of
from ...._base.objects import Object, dig, each, mapping, name_of
from ...._clients.kube.errors import ApiError
from ...._judge.operators.content import (
    Content,
    Place,
    cannot_be_updated,
    differing,
    gone_wrong,
    not_followed,
    unmasked,
)
from ...._judge.operators.family import PVC
from ...._judge.operators.readiness import stale_part
from ...._judge.operators.samples import with_value
from ...._judge.operators.variants import MISSING_IMAGE, Change, bad_values, changes, guards, least
from ...._judge.rules.image_pulls import CODES as IMAGE_CODES
from ...._judge.wording import cut, evidence_of
from ..copies import Copy, is_refusal, new_copy, working_copy
from ..results import Check
from ..session import Sample
from .converge import root_causes

_MOST_CHANGES, _MOST_BAD_VALUES = 12, 8
_MOST_DRY_RUNS = 60
_REACTION_SECONDS = 3
_LATE_SECONDS = 0.5  # an operator writes one child after the other


def takes_the_least(sample: Sample, check: Check) -> None:
    spec = sample.manifest.get("spec")
    manifest = {**sample.manifest, "spec": least(spec, sample.schema, sample.reach)}
    if not spec or manifest["spec"] == spec:
        check.shown.append(f"{sample.title} has no optional field that is safe to leave out")
        return
    if _must_stay_as_it_is(sample, check):
        return
    try:
        with new_copy(sample, manifest) as copy:
            problem = copy.wait("a copy with only the required fields to become ready", partial(_least_problem, copy))
            causes = root_causes(copy, []) if problem else []
            if causes and all(cause.code in IMAGE_CODES and cause.code != "image-name-invalid" for cause in causes):
                check.cannot_check(sample.title, f"its default image cannot be pulled here: {causes[0].summary}")
            elif problem:
                left_out = some_of([f"spec.{key}" for key in spec if manifest["spec"].get(key) != spec[key]])
                summary = f"Without {left_out}, which the CRD does not require, {sample.title} fails: {problem}."
                evidence = [evidence_of(sample.manifest, "diagnosis", cause.summary) for cause in causes]
                steps = [copy.steps.on("ready", obj) for obj in (copy.original, *copy.family().workloads)]
                check.findings.append(copy.finding("operator-needs-optional-field", summary, steps, evidence=evidence))
            else:
                check.shown.append(f"{sample.title} works with only the required fields")
    except ApiError as error:
        if not is_refusal(error):
            raise
        check.shown.append(f"admission asks more of {sample.title} than its schema does")


def _least_problem(copy: Copy) -> str:
    """An operator may call a resource ready before it has made its workload."""
    if not copy.problem():
        copy.rest()
    state = copy.health().state
    if state == "unknown" and copy.sample.content and not copy.family().children:
        return "nothing was made for it"
    return "" if state == "suspended" else copy.problem()


def _must_stay_as_it_is(sample: Sample, check: Check) -> bool:
    if sample.reach.may_act_on_others:
        reason = f"{sample.title} may act on objects that it did not make, so no other spec is tried"
        check.skipped.append(reason)
        check.not_covered.append(Gap(f"{check.name} for {sample.title}", reason))
    return sample.reach.may_act_on_others


def planned(sample: Sample, check: Check) -> Iterator[Callable[[], None]]:
    """The parts of `follows_the_spec` or of `recovers`: one for each value that admission lets in."""
    first, follows = present(sample.first), check.name == "follows_the_spec"
    if not sample.runs_once and _must_stay_as_it_is(sample, check):
        return iter(())
    spec, schema, is_secret = mapping(first.original, "spec"), sample.schema, sample.session.is_secret
    references = [name_of(obj) for obj in first.manifests[1:]]
    if follows:
        wanted = changes(spec, schema, sample.reach, is_secret)
    else:
        wanted = bad_values(spec, schema, sample.reach, references, is_secret)
    if (
        follows
        and not sample.runs_once
        and (kept := some_of(list(map(format_field, guards(spec, schema, sample.reach)))))
    ):
        reason = f"these fields stay as they are, since they may limit what it acts on: {kept}"
        check.not_covered.append(Gap(f"other values for {sample.title}", reason))
    admitted: list[Change] = []
    for index, change in enumerate([] if sample.runs_once else wanted):
        if len(admitted) == (_MOST_CHANGES if follows else _MOST_BAD_VALUES) or index == _MOST_DRY_RUNS:
            fields = some_of([format_field(other.path) for other in wanted[index:]])
            check.not_covered.append(Gap(f"{check.name} for {sample.title}", f"these fields were not tried: {fields}"))
            break
        if first.admits(change):
            admitted.append(change)
    if sample.runs_once:
        check.skipped.append(f"{sample.title} runs once")
    elif not admitted:
        check.skipped.append(f"{sample.title} has no field to change" if follows else "admission lets no bad value in")
    return (partial(_follows if follows else _recovers, sample, check, change) for change in admitted)


def _follows(sample: Sample, check: Check, change: Change) -> None:
    """The change is also taken back, because many operators add and raise, but do not remove or lower."""
    wanted, works = _fresh(sample, change)
    with working_copy(sample) as copy:
        before, back = copy.content(), _way_back(copy.family().resource, change.path)
        noise = differing(sample.content, before)
        if not works:  # it may have stopped half-way, so a child that it lacks proves nothing
            wanted = {**{key: before[key] for key in before if key.child not in wanted}, **wanted}
        old_values = {place: before.get(place) for place in not_followed(before, before, wanted, noise)}
        is_honoured = works or any(wanted.get(place) in (change.value, str(change.value)) for place in old_values)
        if not _takes_effect(copy, check, change, wanted, noise, not is_honoured, works):
            return
        if works and sample.has_status_subresource and _stays_behind(copy):
            _report_behind(copy, check)
        if not old_values:
            reason = f"{format_field(change.path)} shows in no child, so its effect was not seen"
            check.not_covered.append(Gap(f"{check.name} for {sample.title}", reason))
            check.skipped.append(reason)
            return
        check.shown.append(format_field(change.path))
        if works and copy.admits(back):
            if all(place.path for place in old_values):
                sample.honoured.append((change, old_values))
            copy.steps.taken.append(copy.expecting(*next((place, wanted.get(place)) for place in old_values)))
            earlier = {place: value for place, value in {**copy.content(), **old_values}.items() if value is not None}
            # Without a count in the spec, an operator may leave the replicas to an autoscaler.
            is_doubtful = back.value is None and any(place.path[-1:] == ("replicas",) for place in old_values)
            _takes_effect(copy, check, back, earlier, noise, is_doubtful, True)


def _takes_effect(
    copy: Copy, check: Check, change: Change, wanted: Content, noise: list[Place], is_doubtful: bool, is_whole: bool
) -> bool:
    """`is_whole`: `wanted` has all children of a resource that works."""
    before = copy.content()

    def ignored() -> list[Place]:
        after = copy.content()
        wrong = gone_wrong(before, after, wanted, noise) if is_whole else []
        return [*not_followed(before, after, wanted, noise), *wrong]

    def is_frozen() -> bool:
        return all(cannot_be_updated(place, before) for place in ignored())

    copy.patch(change)
    copy.wait(f"its children to follow {change}", lambda: ignored() and not (is_frozen() and copy.has_failed()))
    if not ignored():
        copy.rest(_LATE_SECONDS)
        copy.wait(f"its children to follow {change}", ignored)
    if not (places := ignored()):
        return True
    is_resized = any(place.kind == PVC for place in differing(before, copy.content()))
    if is_frozen() and (copy.has_failed() or is_resized):
        check.shown.append(
            f"{format_field(change.path)} is " + ("applied to the volumes" if is_resized else "declined")
        )
    else:
        severity: Severity = "warning" if is_doubtful or is_frozen() or copy.has_failed() else "error"
        _report_ignored(copy, check, change, places, (before, wanted), severity)
    return False


def _fresh(sample: Sample, change: Change) -> tuple[Content, bool]:
    """The children of a new resource with that value, and whether it works."""
    manifest = sample.manifest
    with contextlib.suppress(LookupError, AttributeError):  # the field lies in a list that is there only by default
        manifest = with_value(manifest, *change)
    try:
        with new_copy(sample, manifest) as copy:
            copy.wait("a new copy to be seen", lambda: copy.problem() and not copy.family().children)
            copy.rest()
            if copy.problem() and change.value != MISSING_IMAGE:
                copy.wait(
                    "a new copy to become ready", copy.problem, min(sample.session.timeout, 2 * sample.seconds + 20)
                )
                copy.rest()
            if copy.discover():
                copy.rest()
            return copy.content(), not copy.problem()
    except ApiError as error:
        if not is_refusal(error):
            raise
        return {}, False


def _stays_behind(copy: Copy) -> bool:
    """Some operators write observedGeneration only once the change has worked."""
    is_behind = copy.wait("observedGeneration to follow", lambda: stale_part(copy.family().resource))
    return bool(is_behind) and not copy.problem()


def _report_behind(copy: Copy, check: Check) -> None:
    resource = copy.family().resource
    part, generation = stale_part(resource), dig(resource, "metadata", "generation")
    where = f"its condition {part['type']}" if part is not resource.get("status") else "its status"
    summary = (
        f"{copy.sample.title} is at generation {generation} after a change, and {where} keeps "
        f"observedGeneration {part.get('observedGeneration')}."
    )
    check.findings.append(copy.finding("operator-generation-behind", summary, [copy.steps.on("ready", copy.original)]))


def _report_ignored(
    copy: Copy, check: Check, change: Change, places: list[Place], sides: tuple[Content, Content], severity: Severity
) -> None:
    before, wanted = sides
    place = min(places, key=lambda place: (cannot_be_updated(place, before), "metadata" in place.path))
    name, child = unmasked(place.name, copy.token), copy.child_at(place)
    steps = [copy.expecting(place, wanted.get(place))]
    if before.get(place) == wanted.get(place):  # the update loses it, so it is still there at first
        steps.insert(0, copy.steps.on("expect", copy.original, fresh=False, **{"for": "5s"}))
    old, new = (unmasked(side.get(place), copy.token) for side in (copy.content(), wanted))
    if not place.path:
        has, updated = ("a", "has none") if new else ("no", "keeps it")
        fault = f"a new one has {has} {place.kind} {name}, and the updated one {updated}"
    elif place.kind == "Secret":
        fault = f"a new one gets another {place.field} in Secret {name}, and the updated one does not"
        note, same = copy.steps.unchanged(child, ("metadata", "resourceVersion"), 0)
        copy.steps.taken.insert(-1, note)
        steps = [{"expect": {**same["expect"], "match": {"$not": same["expect"]["match"]}}}]
    else:
        old_text, new_text = (cut(copy.client.redactor.text(str(value)), 120) for value in (old, new))
        kept = (
            "lacks it"
            if old is None
            else f"{'keeps' if copy.content().get(place) == before.get(place) else 'has'} {old_text}"
        )
        gets = f"no {place.field}" if new is None else f"{place.field} {new_text}"
        fault = f"a new one gets {gets} in {place.kind} {name}, and the updated one {kept}"
    summary = f"{copy.sample.title} does not follow a change: with {change}, {fault}."
    check.findings.append(copy.finding("operator-ignores-change", summary, steps, severity, affected=[child]))


def _recovers(sample: Sample, check: Check, change: Change) -> None:
    with working_copy(sample) as copy:
        before, back = copy.content(), _way_back(copy.family().resource, change.path)
        copy.patch(change)
        copy.wait(f"the effect of {change}", lambda: not copy.problem() and copy.content() == before, _REACTION_SECONDS)
        if change.value == MISSING_IMAGE and MISSING_IMAGE in copy.content().values():
            copy.wait("a pod to fail", lambda: not _failing_pod(copy) and copy.family().pods)
            pattern = {"status": {"containerStatuses": [{"image": MISSING_IMAGE, "ready": False}]}}
            copy.steps.taken.append(
                {"expect": {"target": "pods", "match": pattern, "count": ">= 1", "fail_fast": False}}
            )
        else:
            copy.steps.taken.append(copy.steps.on("expect", copy.original, fresh=False, **{"for": "5s"}))
        copy.rest(2)
        broken, noise = copy.content(), differing(sample.content, before)
        if error := copy.patch_when_answered(back):
            if is_refusal(error) and not copy.problem():
                check.skipped.append(f"{change} does no harm, and cannot be taken back")
                return
            fate = "is then refused" if is_refusal(error) else "cannot be set, as its webhook no longer answers"
            refused = f"{sample.title} breaks with {change}, and the earlier value {fate}: {error.message}"
            step = copy.steps.on("patch", copy.original, patch={"spec": copy.manifests[0].get("spec")})
            check.findings.append(copy.finding("operator-does-not-recover", refused, [step]))
            return

        def problem() -> str:
            after = copy.content()
            left = [*not_followed(broken, after, before, noise), *gone_wrong(broken, after, before, noise)]
            stuck = [place for place in left if not cannot_be_updated(place, before) and place in before]
            return copy.problem() or "".join(_describe(place, copy) for place in stuck[:1])

        if found := copy.wait("it to recover", problem):
            summary = f"{sample.title} does not recover when {change} is taken back: {found}."
            steps = [copy.steps.on("ready", obj, fail_fast=False) for obj in (copy.original, *copy.family().workloads)]
            check.findings.append(copy.finding("operator-does-not-recover", summary, steps))
        else:
            check.shown.append(str(change))


def _way_back(resource: Object, path: FieldPath) -> Change:
    """It undoes a change there, and also removes the maps that were made only to hold the new value."""
    lengths = (length for length in range(2, len(path)) if value_at(resource, path[:length]) is None)
    return Change(path[: next(lengths, len(path))], value_at(resource, path))


def _describe(place: Place, copy: Copy) -> str:
    child = f"{place.kind} {unmasked(place.name, copy.token)}"
    return f"{place.field} of {child} does not return to its earlier value" if place.path else f"{child} is missing"


def _failing_pod(copy: Copy) -> bool:
    statuses = (
        entry
        for pod in copy.family().pods
        for key in ("initContainerStatuses", "containerStatuses")
        for entry in each(pod, "status", key)
    )
    return any("Image" in str(dig(status, "state", "waiting", "reason")) for status in statuses)
