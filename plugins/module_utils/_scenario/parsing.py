# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading a step against the grammar."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from .._base.errors import SeatrialError
from .._base.redact import strings_in
from .errors import InvalidScenario, at, unknown
from .forms import TEXT, Form
from .grammar import ACTION_SPELLINGS, ACTIONS, RELEASE_ACTIONS, REQUESTS, STEP_KEYS, Table
from .targets import Target
from .variables import references

Arguments = dict[str, Any]
_BESIDE_THE_ACTION = ("name", *STEP_KEYS)
_KINDS_WITH_PORTS = re.compile(r"svc|po|deploy|sts|ds|(service|pod|deployment|statefulset|daemonset)s?", re.IGNORECASE)
_HOST = re.compile(r"\d+(\.\d+){3}|.*\.svc(\.cluster\.local)?")


def action_key(step: Any) -> str:
    """The key, as spelt, that names the step's action."""
    if not isinstance(step, dict):
        raise InvalidScenario("a step is a map such as 'ready: deployment/web'; write it so.")
    actions = [key for key in step if key in ACTION_SPELLINGS]
    for key in step:
        if key in actions or key in _BESIDE_THE_ACTION:
            continue
        if not actions:
            raise unknown("step", key, [*ACTIONS, *_BESIDE_THE_ACTION], key)
        if key in ACTIONS[ACTION_SPELLINGS[actions[0]]].spellings():
            raise InvalidScenario(f"'{key}' belongs among the keys of {actions[0]}; indent it under that.", key)
        raise unknown("key", key, [*_BESIDE_THE_ACTION, *ACTIONS[ACTION_SPELLINGS[actions[0]]].keys], key)
    if len(actions) > 1:
        raise InvalidScenario(
            f"one step has both {actions[0]} and {actions[1]}; start each with its own dash.", actions[1]
        )
    if not actions:
        raise InvalidScenario(f"the step has no action; add one of {', '.join(ACTIONS)}.")
    return str(actions[0])


def read_step(step: Any, pending: Collection[str] = ()) -> tuple[str, Arguments]:
    """The action and its arguments. A value with a `pending` variable in it cannot be judged yet, and reads as None."""
    key = action_key(step)
    action = ACTION_SPELLINGS[key]
    with at(key):
        arguments = _read_action(action, step[key], pending)
    for name, form in {"name": TEXT, **STEP_KEYS}.items():
        if name in step:
            if name != "name" and action in RELEASE_ACTIONS:
                raise InvalidScenario(f"{action} takes the chart's options, and no '{name}'; remove it.", name)
            if name != "name" and action == "include":
                raise InvalidScenario(f"include takes no '{name}'; pass it to the steps as a variable.", name)
            if name in arguments:
                raise InvalidScenario(f"'{name}' is given twice in this step; remove one.", name)
            with at(name):
                arguments[name] = _read(form, step[name], pending)
    return action, arguments


def read_table(table: Table, written: Mapping[str, Any], pending: Collection[str] = ()) -> Arguments:
    spellings = table.spellings()
    values: Arguments = {}
    for spelling, value in written.items():
        if spelling not in spellings:
            raise unknown("key", spelling, [word for word in spellings if "-" not in word], spelling)
        if value is None:
            raise InvalidScenario(f"'{spelling}' has no value; give it one, or remove it.", spelling)
        if spellings[spelling] in values:
            raise InvalidScenario(f"'{spelling}' repeats '{spellings[spelling]}'; remove one.", spelling)
        with at(spelling):
            values[spellings[spelling]] = _read(table.keys[spellings[spelling]], value, pending)
    for group in table.required:
        if not any(key in values for key in group):
            raise InvalidScenario(f"{' or '.join(repr(key) for key in group)} is missing; add it.")
    return values


def request_of(refusal: Arguments) -> str:
    return next(action for action in REQUESTS if action in refusal)


