# SPDX-License-Identifier: GPL-3.0-or-later
"""The grammar as a JSON Schema, for editors."""

from __future__ import annotations

import json

from .forms import TEXT, Schema, any_of
from .grammar import ACTION_SPELLINGS, ACTIONS, REQUESTS, SCENARIO, SHARED_STEPS, STEP_KEYS, Table


def schema_text() -> str:
    """The content of docs/schemas/scenario.schema.json."""
    return json.dumps(scenario_schema(), indent=1, ensure_ascii=False) + "\n"


def scenario_schema() -> Schema:
    values: Schema = {}
    requests = {action: _reference(action) for action in REQUESTS}
    actions = {name: _table(table, requests if name == "refuse" else {}, values) for name, table in ACTIONS.items()}
    step = {
        "type": "object",
        "properties": {
            **{spelling: _reference(action) for spelling, action in ACTION_SPELLINGS.items()},
            **{key: _shared(key, form.schema, values) for key, form in {"name": TEXT, **STEP_KEYS}.items()},
        },
        "additionalProperties": False,
        "oneOf": [{"required": [spelling]} for spelling in ACTION_SPELLINGS],
    }
    steps = {"type": "array", "items": _reference("step"), "minItems": 1}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "seatrial.k8s scenario",
        "if": {"type": "object", "required": ["shared_steps"]},
        "then": _table(SHARED_STEPS, {"shared_steps": steps}, values),
        "else": _table(SCENARIO, {"steps": steps}, values),
        "definitions": {"step": step, **actions, **values},
    }


def _table(table: Table, overrides: Schema, values: Schema) -> Schema:
    spellings = table.spellings()
    long_form: Schema = {
        "type": "object",
        "properties": {
            spelling: overrides.get(key) or _shared(key, table.keys[key].schema, values)
            for spelling, key in sorted(spellings.items())
        },
        "additionalProperties": False,
    }
    if not table.required:
        return {"description": table.summary, **long_form, "type": ["object", "null"]}
    long_form["allOf"] = [
        any_of(*({"required": [spelling]} for spelling, key in sorted(spellings.items()) if key in group))
        for group in table.required
    ]
    return {"description": table.summary, **(any_of(long_form, table.short.schema) if table.short else long_form)}


def _shared(key: str, schema: Schema, values: Schema) -> Schema:
    """Writes each kind of value once, under the first key that has it."""
    name = next((name for name, known in values.items() if known == schema), f"{key}-{len(values)}")
    values[name] = schema
    return _reference(name)


def _reference(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}
