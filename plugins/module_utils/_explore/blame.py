# SPDX-License-Identifier: GPL-3.0-or-later
"""Tells a fault of the chart from values that no user should give it. In doubt, the values are to blame.

Wrong values draw two sorts of complaint, and each needs an experiment before it counts. What we made up may be of the
wrong shape, so a patch must cure the fault. What we left out may be needed, so no further value may cure it.
"""

from __future__ import annotations

import enum
import re
from collections.abc import Iterator

from .._base.fields import FieldPath, value_at
from .._base.redact import strings_in
from .._clients.helm.values import leaves
from .chart_model import ChartModel
from .faults import INVALID, INVALID_YAML, LEFT_OUT, REFERENCES, TEMPLATE_ERROR, UNKNOWN_FIELD, WRONG_TYPE, Fault
from .probes import LONG_NAME
from .samples import MARK, is_known_field, is_rename
from .settings import Setting, Settings


class Blame(enum.Enum):
    VALUES = "the values"
    CHART = "the chart"
    CHART_IF_DOCUMENTED = "the chart, unless a value was guessed"
    CHART_IF_PATCHED = "the chart, if a mechanical fix cures it"
    CHART_IF_COMPLETE = "the chart, unless a value was guessed or one more value cures it"


# The template looks for .Values or .Release where `with` or `range` has changed the dot.
WRONG_SCOPE = re.compile(
    r"(?:can't evaluate field |nil pointer evaluating interface \{\}\.)(Values|Release|Chart|Capabilities|Files)\b"
    r"|<\.(Values|Release|Chart|Capabilities|Files)\.(\w+)[\w.]*>: nil pointer evaluating interface \{\}\.\3\b"
    r"|wrong type for value; expected \w+\.Values"
)
_NO_DEFINITION = re.compile(r'no template "|template "[^"]*" not defined')
_NEEDS_VALUE = re.compile(r"invalid value; expected|got interface \{\}|of (untyped )?nil")
_TOO_LONG = re.compile(r"must be no more than \d+|may not be more than \d+|must have at most \d+")
_STRUCTURAL = re.compile(r"Not found|Duplicate value|does not match template|must be unique")
_INCOMPLETE = re.compile(r'Required value|Invalid value: ""|must (start and end|consist of)')
_UNQUOTED = re.compile(r"(unmarshal (bool|number)|which must be) .*of type string")


def first_impression(fault: Fault, model: ChartModel) -> Blame:
    """From the message alone, which is cheap and settles most bad guesses."""
    if fault.kind == TEMPLATE_ERROR:
        if "error calling tpl" in fault.message or _NEEDS_VALUE.search(fault.detail):
            return Blame.VALUES
        is_certain = WRONG_SCOPE.search(fault.detail) or _NO_DEFINITION.search(fault.detail)
        return Blame.CHART if is_certain else Blame.CHART_IF_COMPLETE
    if fault.kind == INVALID:
        complaint = fault.message.partition(": ")[2]
        if _TOO_LONG.search(complaint):
            return Blame.CHART_IF_DOCUMENTED
        if _STRUCTURAL.search(complaint):
            is_ours = MARK in complaint and "Not found" in complaint
            return Blame.VALUES if is_ours else Blame.CHART_IF_DOCUMENTED
        empty = (path[-1] for path, value in _entries(model.values) if not value and 0 in path)
        if "Required value" in complaint and fault.path and fault.path[-1] in empty:
            return Blame.VALUES  # an entry of a list in the values leaves it for the user to fill
        # The server's other complaints are about values that are out of range, or that contradict each other.
        return Blame.CHART_IF_COMPLETE if _INCOMPLETE.search(complaint) else Blame.VALUES
    if fault.kind in REFERENCES:
        # An object that the values name is for the user to create.
        is_named = MARK in fault.missing or fault.missing in filter(None, strings_in(model.values))
        is_choice = re.search(
            r"targets utilization|names TLS Secret|roleRef .* names ClusterRole|The subject .* not exist", fault.message
        )
        return Blame.VALUES if is_choice or (is_named and fault.kind != "key-missing") else Blame.CHART_IF_COMPLETE
    if fault.kind in (UNKNOWN_FIELD, LEFT_OUT, "name-too-long", "duplicate-key", "duplicate-list-entry"):
        return Blame.CHART_IF_DOCUMENTED
    return Blame.CHART_IF_COMPLETE


def blame(fault: Fault, settings: Settings, model: ChartModel) -> Blame:
    """For the smallest settings that show the fault. It never gives CHART_IF_DOCUMENTED."""
    impression, subject = first_impression(fault, model), settings[-1]
    if impression in (Blame.VALUES, Blame.CHART):
        return impression
    if fault.kind == LEFT_OUT:  # an object that the user writes out in the values is the user's to complete
        return Blame.CHART if re.search(r"^ *kind:", model.text(fault.template), re.M) else Blame.VALUES
    if any(setting.is_guess for setting in settings):
        # Whatever the entries are, a block that takes one of them and breaks with two is indented wrongly.
        has_entries = isinstance(subject.value, (dict, list)) and len(subject.value) > 1
        return Blame.CHART_IF_PATCHED if fault.kind == INVALID_YAML and has_entries else Blame.VALUES
    if subject.is_example:
        return Blame.CHART_IF_PATCHED if fault.kind in (INVALID_YAML, UNKNOWN_FIELD, WRONG_TYPE) else Blame.VALUES
    if _is_of_our_making(fault, settings, model) or _needs_more(fault, subject, model):
        return Blame.VALUES
    if _is_about_our_sample(fault, settings):
        return Blame.CHART_IF_PATCHED
    is_filled = isinstance(subject.value, (dict, list)) and fault.kind in (INVALID_YAML, WRONG_TYPE)
    if impression is Blame.CHART_IF_DOCUMENTED or subject.path[-1] == "tag" or is_filled:
        return Blame.CHART
    return Blame.VALUES if _lacks_documented_value(fault, model) else Blame.CHART_IF_COMPLETE


