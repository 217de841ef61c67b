# SPDX-License-Identifier: GPL-3.0-or-later
"""Operators that do not match the installed CustomResourceDefinitions."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._base.objects import Object, condition, dig, each
from ..facts.container_state import Container
from ..facts.view import View
from ..messages.log_lines import RECENT_SECONDS
from ..messages.refusals import Reason, find_refusals
from ..rule import AT_ONCE, LONG_WAIT, ON_CLUSTER, Cause, rule
from ..wording import evidence_of, listed, quoted, title

CODES = {
    "operator-crd-mismatch": "The controller needs a CRD, version, field or subresource that is not installed.",
}

DEFINITION = "CustomResourceDefinition"
_NO_KIND = re.compile(r'no matches for kind "(?P<kind>\w+)" in (?:version|group) "(?P<group>[^"/]*)/?(?P<version>\w*)"')
_NO_RESOURCE = re.compile(
    r"(?:\*(?P<version>v\w+)\.(?P<kind>\w+).*)?"
    r"could not find the requested resource \(\w+ (?P<plural>\w+)\.(?P<group>[\w.-]+)"
)
_NO_GROUP = re.compile(r"(?P<group>[\w.-]+\.\w+)/(?P<version>v\w+): the server could not find the requested resource")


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
    texts = [re.sub(r'\\+"', '"', line.text) for line in recent if "no matches" in line.text or "not find" in line.text]
    matches = [
        m for text in texts if (m := _NO_KIND.search(text) or _NO_RESOURCE.search(text) or _NO_GROUP.search(text))
    ]
    cause = _unserved(view, container, matches[-1]) if len(matches) >= repeats else None
    if cause:
        cause.evidence = [evidence_of(container.pod, "log", matches[-1].string)]
    return cause


def _unserved(view: View, container: Container, match: re.Match[str]) -> Cause | None:
    fields = match.groupdict("")
    group, version, kind = fields["group"], fields["version"], fields.get("kind", "")
    definition = _definition(view, group, kind, fields.get("plural", ""))
    served = [entry.get("name") for entry in each(definition, "spec", "versions") if entry.get("served")]
    wanted = f"{kind or fields.get('plural') or 'the kinds'} in {group}/{version}".rstrip("/")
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
        fix = f"Install the CRD for {wanted}, or turn off the feature that needs it."
    return Cause("operator-crd-mismatch", definition or container.workload.obj, summary, fix, fail_after=LONG_WAIT)


def _definition(view: View, group: str, kind: str, plural: str = "") -> Object | None:
    folded = kind.lower()
    if "." not in group or not (plural or kind):
        return None
    guesses = [plural] if plural else [f"{folded}s", f"{folded}es", f"{folded[:-1]}ies", folded]
    found = [view.get(DEFINITION, "", f"{guess}.{group}") for guess in guesses]  # a list, to request all in one pass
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
    for definition in view.judged(DEFINITION):
        names = condition(definition, "NamesAccepted")
        if names.get("status") == "False":
            summary = f"{title(definition)} is not served, because its names conflict: {quoted(names.get('message'))}"
            fix = "Give it names that no other CRD of its group has."
            yield Cause("object-invalid", definition, summary, fix, fail_after=AT_ONCE)
