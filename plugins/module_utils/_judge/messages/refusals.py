# SPDX-License-Identifier: GPL-3.0-or-later
"""Why the API server refused a request. Its messages read the same in an answer, an event, a log and Helm's output."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

_OBJECT = r'(?P<kind>[A-Z]\w+)(?:\.[\w.]+)? "(?P<name>[^"]*)" is invalid:'
_POLICY = r"ValidatingAdmissionPolicy '(?P<by>[^']+)'(?: with binding '(?P<binding>[^']+)')?"


class Reason(Enum):
    """Each value is the pattern of the server's message. `by` is what refuses, and `why` is its explanation.

    The first that matches wins. Webhooks and policies come first, because their own text may say anything.
    """

    WEBHOOK_FAILED = r'failed calling webhook \\?"(?P<by>[^"\\]+)\\?": (?=(?P<why>.*))'
    NO_DRY_RUN = r'admission webhook "(?P<by>[^"]+)" does not support dry run'
    WEBHOOK_DENIED = r'admission webhook "(?P<by>[^"]+)" denied the request:? ?(?P<why>.*)'
    POLICY_BROKEN = (
        rf"{_POLICY} denied request: (?P<why>(?:failed to configure (?P<part>\w+)"
        r"|.*?(?:resulted in error|compilation (?:error|failed))).*)"
    )
    POLICY_DENIED = rf"{_POLICY} denied request:? ?(?P<why>.*)"
    ESCALATION = r'user "(?P<user>[^"]+)" .*is attempting to grant RBAC permissions not currently held'
    # Before Kubernetes 1.11 the resource was not quoted, and its group followed after a dot.
    FORBIDDEN = (
        r'(?:"(?P<name>[^" ]+)" is forbidden: )?User "(?P<user>[^"]+)" cannot (?P<verb>\w+) (?!path ")'
        r'(?:resource ")?(?P<resource>[\w./*-]+)(?:" in API group "(?P<group>[^"]*)")?'
        r'(?P<place> in the namespace "(?P<in_namespace>[^"]+)"| at the cluster scope)?'
    )
    QUOTA_EXCEEDED = r"exceeded quota: (?P<by>[-\w.]+)[,:] (?P<why>.*)"
    QUOTA_NEEDS_RESOURCES = r"failed quota: (?P<by>[-\w.]+)[,:] (?P<why>.*)"
    QUOTA_NOT_COUNTED_YET = r"status unknown for quota: (?P<by>[-\w.]+)"
    POD_SECURITY = r'(?<!would )violates PodSecurity "(?P<by>[^"]+)": (?P<why>.*)'
    SECURITY_CONTEXT_CONSTRAINTS = r"security context constraint:? ?(?P<why>.*)"
    LIMIT_RANGE = r"(?:usage|ratio) per (?:Container|Pod|PersistentVolumeClaim)"
    SERVICE_ACCOUNT_MISSING = r"error looking up service account [^/\s]+/(?P<by>[^:\s]+)"
    PRIORITY_CLASS_MISSING = r"no PriorityClass with name (?P<by>\S+)"
    RUNTIME_CLASS_MISSING = r'RuntimeClass "(?P<by>[^"]+)" not found'
    NAMESPACE_MISSING = r'namespaces "(?P<by>[^"]+)" not found'
    NAMESPACE_TERMINATING = r"in namespace (?P<by>\S+) because it is being terminated"
    TOO_LARGE = (
        r"(?P<why>Too long: (?:must have at most|may not be more than) \d{5,} bytes"
        r"|[Rr]equest (?:entity|is) too large)"
    )
    IMMUTABLE = (
        rf'{_OBJECT} \[?(?:(?:(?!" is invalid).)*?, )??(?P<field>[\w.\[\]]+): (?:Invalid value|Forbidden)'
        r'(?:(?!" is invalid|, [\w.\[\]]+: (?:Invalid value|Forbidden)).)*?'
        r"(?:immutable|updates to statefulset spec|may not change|cannot change|can not be less than)"
    )
    REQUEST_ABOVE_LIMIT = r"must be less than or equal to \S+ limit"
    ALREADY_ALLOCATED = r"is already allocated"
    INVALID = rf"{_OBJECT} ?(?P<why>\[?(?P<field>[\w./\[\]-]*).*)"
    UNKNOWN_FIELD = (
        r'(?P<why>(?:unknown field "|\.(?=\S+: field not declared))(?P<field>[^"\s]+)(?:"|: field not[\w ]+))'
    )
    WRONG_TYPE = (
        r"(?P<why>(?:cannot unmarshal \w+(?: \S+)? into Go struct field \w*"
        r"|typed patch object \(.*?\): (?:errors:\s+)?)\.(?P<field>[\w.]+).*)"
    )
    MALFORMED = r"failed to create typed patch object|strict decoding error|cannot unmarshal|cannot be handled as a"
    FIELD_CONFLICT = r'conflicts? with "(?P<by>[^"]+)"(?P<why>.*)'
    ALREADY_EXISTS = r"already exists"
    MODIFIED = r"object has been modified"
    ADMISSION_PLUGIN = r"is forbidden: (?P<why>.*)"
    OTHER = r""


# The request does not fit the schema of its kind, so admission never saw it.
UNREADABLE = (Reason.UNKNOWN_FIELD, Reason.WRONG_TYPE, Reason.MALFORMED)
# The same request may well succeed a moment later.
TEMPORARY = (Reason.QUOTA_NOT_COUNTED_YET, Reason.ALREADY_EXISTS, Reason.NAMESPACE_TERMINATING, Reason.MODIFIED)
_OPENING = re.compile(r'^.*?[\w.]+ "[^"]*" is (?:invalid|forbidden): (?:: )?')


@dataclass(frozen=True)
class Refusal:
    reason: Reason
    message: str
    parts: Mapping[str, str] = field(default_factory=dict, compare=False)  # the named groups of the reason's pattern

    def __getitem__(self, part: str) -> str:
        """One of `by`, `kind`, `name`, `field` and so on; empty where the message does not give it."""
        return self.parts.get(part, "")

    @property
    def complaint(self) -> str:
        """The message without the opening that repeats the object's name."""
        return _OPENING.sub("", self.message)

    @property
    def why(self) -> str:
        return self["why"] or self.complaint


def parse_refusal(message: str) -> Refusal:
    """The refusal of one request."""
    return next(refusal for reason in Reason for refusal in find_refusals(message, reason))


def find_refusals(text: str, reason: Reason) -> list[Refusal]:
    """Every refusal for one reason in a longer text, such as Helm's error for several objects, or a log line."""
    if reason is Reason.OTHER:
        return [Refusal(reason, text)]
    return [Refusal(reason, text, match.groupdict("")) for match in re.finditer(reason.value, text, re.DOTALL)]