def _is_about_our_sample(fault: Fault, settings: Settings) -> bool:
    """We only infer the type and the keys of a sample, so a complaint about them is as likely to be our mistake."""
    subject = settings[-1]
    if fault.kind == UNKNOWN_FIELD:
        is_our_key = isinstance(subject.value, dict) and fault.path[-1] in subject.value
        return is_our_key and MARK not in str(fault.path[-1]) and not is_known_field(subject.path[-1])
    if not any(MARK in setting.as_json for setting in settings):
        return False
    if fault.kind == TEMPLATE_ERROR:
        return "nil pointer" not in fault.detail
    return fault.kind == WRONG_TYPE and not _UNQUOTED.search(fault.message)


def _is_of_our_making(fault: Fault, settings: Settings, model: ChartModel) -> bool:
    """Whether values that are each sound have met in a way that a user would avoid."""
    if any(f'"{text}"' in fault.message for s in settings if s.is_example for text in strings_in(s.value)):
        return True
    if "no valid digest" in fault.message:  # the value is called a tag, but the chart takes a digest there
        return True
    if _TOO_LONG.search(fault.message) or fault.kind == "name-too-long":
        return LONG_NAME not in settings
    if fault.kind in (*REFERENCES, "duplicate-object"):
        return _is_asked_for(fault, settings, model)
    if "does not match template" in fault.message:
        return bool(re.search("selector|match", ".".join(settings[-1].path), re.I))
    if fault.kind == "duplicate-list-entry" or "Duplicate value" in fault.message:  # a port moved onto its neighbour
        return not all(isinstance(setting.value, (bool, str)) for setting in settings)
    is_new_key = all(MARK in setting.as_json or isinstance(setting.value, bool) for setting in settings)
    return fault.kind == "duplicate-key" and not is_new_key


def _needs_more(fault: Fault, switch: Setting, model: ChartModel) -> bool:
    """Whether values.yaml shows that a switch needs a second value, which our samples could not supply."""
    if switch.value is not True:
        return False
    empty = [path for path, value in _entries(model.values) if value in ({}, [])]
    if "Required value" in fault.message:
        return any(path[:-1] == switch.path[:-1] and path[-1] in fault.path for path in empty)
    return fault.kind == "backend-port-missing" and any(path[-2:] == ("service", "ports") for path in empty)


def _entries(value: object, path: FieldPath = ()) -> Iterator[tuple[FieldPath, object]]:
    """Unlike `leaves`, with the lists that are empty."""
    parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, part in parts:
        yield (*path, key), part
        yield from _entries(part, (*path, key))


def _is_asked_for(fault: Fault, settings: Settings, model: ChartModel) -> bool:
    """Whether the values themselves take away what is referred to, or move one end of a reference."""
    if any(not setting.value for setting in settings):
        return True
    if "declares only port" in fault.message and type(settings[-1].value) is not int:
        return True  # a program may listen on a port that its container does not declare
    given = [text for setting in settings if not is_rename(setting.path) for text in strings_in(setting.value)]
    if fault.missing in given or any("selector" in setting.path[-1].lower() for setting in settings):
        return True
    for setting in settings:
        before = value_at(model.values, setting.path)
        if (
            type(before) is int
            and sum(str(value) == str(before) for _, value in leaves(model.values, into_lists=True)) > 1
        ):
            return True
    # The object has a switch of its own, which is off.
    kind = re.search(r"(Secret|ConfigMap|ServiceAccount|Service|Claim|Role)\b", fault.message.partition(" ")[2])
    switches = (path for path, value in leaves(model.values) if value is False and path[-1] in ("enabled", "create"))
    taken = {setting.path for setting in settings}
    return bool(fault.missing and kind) and any(
        kind and len(path) > 1 and str(path[-2]).lower() == kind[1].lower() and path not in taken for path in switches
    )


def _lacks_documented_value(fault: Fault, model: ChartModel) -> bool:
    """A nil pointer below a key that values.yaml leaves empty, or shows in a comment, asks the user to fill it."""
    found = re.search(r"<[$\w]*((?:\.\w+)+)>: nil pointer evaluating interface \{\}\.(\w+)", fault.detail)
    if not found:
        return False
    keys = found[1].split(".")
    parent = keys[keys.index(found[2]) - 1] if found[2] in keys else ""
    empty_or_commented = rf"^ *(#+ *{parent}:|{parent}: *(null|~)? *(#.*)?\n(?! +\w))"
    return any(
        re.search(empty_or_commented, model.text(f"{folder}values.yaml"), re.M) for folder in model.scopes.values()
    )
