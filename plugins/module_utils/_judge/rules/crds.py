# SPDX-License-Identifier: GPL-3.0-or-later
"""Operators that do not match the installed CustomResourceDefinitions."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._base.objects import Object, condition, dig, each
from ..._snapshot.kinds import CRD
from ..facts.container_state import Container
from ..facts.links import custom_resources
from ..facts.view import View
from ..messages.log_lines import RECENT_SECONDS
from ..messages.refusals import Reason, find_refusals
from ..rule import AT_ONCE, LONG_WAIT, ON_CLUSTER, Cause, rule
from ..wording import addon_hint, evidence_of, listed, quoted, title

CODES = {
    "operator-crd-mismatch": "The controller needs a CRD, version, field or subresource that is not installed.",
}

_NO_KIND = re.compile(r'no matches for kind "(?P<kind>\w+)" in (?:version|group) "(?P<group>[^"/]*)/?(?P<version>\w*)"')
_NO_RESOURCE = re.compile(
    r"(?:\*(?P<version>v\w+)\.(?P<kind>\w+).*)?"
    r"could not find the requested resource \(\w+ (?P<plural>\w+)\.(?P<group>[\w.-]+)"
)
_NO_GROUP = re.compile(r"(?P<group>[\w.-]+\.\w+)/(?P<version>v\w+): the server could not find the requested resource")
_NO_API = re.compile(r"could not find (?P<group>[\w.-]+\.\w+)/(?P<kind>[A-Z]\w+) for requested resource")


@rule(ON_CLUSTER)
def operators_missing_apis(view: View) -> Iterator[Cause]:
    """Checks Ready pods, where the error must repeat."""
    for container in view.healthy_containers:
        if cause := missing_api(view, container, repeats=2):
            cause.affected = [container.workload.obj]
            yield cause


def missing_api(view: View, container: Container, repeats: int = 1) -> Cause | None:
    """A kind or version that the container's log asks for, and that the cluster does not serve."""
    log = view.log(container)[-60:]
    recent = [line for line in log if container.has_crashed or view.now - (line.time or view.now) < RECENT_SECONDS]
    matches = list(filter(None, (_asks_for_api(line.text) for line in recent)))
    if matches and container.status.get("ready") and not container.has_crashed:
        # A controller that works logs the errors of the resources that it applies, and those are reported there.
        matches = [match for match in matches if match["group"] not in _groups_that_resources_lack(view)]
    cause = _unserved(view, container, matches[-1]) if len(matches) >= repeats else None
    if cause:
        cause.evidence = [evidence_of(container.pod, "log", matches[-1].string)]
        cause.identity = ("API group", matches[-1]["group"])
    return cause


def with_missing_api(view: View, cause: Cause, status: str) -> Cause:
    """For a custom resource whose status may say that a kind is not served. One missing API is one finding."""
    if match := _asks_for_api(status):
        cause.fix = f"Install the CRD for {_wanted(match)} first, or leave out the objects of that kind."
        cause.fix += addon_hint(match["group"])
        cause.identity = ("API group", match["group"])
    return cause


def _asks_for_api(text: str) -> re.Match[str] | None:
    if "no matches" not in text and "not find" not in text:
        return None
    text = re.sub(r'\\+"', '"', text)
    return _NO_KIND.search(text) or _NO_RESOURCE.search(text) or _NO_GROUP.search(text) or _NO_API.search(text)


def _groups_that_resources_lack(view: View) -> set[str]:
    def find() -> set[str]:
        states = map(view.health, filter(view.in_scope, custom_resources(view)))
        matches = (_asks_for_api(health.message) for health in states if health.state == "failed")
        return {match["group"] for match in matches if match}

    return view.cached("lacking API groups", find)


def _wanted(match: re.Match[str]) -> str:
    fields = match.groupdict("")
    kind = fields.get("kind") or fields.get("plural") or "the kinds"
    return f"{kind} in {fields['group']}/{fields.get('version', '')}".rstrip("/")


def _unserved(view: View, container: Container, match: re.Match[str]) -> Cause | None:
    fields = match.groupdict("")
    group, version, kind = fields["group"], fields.get("version"), fields.get("kind", "")
    definition = _definition(view, group, kind, fields.get("plural", ""))
    served = [entry.get("name") for entry in each(definition, "spec", "versions") if entry.get("served")]
    wanted = _wanted(match)
    subject = f"{container.workload.title} needs {wanted}"
    if definition and (not version or version in served):
        return None  # installed since
    if definition:
        summary = (
            f"{subject}, but {title(definition)} serves only version {listed(served)}: their versions do not match."
        )
        fix = "Upgrade the operator, or apply the CRD that ships with it. Helm never upgrades what is in crds/."
    elif "." not in group or (group.endswith(".k8s.io") and not re.search("gateway|snapshot", group)):
        summary = f"{subject}, an API version that this cluster does not serve any more, or not yet."
        fix = "Run a version of the program that supports this version of Kubernetes."
    else:
        summary = f"{subject}, but no such CustomResourceDefinition (CRD) is installed: {quoted(match[0])}"
        fix = f"Install the CRD for {wanted}, or turn off the feature that needs it.{addon_hint(group)}"
    return Cause("operator-crd-mismatch", definition or container.workload.obj, summary, fix, fail_after=LONG_WAIT)


def _definition(view: View, group: str, kind: str, plural: str = "") -> Object | None:
    folded = kind.lower()
    if "." not in group or not (plural or kind):
        return None
    guesses = [plural] if plural else [f"{folded}s", f"{folded}es", f"{folded[:-1]}ies", folded]
    found = [view.get(CRD, "", f"{guess}.{group}") for guess in guesses]  # a list, to request all in one pass
    return next(filter(None, found), None)


def pruned_fields(view: View, container: Container, definition: Object) -> Cause | None:
    """The API server drops what the schema lacks, and warns the operator that wrote it."""
    fields = {}
    for line in view.log(container):
        named = (found["field"] for found in find_refusals(re.sub(r'\\+"', '"', line.text), Reason.UNKNOWN_FIELD))
        for field in (field for field in named if field.startswith(("spec.", "status."))):
            part, name, *deeper = field.split(".")
            declared = [dig(version, "fields", part) or () for version in each(definition, "spec", "versions")]
            if "creationTimestamp" not in deeper and (deeper or not any(name in names for names in declared)):
                fields[field] = line.text
    if not fields:
        return None
    return Cause(
        "operator-crd-mismatch",
        definition,
        f"The schema of {title(definition)} is older than its operator, {container.workload.title}: it lacks the "
        f"unknown field {listed(fields)}, which the API server prunes from what the operator writes.",
        "Upgrade the CRD to the one that ships with this operator; Helm never upgrades what is in crds/.",
        evidence=[evidence_of(container.pod, "log", text) for text in list(fields.values())[:2]],
        fail_after=LONG_WAIT,
    )


@rule(ON_CLUSTER)
def refused_definitions(view: View) -> Iterator[Cause]:
    for definition in view.judged(CRD):
        names = condition(definition, "NamesAccepted")
        if names.get("status") == "False":
            summary = f"{title(definition)} is not served, because its names conflict: {quoted(names.get('message'))}"
            fix = "Give it names that no other CRD of its group has."
            yield Cause("object-invalid", definition, summary, fix, fail_after=AT_ONCE)
