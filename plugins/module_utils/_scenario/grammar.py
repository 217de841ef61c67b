# SPDX-License-Identifier: GPL-3.0-or-later
"""What a scenario may say: the one table behind the validator and the JSON Schema."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from . import forms, short_forms
from .forms import Form, choice

FORMAT = "1"


@dataclass(frozen=True)
class Table:
    """The keys of one map."""

    summary: str
    keys: Mapping[str, Form]
    required: tuple[tuple[str, ...], ...] = ()  # at least one key of each group
    aliases: Mapping[str, str] = field(default_factory=dict)
    short: Form | None = None  # reads what is written in place of the map, and gives the map

    def spellings(self) -> dict[str, str]:
        """Every accepted key, with the one that it stands for."""
        known = {**{key: key for key in self.keys}, **_ALIASES, **self.aliases}
        usable = {spelling: key for spelling, key in known.items() if key in self.keys}
        return {**{spelling.replace("_", "-"): key for spelling, key in usable.items()}, **usable}


_ALIASES = {"label_selector": "selector", "labels": "selector", "stays": "for", "regex": "matches"}

SCENARIO = Table(
    "A scenario for seatrial.k8s.k8s_scenario.",
    {
        "format": choice(FORMAT),
        "name": forms.TEXT,
        "goal": forms.TEXT,
        "not_covered": forms.TEXTS,
        "namespace": forms.NAMESPACE,
        "variables": forms.VARIABLES,
        "timeout": forms.DURATION,
        "alone": forms.TRUTH,
        "keep": forms.TRUTH,
        "steps": forms.ANYTHING,
    },
    required=(("steps",),),
    aliases={"description": "goal", "vars": "variables", "serial": "alone"},
)

SHARED_STEPS = Table(
    "Steps that scenarios take with `include`.",
    {"variables": forms.VARIABLES, "shared_steps": forms.ANYTHING},
    required=(("shared_steps",),),
    aliases={"vars": "variables"},
)

# These may stand beside the action or among its keys.
STEP_KEYS = {
    "namespace": forms.NAMESPACE,
    "timeout": forms.DURATION,
    "capture": forms.CAPTURES,
    "fail_fast": forms.TRUTH,
}

_ONE = {**STEP_KEYS, "target": forms.TARGET, "selector": forms.SELECTOR, "field_selector": forms.TEXT}
_SEVERAL = {**_ONE, "target": forms.TARGETS}
_WAIT = {"count": forms.NUMBER_PATTERN, "for": forms.DURATION, "fresh": forms.TRUTH}
_RESTORE = {"restore": forms.TRUTH}
_TEXT_CHECKS = {"contains": forms.TEXT_PATTERNS, "matches": forms.REGEX}
_COMMAND = {
    "command": forms.COMMAND,
    "exit_code": forms.NUMBER_PATTERN,
    "stdout": forms.TEXT_PATTERNS,
    "stderr": forms.TEXT_PATTERNS,
    "matches": forms.REGEX,
    "retry": forms.TRUTH,
}
_COMMAND_ALIASES = {"contains": "stdout", "rc": "exit_code"}
_TARGET = (("target",),)
_PODS = (("target", "selector"),)
_MANIFEST_ALIASES = ("files", "manifest", "object", "objects", "definition")


def _text_form(read: Callable[[str], dict[str, Any]]) -> Form:
    return Form(lambda value: read(forms.TEXT.read(value)), forms.TEXT.schema)


_TARGETS_FORM = Form(short_forms.targets, forms.TARGETS.schema)

REQUESTS = {
    "apply": Table(
        "Create or update objects.",
        {**STEP_KEYS, **_RESTORE, "file": forms.MANIFESTS},
        required=(("file",),),
        aliases=dict.fromkeys(_MANIFEST_ALIASES, "file"),
        short=Form(lambda value: {"file": value}, forms.MANIFESTS.schema),
    ),
    "patch": Table(
        "Change part of an object.",
        {
            **_ONE,
            **_RESTORE,
            "patch": forms.PATCH,
            "type": choice("strategic", "merge", "json"),
            "subresource": forms.TEXT,
        },
        required=(*_TARGET, ("patch",)),
        aliases={"merge": "patch", "json": "patch", "with": "patch"},
    ),
    "scale": Table(
        "Set the replicas of anything with a scale subresource.",
        {**_ONE, **_RESTORE, "replicas": forms.NUMBER},
        required=(*_TARGET, ("replicas",)),
        short=_text_form(short_forms.scale),
    ),
    "delete": Table(
        "Delete objects.",
        {
            **_SEVERAL,
            **_RESTORE,
            "count": forms.NUMBER,
            "all": forms.TRUTH,
            "grace_period": forms.DURATION,
            "wait": forms.TRUTH,
            "ignore_not_found": forms.TRUTH,
        },
        required=_TARGET,
        short=Form(short_forms.delete, forms.TARGETS.schema),
    ),
}

RELEASE_ACTIONS = {
    "upgrade": Table("Upgrade the release to the chart under trial.", {"values": forms.VALUES}),
    "rollback": Table("Undo the scenario's last upgrade.", {}),
}

ACTIONS = {
    **REQUESTS,
    **RELEASE_ACTIONS,
    "ready": Table("Wait until objects are healthy.", {**_SEVERAL, **_WAIT}, _TARGET, short=_TARGETS_FORM),
    "expect": Table(
        "Wait until objects match.",
        {**_ONE, **_WAIT, "match": forms.OBJECT_PATTERN, "condition": forms.CONDITIONS, "file": forms.MANIFESTS},
        required=(("target", "file"),),
        aliases={"conditions": "condition", "files": "file"},
        short=_text_form(short_forms.expectation),
    ),
    "absent": Table("Wait until objects are gone.", {**_SEVERAL, "for": forms.DURATION}, _TARGET, short=_TARGETS_FORM),
    "refuse": Table(
        "Admission must reject this request.",
        {**STEP_KEYS, **dict.fromkeys(REQUESTS, forms.ANYTHING), **_TEXT_CHECKS},
        required=(tuple(REQUESTS),),
        aliases={**dict.fromkeys(("file", *_MANIFEST_ALIASES), "apply"), "message": "contains"},
        short=Form(lambda value: {"apply": value}, forms.MANIFESTS.schema),
    ),
    "exec": Table(
        "Run a command in a pod.",
        {**_ONE, **_COMMAND, "container": forms.TEXT},
        required=(*_PODS, ("command",)),
        aliases=_COMMAND_ALIASES,
        short=_text_form(short_forms.command),
    ),
    "run": Table(
        "Run a command on the task's host, with the cluster's kubeconfig.",
        {**STEP_KEYS, **_COMMAND},
        required=(("command",),),
        aliases=_COMMAND_ALIASES,
        short=Form(lambda value: {"command": value}, forms.COMMAND.schema),
    ),
    "include": Table(
        "Take the steps of a file of shared steps.",
        {"file": forms.TEXT, "variables": forms.VARIABLES},
        required=(("file",),),
        aliases={"vars": "variables"},
        short=_text_form(lambda text: {"file": text}),
    ),
    "http": Table(
        "Send a request to a Service or a pod.",
        {
            **_ONE,
            **_TEXT_CHECKS,
            "port": forms.TEXT,
            "path": forms.TEXT,
            "scheme": choice("http", "https"),
            "method": choice("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"),
            "headers": forms.HEADERS,
            "body": forms.ANYTHING,
            "status": forms.NUMBER_PATTERN,
            "json": forms.PATTERN,
            "retry": forms.TRUTH,
        },
        required=_PODS,
        aliases={"status_code": "status"},
        short=_text_form(short_forms.request),
    ),
    "logs": Table(
        "Wait for a line in the logs of every replica.",
        {
            **_ONE,
            **_TEXT_CHECKS,
            "container": forms.TEXT,
            "excludes": forms.TEXT_PATTERNS,
            "every": forms.TRUTH,
            "since": forms.SINCE,
        },
        required=(*_PODS, ("contains", "matches", "excludes")),
        aliases={"pattern": "matches", "not_contains": "excludes"},
    ),
    "events": Table(
        "Wait for an event.",
        {
            **_ONE,
            **_TEXT_CHECKS,
            "reason": forms.TEXT,
            "type": choice("Normal", "Warning"),
            "count": forms.NUMBER_PATTERN,
            "for": forms.DURATION,
            "since": forms.SINCE,
        },
        required=(("reason", "type", "contains", "matches"),),
        aliases={"message": "contains"},
    ),
    "can_i": Table(
        "Ask whether someone may do something.",
        {
            **STEP_KEYS,
            "verb": forms.TEXT,
            "target": forms.TEXT,
            "subresource": forms.TEXT,
            "as": forms.TEXT,
            "service_account": forms.TEXT,
            "groups": forms.TEXTS,
            "allowed": forms.TRUTH,
            "all_namespaces": forms.TRUTH,
        },
        required=(("verb",), *_TARGET),
        aliases={"resource": "target", "user": "as", "serviceaccount": "service_account", "expect": "allowed"},
        short=_text_form(short_forms.access),
    ),
}
ACTION_SPELLINGS = {**{action: action for action in ACTIONS}, "can-i": "can_i"}
