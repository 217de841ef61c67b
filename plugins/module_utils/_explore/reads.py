# SPDX-License-Identifier: GPL-3.0-or-later
"""Follows the templates without running them: which value is read where, and under which conditions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Union

from .._base.yamlio import plain_value
from .chart_model import ChartModel, Keys
from .syntax import Action, Block, Group, Node, Pipeline, Term

ITEM = "*"  # in a path, any entry of the list or map that `range` goes through
TEST, RANGE = "if", "range"  # among the functions of a use
LOST = "lost"  # likewise, where we cannot follow what becomes of the value

_MOST_PARTS = 60  # of an expression, since a variable can be built from itself again and again


@dataclass(frozen=True)
class Value:
    path: Keys


@dataclass(frozen=True)
class Context:
    """The object with .Values and .Release."""

    scope: Keys


@dataclass(frozen=True)
class Literal:
    value: Any


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple[Expression, ...] = ()

    @property
    def size(self) -> int:
        return 1 + sum(part.size if isinstance(part, Call) else 1 for part in self.arguments)


Expression = Union[Value, Context, Literal, Call]
Conditions = tuple[Expression, ...]
UNKNOWN = Call("")


@dataclass(frozen=True)
class Use:
    path: Keys
    functions: tuple[str, ...]  # that the value goes through
    actions: tuple[Action, ...]  # the one that reads it, then each that includes the one before
    conditions: Conditions

    @property
    def prints(self) -> bool:
        return TEST not in self.functions and RANGE not in self.functions


@dataclass
class Reads:
    """Of several ways to one use or branch, the one with the fewest conditions is kept."""

    uses: dict[object, Use] = field(default_factory=dict)
    branches: dict[str, Conditions] = field(default_factory=dict)
    prints_when: list[Conditions] = field(default_factory=list)

    def add_use(self, use: Use) -> None:
        key = use.path, use.functions, use.actions[0], use.actions[-1]
        if key not in self.uses or len(use.conditions) < len(self.uses[key].conditions):
            self.uses[key] = use

    def add_branch(self, name: str, conditions: Conditions) -> None:
        self.branches[name] = min(self.branches.get(name, conditions), conditions, key=len)


def find_reads(model: ChartModel) -> Reads:
    reads, included = Reads(), dict[object, Reads]()
    for item in reversed(model.rendered_files):
        scopes = (item.scope[:length] for length in range(1, len(item.scope) + 1))
        conditions = tuple(Value(model.conditions[scope]) for scope in scopes if scope in model.conditions)
        context = Context(item.scope)
        _Walker(model, reads, included).walk(model.templates[item.file].body, {".": context, "$": context}, conditions)
    return reads


def values_in(expression: Expression, functions: tuple[str, ...] = ()) -> Iterator[tuple[Keys, tuple[str, ...]]]:
    if isinstance(expression, Value):
        yield expression.path, functions
    elif isinstance(expression, Call) and expression.function != "included":
        for index, argument in enumerate(expression.arguments):
            is_test = expression.function == "ternary" and index == 2
            yield from values_in(argument, (TEST if is_test else expression.function, *functions))


@dataclass
class _Walker:
    model: ChartModel
    reads: Reads
    included: dict[object, Reads]  # by the name of a definition and its argument
    callers: tuple[str, ...] = ()

    def walk(self, body: list[Node], names: dict[str, Expression], conditions: Conditions) -> None:
        for node in body:
            if isinstance(node, list):
                self._block(node, names, conditions)
            elif isinstance(node, Action):
                self._action(node, names, conditions)
            elif node.strip():
                self.reads.prints_when.append(conditions)

    def _action(self, action: Action, names: dict[str, Expression], conditions: Conditions) -> None:
        pipeline = action.pipeline
        if action.keywords == ("template",):
            pipeline = [["include", pipeline[0][0], Group([pipeline[0][1:], *pipeline[1:]])]]
        result = self._pipeline(pipeline, names, action, conditions)
        if not action.declaration:
            self.reads.prints_when.append(conditions)
            self._note(result, (), action, conditions)
            return
        names[action.declaration[0]] = result
        if action.declaration[-1] == "=" or action.declaration[0] == "$_":
            self._note(result, (LOST,), action, conditions)

    def _block(self, block: Block, names: dict[str, Expression], conditions: Conditions) -> None:
        for branch in block:
            action, inner, own = branch.action, dict(names), conditions
            if action.pipeline:
                subject = self._pipeline(action.pipeline, names, action, conditions)
                is_range = "range" in action.keywords
                self._note(subject, (RANGE if is_range else TEST,), action, conditions)
                own, conditions = (*conditions, subject), (*conditions, Call("not", (subject,)))
                subject = _field(subject, ITEM) if is_range else subject
                if "if" not in action.keywords:
                    inner["."] = subject
                if action.declaration:
                    inner.update({action.declaration[0]: UNKNOWN, action.declaration[-2]: subject})
            self.reads.add_branch(action.id, own)
            self.walk(branch.body, inner, own)

    def _note(self, result: Expression, functions: tuple[str, ...], action: Action, conditions: Conditions) -> None:
        for path, applied in values_in(result, functions):
            self.reads.add_use(Use(path, applied, (action,), conditions))

    def _pipeline(
        self, pipeline: Pipeline, names: dict[str, Expression], action: Action, conditions: Conditions
    ) -> Expression:
        piped: list[Expression] = []
        for first, *others in filter(None, pipeline):
            arguments = [*(self._term(term, names, action, conditions) for term in others), *piped]
            if first == "include" and len(arguments) == 2:
                piped = [self._include(arguments[0], arguments[1], action, conditions)]
            elif isinstance(first, str) and arguments:
                if first == "required":
                    self._note(arguments[-1], (first, TEST), action, conditions)
                piped = [_call(first, arguments)]
            else:
                piped = [self._term(first, names, action, conditions)]
        return piped[0] if piped else UNKNOWN

    def _term(self, term: Term, names: dict[str, Expression], action: Action, conditions: Conditions) -> Expression:
        if isinstance(term, Group):
            result, fields = self._pipeline(term.pipeline, names, action, conditions), term.fields
        elif term[0] in ".$":
            name = term.partition(".")[0]
            result, fields = names.get(name or ".", UNKNOWN), term[len(name) :]
        elif term[0] in '"`':
            return Literal(term[1:-1])
        else:
            return Literal(plain_value(term)) if re.fullmatch(r"true|false|-?[\d.]+", term) else Call(term)
        for key in filter(None, fields.split(".")):
            owner, result = result, _field(result, key)
            if isinstance(owner, Call) and result == UNKNOWN and owner.function != "dict":
                self._note(owner, (LOST,), action, conditions)
        return result

    def _include(self, name: Expression, argument: Expression, action: Action, conditions: Conditions) -> Expression:
        if isinstance(name, Call) and name.arguments and (file := _file_in(name)):
            chart = action.file.partition("templates/")[0]
            name = Literal(f"{self.model.name}/{self.model.template_of(f'{chart}templates/{file}')}")
        if not isinstance(name, Literal) or name.value not in self.model.definitions:
            return Call("include", (argument,))
        if name.value in self.callers:  # a definition that includes itself
            return Call("include", (argument,))
        key = name.value, argument
        if key not in self.included:
            walker = _Walker(self.model, Reads(), self.included, (*self.callers, name.value))
            walker.walk(self.model.definitions[name.value], {".": argument, "$": argument}, ())
            self.included[key] = walker.reads
        inner = self.included[key]
        for use in inner.uses.values():
            self.reads.add_use(replace(use, actions=(*use.actions, action), conditions=(*conditions, *use.conditions)))
        for branch, own in inner.branches.items():
            self.reads.add_branch(branch, (*conditions, *own))
        return Call("included", tuple(Call("and", way) for way in inner.prints_when[:3]))


def _file_in(name: Call) -> str:
    """For `print $.Template.BasePath "/config.yaml"`."""
    texts = (str(part.value) for part in name.arguments if isinstance(part, Literal))
    return next((text.partition("/")[2] for text in texts if text.startswith(("/", "%s/"))), "")


def _call(function: str, arguments: list[Expression]) -> Expression:
    keys = [str(argument.value) if isinstance(argument, Literal) else ITEM for argument in arguments]
    if function in ("index", "get", "dig"):
        result, keys = (arguments[-1], keys[:-2]) if function == "dig" else (arguments[0], keys[1:])
        for key in keys:
            result = _field(result, key)
        return result
    if function in ("required", "deepCopy"):
        return arguments[-1]
    call = Call(function, tuple(arguments))
    return call if call.size < _MOST_PARTS else UNKNOWN


def _field(owner: Expression, key: str) -> Expression:
    if isinstance(owner, Context):
        return Value(owner.scope) if key == "Values" else UNKNOWN
    # A template that looks for these in a value has the wrong dot. They are no keys that a user would set.
    if isinstance(owner, Value) and key not in ("Values", "Release", "Chart", "Capabilities", "Files", "Template"):
        return Value(("global",) if key == "global" else (*owner.path, key))
    if isinstance(owner, Call) and owner.function == "dict":
        entries = dict(zip(owner.arguments[::2], owner.arguments[1::2]))
        return entries.get(Literal(key), UNKNOWN)
    if isinstance(owner, Call) and owner.function == "list" and key == ITEM:
        return Call("coalesce", owner.arguments)
    if isinstance(owner, Call) and owner.function in ("default", "coalesce", "merge", "mergeOverwrite", "or", "concat"):
        known = [part for part in (_field(argument, key) for argument in owner.arguments) if part != UNKNOWN]
        if known:
            return known[0] if len(known) == 1 else Call("coalesce", tuple(known))
    return Value(()) if key == "Values" else UNKNOWN