def _read_action(action: str, body: Any, pending: Collection[str]) -> Arguments:
    table = ACTIONS[action]
    if not table.required and not isinstance(body, dict):
        if body is not None:
            raise InvalidScenario(f"{action} takes a map, which may be empty; write '{action}: {{}}'.")
        body = {}
    if not isinstance(body, dict) or ("kind" in body and table.short):
        if table.short is None or body is None:
            raise InvalidScenario(
                f"{action} needs a map with {', '.join(group[0] for group in table.required)}; add it."
            )
        body = table.short.read(body)
    arguments = read_table(table, body, pending)
    if action == "refuse":
        if sum(name in arguments for name in REQUESTS) > 1:
            raise InvalidScenario("refuse takes one request; write a step for each.")
        request = request_of(arguments)
        with at(request):
            arguments[request] = _read_action(request, arguments[request], pending)
    elif action == "expect" and "file" in arguments:
        for key in ("target", "selector", "field_selector", "match"):
            if key in arguments:
                raise InvalidScenario(f"the file names the objects and what they hold; remove '{key}'.", key)
    elif action != "can_i":
        _fold_selectors(arguments)
    if action == "http":
        _take_port(arguments)
    _check_combination(action, arguments)
    return arguments


def _read(form: Form, value: Any, pending: Collection[str]) -> Any:
    try:
        return form.read(value)
    except SeatrialError as error:
        # An error with a path is about one key inside the value, which no variable can correct.
        about_a_key = isinstance(error, InvalidScenario) and error.path
        if not about_a_key and any(name in pending for text in strings_in(value) for name in references(text)):
            return None
        raise


def _fold_selectors(arguments: Arguments) -> None:
    if "selector" in arguments or "field_selector" in arguments:
        selectors = [arguments.get(key) or "" for key in ("selector", "field_selector")]
        targets = arguments.get("target", [Target("pods")])
        arguments["target"] = targets and [target.narrowed(*selectors) for target in targets]


def _take_port(arguments: Arguments) -> None:
    """From a target such as svc/web:80."""
    for target in arguments.get("target") or ():
        name, colon, port = target.name.partition(":")
        if _HOST.fullmatch(name or target.kind):
            problem = f"'{name or target.kind}' is an address, and a target is an object"
            raise InvalidScenario(f"{problem}; write svc/NAME or pod/NAME, or use exec with a client.", "target")
        if colon and (not name or not port or "port" in arguments):
            raise InvalidScenario("give the port once, as in svc/web:80 or with `port`.", "target")
        if colon:
            arguments.update(target=[replace(target, name=name)], port=port)
    if (port := arguments.get("port") or "").isdecimal() and not 0 < int(port) < 2**16:
        raise InvalidScenario(f"{port} is not a port; give a number from 1 to 65535.")


def _check_combination(action: str, arguments: Arguments) -> None:
    targets = [target for target in arguments.get("target") or () if isinstance(target, Target)]
    for target in targets:
        if ":" in target.name and _KINDS_WITH_PORTS.fullmatch(target.kind):
            raise InvalidScenario(f"only http takes a port in its target; remove it from '{target}'.")
    if action in REQUESTS and any(target.all_namespaces for target in targets):
        raise InvalidScenario(f"{action} works in one namespace; remove --all-namespaces.")
    if action == "delete":
        if arguments.get("count") == 0:
            raise InvalidScenario("a count of 0 deletes nothing; give at least 1.", "count")
        meant = arguments.get("all") or "count" in arguments or "selector" in arguments
        bare = [target for target in targets if not (target.name or target.selector or target.field_selector)]
        if bare and not meant:
            raise InvalidScenario(f"this would delete all {bare[0].kind}; give a name or a selector, or say all: true.")
    if action == "http" and "body" in arguments and "method" not in arguments:
        raise InvalidScenario(
            "'body' is sent with the request; add a method, or check the answer with 'contains'.", "body"
        )
    if action == "can_i" and "as" in arguments and "service_account" in arguments:
        raise InvalidScenario("'as' and 'service_account' both name the user; remove one.", "as")
