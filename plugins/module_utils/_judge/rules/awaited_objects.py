# SPDX-License-Identifier: GPL-3.0-or-later
"""A container that asks the API server for another object, and cannot go on until that is there and ready."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ..._snapshot.kinds import key_of
from ..facts.container_state import Container
from ..facts.links import Link, follow, mentioned_links
from ..facts.settings import command_line, environment, without_printing
from ..facts.view import View
from ..rule import NEVER, Cause
from ..wording import evidence_of, quoted, sentence, title
from .resource_links import is_absent, missing_target

# The API server's own words, as every client repeats them.
_NOT_FOUND = re.compile(r'[\w.-]+ \\?"[\w.-]+\\?" not found')
# As in `kubectl wait job/migrate`, `kubectl rollout status deployment db` and `wait_for.sh job-wr migrate`.
_OPERAND = re.compile(
    r"(?<![\w/.-])(?i:(job|deployment|statefulset|daemonset))s?(?:\.\w+|-w[er])?[/ ]([a-z0-9][\w.-]*)"
)
_WAITS = re.compile(r"wait|rollout status|until ")
_NAMESPACE = re.compile(r"\s(?:--namespace|-n)[= ]([a-z0-9][-a-z0-9]*)(?!\S)")


def awaited_object(view: View, container: Container, lines: Sequence[str]) -> Cause | None:
    """`lines` are those of its log that say why it stopped, or why it is waiting."""
    workload = container.workload
    for link in _awaited(view, container, lines):
        if is_absent(view, link):
            said = next((f" It logs {quoted(line)}." for line in lines if link.name in line), "")
            cause = missing_target(view, workload.obj, link, said)
            cause.evidence = [evidence_of(container.pod, "log", line) for line in lines[-1:]] or cause.evidence
            cause.confidence = "likely"  # it may look in another namespace
            if link.kind == "Job":
                cause.fix += (
                    " If the Job is a Helm hook, make it an ordinary object: with --wait, Helm creates a post-install"
                    " hook only after this pod is Ready, and it may delete a hook that has finished."
                )
            else:
                cause.fail_after = NEVER  # a controller may yet create it
            return cause
        if (found := follow(view, link)) and not view.health(found).ready and not container.has_crashed:
            summary = f"{sentence(container.title)} waits for {title(found)}."
            return Cause("init-never-ends", workload.obj, summary, "", caused_by=[key_of(found)], is_only_symptom=True)
    return None


def _awaited(view: View, container: Container, lines: Sequence[str]) -> Iterator[Link]:
    command = without_printing(command_line(container.spec, environment(view, container.workload, container.spec)))
    texts = _NOT_FOUND.findall(" ".join(lines))
    program = f"{container.name} {container.spec.get('image')} {command}"
    if container.is_init and not container.has_crashed and _WAITS.search(program):
        texts += [f"{kind}/{name}" for kind, name in _OPERAND.findall(command)]
    elsewhere = _NAMESPACE.search(command)
    for link in dict.fromkeys(mentioned_links(view, container.workload.obj, " ".join(texts))):
        yield link._replace(
            namespace=elsewhere[1] if elsewhere else link.namespace, field=f"container {container.name}"
        )
