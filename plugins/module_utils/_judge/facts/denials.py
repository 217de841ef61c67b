# SPDX-License-Identifier: GPL-3.0-or-later
"""Requests that a container's log says were denied to its own ServiceAccount."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..._snapshot.needs import Access
from ..messages.log_lines import Line, fatal_lines
from ..messages.refusals import Reason, find_refusals
from .container_state import Container
from .view import View

# Older clients log a refused watch under the wrong verb, and never say that it was forbidden.
_UNKNOWN = re.compile(r"[Ff]ailed to watch.*unknown \(get (?P<old>[\w./-]+)\)")
_FOLLOWS_FROM_DENIAL = re.compile(
    r"forbidden|\b403\b|caches? (to|did not)|to sync|leader ?election|timed out", re.IGNORECASE
)
_MOST_DENIALS = 20


class Denial(NamedTuple):
    access: Access
    lines: list[Line]
    confirmed: bool  # false when we may not ask for an access review


def denials_in(view: View, container: Container) -> list[Denial]:
    """Those that still hold: a request that is allowed now has been granted since."""
    logged: dict[Access, list[Line]] = {}
    for line in view.log(container):
        if (" cannot " in line.text or "unknown (get" in line.text) and (access := _access(view, container, line.text)):
            logged.setdefault(access, []).append(line)
    verdicts = {access: view.allowed(access) for access in list(logged)[-_MOST_DENIALS:]}
    return [Denial(access, logged[access], allowed is False) for access, allowed in verdicts.items() if not allowed]


def _access(view: View, container: Container, text: str) -> Access | None:
    own = (container.namespace, str(container.pod_spec.get("serviceAccountName") or "default"))
    text = re.sub(r'\\+"|&quot;|&#34;', '"', text)
    for found in find_refusals(text, Reason.FORBIDDEN):
        resource, _, group = found["resource"].partition(".")
        access = Access(*own, found["verb"], found["group"] or group, resource, found["in_namespace"], found["name"])
        return access if found["user"] == access.user else None
    if match := _UNKNOWN.search(text):
        resource, _, group = match["old"].partition(".")
        # The line does not say where it watched: that is wherever it was allowed to list.
        everywhere = view.allowed(Access(*own, "list", group, resource), essential=False)
        return Access(*own, "watch", group, resource, "" if everywhere else container.namespace)
    return None


def is_stopped_by_denial(view: View, container: Container) -> bool:
    """For a container that crashes or is not Ready: whether a denial, and not something else, is the reason."""
    denials = [denial for denial in denials_in(view, container) if denial.access.resource != "events"]
    if not denials or not container.has_crashed:
        return bool(denials)
    return any(_FOLLOWS_FROM_DENIAL.search(text) for text in fatal_lines(view.log(container))[:2])
