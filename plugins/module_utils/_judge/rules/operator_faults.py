# SPDX-License-Identifier: GPL-3.0-or-later
"""Why an installed operator does not act on a custom resource."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..._base.errors import SeatrialError
from ..._base.objects import Object, containers_of, dig, each, labels_of, name_of, namespace_of
from ..._base.redact import strings_in
from ..._base.selectors import parse_selector, selects
from ..._snapshot.needs import Access
from ..facts.controllers import containers_with_logs
from ..facts.denials import denials_in
from ..facts.settings import command_line, environment
from ..facts.view import View
from ..facts.workloads import Workload
from ..messages.log_lines import is_fault
from ..rule import LONG_WAIT, SHORT_WAIT, Cause
from ..wording import evidence_of, kubectl, pairs, quoted, target, title
from .crds import missing_api, pruned_fields
from .permissions import denial_cause, permission_cause

CODES = {
    "operator-not-running": "The controller for a custom resource is scaled to zero.",
    "operator-watches-elsewhere": "The controller watches other namespaces or labels.",
    "operator-without-lease": "The controller does not hold its leader lease.",
}

_SCOPE_VARIABLE = re.compile(
    r"\w*(WATCH(ED)?|TARGET|MANAGED|SCOPE|STRIMZI)_NAMESPACES?|\w*NAMESPACES?_TO_WATCH|NAMESPACES"
)
_SCOPE_FLAG = re.compile(r"(?<![\w-])(--?(?:watch(?:ed)?-|target-)?namespaces?)[= ][\"']?([-a-z0-9,]+)")
_FILTER_FLAG = re.compile(r"(?<![\w-])(--[\w-]*(?:selector|watch-filter))[= ][\"']?([-\w./=!,]+)")
_WAITS_FOR_LEASE = re.compile(r"[Aa]ttempting to acquire leader lease\W+(?:lock\W+)?([-\w]+)/([-\w.]*\w)")
_LEADS = re.compile(r"successfully acquired lease|became (the )?leader|starting workers", re.IGNORECASE)
_FILTER_SETTING = re.compile(r"class|shard|(controller|operator|instance)[-_]?id|annotation", re.IGNORECASE)
_LEASE_SECONDS = 30


class Symptom(NamedTuple):
    """What is wrong with a custom resource, as its own status shows it."""

    text: str  # completes "KIND NAME ..."
    is_unobserved: bool = False  # its controller has not reacted to the current spec
    is_failed: bool = False
    is_terminal: bool = False


@dataclass
class OperatorCheck:
    """Looks for a reason why one operator does not reconcile one custom resource."""

    view: View
    resource: Object
    definition: Object
    operator: Workload
    symptom: Symptom

    @property
    def subject(self) -> str:
        operator = f"{self.operator.title} in {self.operator.namespace}"
        return f"{title(self.resource)} {self.symptom.text}. Its operator, {operator},"

    def causes(self) -> list[Cause]:
        if not self.operator.desired_replicas:
            return [self._scaled_down()]
        not_watched = list(self._not_watched()) if self.symptom.is_unobserved else []
        if not_watched:
            return not_watched
        return list(self._denied()) or list(self._without_lease()) or list(self._crd_mismatch())

    def _scaled_down(self) -> Cause:
        return Cause(
            "operator-not-running",
            self.operator.obj,
            f"{self.subject} is not running, because it is scaled to 0 replicas.",
            f"Scale {self.operator.title} up.",
            evidence=[evidence_of(self.operator.obj, "spec", "replicas: 0")],
            commands=[kubectl(self.operator.namespace, "scale", target(self.operator.obj), "--replicas=1")],
            fail_after=SHORT_WAIT,
        )

    def _not_watched(self) -> Iterator[Cause]:
        home = namespace_of(self.resource)
        for name, value, watched in namespace_settings(self.view, self.operator):
            if home and home not in watched:
                yield self._watches_elsewhere(name, value)
                return
        for container in containers_of(self.operator.spec):
            settings = environment(self.view, self.operator, container)
            command = command_line(container, settings)
            filters = [(name, setting.value) for name, setting in settings.items() if name.endswith("SELECTOR")]
            for name, value in (*filters, *_FILTER_FLAG.findall(command)):
                if "NAMESPACE" not in name.upper() and "NODE" not in name.upper() and _excludes(value, self.resource):
                    yield Cause(
                        "operator-watches-elsewhere",
                        self.resource,
                        f"{self.subject} watches only objects that match the label selector {name}={value}, "
                        f"and its labels are: {pairs(labels_of(self.resource))}.",
                        f"Give {title(self.resource)} labels that match {value}, or widen the operator's selector.",
                        confidence="likely",
                    )

    def _watches_elsewhere(self, name: str, value: str) -> Cause:
        home, operator = namespace_of(self.resource), self.operator
        own = " (its own namespace)" if value == operator.namespace else ""
        return Cause(
            "operator-watches-elsewhere",
            operator.obj,
            f"{self.subject} watches only namespace {value}{own} because of {name}, and never sees namespace {home}.",
            f"Add {home} to {name}, or leave it empty to watch all namespaces, with RBAC permissions there; "
            f"or move the {self.resource['kind']} to {value}.",
            evidence=[evidence_of(operator.obj, "spec", f"{name}={value}")],
            fail_after=SHORT_WAIT,
        )

    def _denied(self) -> Iterator[Cause]:
        for container in containers_with_logs(self.operator):
            denials = denials_in(self.view, container)
            if any(self._explains_symptom(denial.access) for denial in denials):
                yield self._with_symptom(denial_cause(self.view, container, denials))
                return
        names, account = self.definition["spec"], (self.operator.namespace, self.operator.account)
        needed = (
            Access(*account, verb, names["group"], names["names"]["plural"], namespace_of(self.resource))
            for verb in ("list", "watch")
        )
        denied = [access for access in needed if self.symptom.is_unobserved and self.view.allowed(access) is False]
        if denied:
            yield self._with_symptom(permission_cause(self.view, self.operator, denied))

    def _explains_symptom(self, denied: Access) -> bool:
        """A denial is not the cause when the operator gives another reason for failing on this object."""
        reported = self.symptom.text if self.symptom.is_failed else ""
        reason = f"{reported} {self.logged_error()}".strip().lower()
        is_named = not reason or "forbidden" in reason or denied.resource.partition("/")[0][:-2] in reason
        return denied.resource != "events" and (is_named or denied.group == self.definition["spec"]["group"])

    def _with_symptom(self, cause: Cause) -> Cause:
        cause.summary += f" So {title(self.resource)} {self.symptom.text}."
        cause.fail_after = 2 * SHORT_WAIT
        return cause

    def _without_lease(self) -> Iterator[Cause]:
        lines = [line.text for container in containers_with_logs(self.operator) for line in self.view.log(container)]
        waits = next(filter(None, map(_WAITS_FOR_LEASE.search, lines)), None)
        if (
            not waits
            or any(map(_LEADS.search, lines))
            or any(c.has_crashed for c in containers_with_logs(self.operator))
        ):
            return
        lease = self.view.get("Lease", waits[1], waits[2])
        holder = str(dig(lease, "spec", "holderIdentity") or "")
        pods = [name_of(pod) for pod in self.operator.pods]
        if any(holder.startswith(pod) for pod in pods) or min(map(self.view.age, self.operator.pods)) < _LEASE_SECONDS:
            return
        other = next((w for w in self.view.workloads if any(holder.startswith(name_of(p)) for p in w.pods)), None)
        whose = f"a pod of {other.title}" if other else "which is none of its pods"
        logged = next((text for text in reversed(lines) if is_fault(text)), waits.string)
        yield Cause(
            "operator-without-lease",
            self.operator.obj if other or not holder else lease or self.operator.obj,
            f"{self.subject} is not the leader: it waits for Lease {waits[1]}/{waits[2]}"
            + (
                f", held by {holder}, {whose}, for {dig(lease, 'spec', 'leaseDurationSeconds')} s at a time."
                if holder
                else f". Its log says {quoted(logged)}."
            ),
            "Stop the other holder, or give each operator a leader election ID of its own. "
            "If the holder is gone, delete the stale Lease.",
            evidence=[evidence_of(self.operator.obj, "log", logged)],
            fail_after=LONG_WAIT,
        )

    def _crd_mismatch(self) -> Iterator[Cause]:
        for container in containers_with_logs(self.operator):
            if cause := missing_api(self.view, container) or pruned_fields(self.view, container, self.definition):
                yield self._with_symptom(cause)
                return
        logged = self.logged_error()
        if (
            logged
            and re.search(r"status.*(not found|could not find)", logged, re.IGNORECASE)
            and not has_status_subresource(self.definition)
        ):
            yield Cause(
                "operator-crd-mismatch",
                self.definition,
                f"{self.subject} cannot write its status, because {title(self.definition)} has no status subresource: "
                f"{quoted(logged)}",
                "Add subresources: {status: {}} to the CRD's version, or apply the CRD that ships with the operator.",
            )

    def unmatched_filters(self) -> list[str]:
        """Settings such as a class or a shard, by which the operator may select objects, and which this one lacks."""
        found = []
        for container in containers_of(self.operator.spec):
            settings = environment(self.view, self.operator, container)
            found += [setting.describe(name) for name, setting in settings.items() if _FILTER_SETTING.search(name)]
            flags = re.findall(r"--[\w-]+=\S+", command_line(container, settings))
            found += [flag for flag in flags if _FILTER_SETTING.search(flag.partition("=")[0])]
        return [text for text in found if text.partition("=")[2] not in ("", *strings_in(self.resource))]

    def logged_error(self) -> str:
        """The operator's latest error about this object. Update conflicts are routine, and do not count."""
        about = re.compile(rf"(?<![\w.-]){re.escape(name_of(self.resource))}(?![\w-])")
        for container in containers_with_logs(self.operator):
            lines = [line.text for line in self.view.log(container) if about.search(line.text)]
            for text in reversed(lines[-3:]):
                if is_fault(text) and "has been modified" not in text:
                    return text
        return ""


def namespace_settings(view: View, operator: Workload) -> Iterator[tuple[str, str, list[str]]]:
    """The variables and flags that confine an operator to some namespaces: the name, the value and the namespaces."""
    for container in containers_of(operator.spec):
        settings = environment(view, operator, container)
        scopes = [(name, setting.value) for name, setting in settings.items() if _SCOPE_VARIABLE.fullmatch(name)]
        flags = _SCOPE_FLAG.findall(command_line(container, settings))
        scopes += [(flags[0][0], ",".join(value for _, value in flags))] if flags else []
        for name, value in scopes:
            watched = re.findall(r"[^,;\s]+", value)
            if watched and "*" not in watched and "$" not in value:
                yield name, value, watched


def has_status_subresource(definition: Object) -> bool:
    return any(dig(version, "subresources", "status") is not None for version in each(definition, "spec", "versions"))


def _excludes(selector: str, resource: Object) -> bool:
    try:
        return "=" in selector and not selects(parse_selector(selector), labels_of(resource))
    except SeatrialError:
        return False
