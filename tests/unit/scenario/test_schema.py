# SPDX-License-Identifier: GPL-3.0-or-later
"""The published JSON Schema and the validator agree."""

import json
import os

import jsonschema
import pytest
import yaml

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.grammar import ACTIONS, SCENARIO
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.loading import load_scenarios
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.schema import scenario_schema, schema_text
from support.ansible_runs import ROOT
from support.scenarios import config_map

PUBLISHED = ROOT / "docs/schemas/scenario.schema.json"
SCHEMA = jsonschema.Draft7Validator(scenario_schema())
SMALLEST = {
    "apply": {"file": config_map("x")},
    "patch": {"target": "cm/x", "patch": {"a": 1}},
    "scale": {"target": "deploy/x", "replicas": 1},
    "upgrade": {},
    "rollback": {},
    "refuse": {"apply": config_map("x")},
    "exec": {"target": "pod/x", "command": "true"},
    "run": {"command": "true"},
    "include": {"file": str(ROOT / "examples/steps/shared/web-is-up.yaml")},
    "http": {"target": "svc/x", "method": "POST"},
    "logs": {"target": "pod/x", "contains": "x"},
    "events": {"reason": "Started"},
    "can_i": {"verb": "get", "target": "pods"},
}
VALUES = [None, True, 3, "3", -1, "", "5s", "web", "pod/x", ">= 2", [], ["pod/x"], {}, {"a": "b"}, {"$gt": 1}]


def accepted(scenario):
    try:
        return bool(load_scenarios([scenario]))
    except SeatrialError:
        return False


def scenario_with(action, body):
    return {"steps": [*([{"upgrade": {}}] if action == "rollback" else []), {action: body}]}


def test_the_published_schema_is_current():
    if os.environ.get("UPDATE_SCHEMA"):
        PUBLISHED.write_text(schema_text())
    jsonschema.Draft7Validator.check_schema(json.loads(PUBLISHED.read_text()))
    assert PUBLISHED.read_text() == schema_text(), "run this test with UPDATE_SCHEMA=1"


def test_the_examples_fit_the_schema():
    paths = [
        *ROOT.glob("examples/steps/*.yaml"),
        *ROOT.glob("examples/steps/shared/*"),
        *ROOT.glob("examples/kruise/scenarios/*.yaml"),
    ]
    assert paths
    for path in paths:
        SCHEMA.validate(yaml.safe_load(path.read_text()))


@pytest.mark.parametrize("action", ACTIONS)
def test_both_know_the_same_keys(action):
    smallest = SMALLEST.get(action, {"target": "pod/x"})
    assert accepted(scenario_with(action, smallest)) and SCHEMA.is_valid(scenario_with(action, smallest))
    required = [group[0] for group in ACTIONS[action].required]
    wrong = [
        {**smallest, "other": 1},
        *({key: item for key, item in smallest.items() if key != gone} for gone in required),
    ]
    for body in wrong:
        assert not accepted(scenario_with(action, body)) and not SCHEMA.is_valid(scenario_with(action, body)), body


@pytest.mark.parametrize("action", ACTIONS)
def test_an_editor_never_marks_what_the_validator_takes(action):
    """The validator is the stricter: it also reads targets, selectors, paths and files."""
    smallest = SMALLEST.get(action, {"target": "pod/x"})
    for body in [*VALUES, *({**smallest, key: value} for key in ACTIONS[action].keys for value in VALUES)]:
        assert not accepted(scenario_with(action, body)) or SCHEMA.is_valid(scenario_with(action, body)), body


@pytest.mark.parametrize("key", SCENARIO.spellings())
def test_both_judge_a_scenarios_own_keys_alike(key):
    for value in VALUES:
        scenario = {**scenario_with("ready", "pods"), key: value}
        assert accepted(scenario) == SCHEMA.is_valid(scenario), value
