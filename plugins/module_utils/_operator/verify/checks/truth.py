# SPDX-License-Identifier: GPL-3.0-or-later
"""Tells the truth: a resource does not say that it is ready while none of its pods is."""

from __future__ import annotations

import contextlib
import json

from ...._base.findings import Finding, Gap, Severity
from ...._base.objects import Object, dig, name_of, namespace_of, uid_of
from ...._clients.kube.discovery import PODS
from ...._clients.kube.errors import ApiError
from ...._judge.operators.readiness import claim_of_readiness, is_main_claim
from ...._judge.operators.variants import MISSING_IMAGE
from ..copies import Copy, working_copy
from ..results import Check
from ..session import Sample

# A pod keeps its place with another image, so its workload starts no other, and it stays unready.
_BREAK = [{"op": "replace", "path": "/spec/containers/0/image", "value": MISSING_IMAGE}]
_STOP_SECONDS = 15


def tells_the_truth(sample: Sample, check: Check) -> None:
    with working_copy(sample) as copy:
        pods, claim = copy.family().ready_pods, _claim(copy)
        if not pods or not claim:
            check.skipped.append(
                f"{sample.title} " + ("does not say that it serves" if pods else "has no running pods")
            )
            if pods:
                check.not_covered.append(Gap(f"{check.name} for {sample.title}", "its status says nothing about pods"))
            return
        broken: set[str] = set()

        def still_ready() -> list[Object]:
            for pod in (pod for pod in copy.family().pods if uid_of(pod) not in broken):
                broken.add(uid_of(pod))
                with contextlib.suppress(ApiError):
                    sample.session.client.patch(PODS, name_of(pod), namespace_of(pod), _BREAK, style="json")
            return copy.family().ready_pods

        grace = max(dig(pod, "spec", "terminationGracePeriodSeconds") or 0 for pod in pods)
        seconds = min(grace, 2 * sample.session.timeout + 30) + max(_STOP_SECONDS, sample.session.timeout)
        if copy.wait("its pods to stop", lambda: still_ready() and _claim(copy), seconds):
            check.cannot_check(sample.title, "its pods could not be made unready")
        elif copy.wait("its status to show that its pods are not ready", lambda: _claim(copy)):
            if still_ready():
                check.cannot_check(sample.title, "its pods did not stay unready")
                return
            steps = [copy.steps.on("patch", pod, patch=_BREAK) for pod in pods]
            copy.steps.taken += [step for index, step in enumerate(steps) if step not in steps[:index]]
            when = f"{sample.session.timeout:.0f} s after the last of its pods stopped being ready"
            check.findings.append(false_ready(copy, when, grace))
        else:
            check.shown.append(f"{sample.title} stops being ready with its pods")


def false_ready(copy: Copy, when: str, grace: float = 0) -> Finding:
    claim = _claim(copy)
    fields = [f"{key}={json.dumps(value)}" for key, value in claim.items() if key != "conditions"]
    said = ", ".join([*(f"{entry['type']}=True" for entry in claim.get("conditions", ())), *fields])
    timeout = f"{grace + copy.session.timeout:.0f}s"
    steps = [] if grace else [copy.steps.on("ready", copy.original)]
    steps.append(
        copy.steps.on("expect", copy.original, match={"status": {"$not": claim}}, timeout=timeout, fail_fast=False)
    )
    severity: Severity = "error" if is_main_claim(claim, copy.health()) else "warning"
    return copy.finding("operator-false-ready", f"{copy.sample.title} says {said} {when}.", steps, severity)


def _claim(copy: Copy) -> Object:
    return claim_of_readiness(copy.family().resource, copy.health())
