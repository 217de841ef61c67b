# SPDX-License-Identifier: GPL-3.0-or-later

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.jsonpath import follow, parse_path
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.errors import InvalidScenario
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.matching import (
    OPERATORS,
    check_pattern,
    differences,
    excerpt,
    matches,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.targets import label_selector
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.variables import substitute

KEYS = st.sampled_from("abcd")
SCALARS = st.one_of(st.integers(-3, 3), st.booleans(), st.text("ab1m> ", max_size=3))


def trees(keys):
    return st.recursive(
        SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3), max_leaves=10
    )


VALUES = trees(KEYS)


@pytest.mark.parametrize(
    ("pattern", "value"),
    [
        ("3", 3),
        (True, "True"),
        ("1Gi", "1024Mi"),
        (0.5, "500m"),
        (">= 2", 2),
        ({"$gt": "100Mi", "$lt": "1Gi"}, "0.5Gi"),
        ({"a": None}, {}),
        ({"a": {"b": {"$exists": False}}}, {}),
        ([], None),
        ([{"a": 1}, {"a": 1, "b": 2}], [{"a": 1, "b": 2}, {"a": 1}]),
        ({"$regex": "^web-"}, "web-1"),
        ({"$contains": {"a": 1}}, [{"a": 1, "b": 2}]),
        ({"$length": "> 1"}, [1, 2]),
        ({"$all": {"ready": True}}, [{"ready": True}]),
        ({"$in": [1, 2]}, "2"),
    ],
)
def test_matches(pattern, value):
    assert matches(pattern, value)


@pytest.mark.parametrize(
    ("pattern", "value"),
    [
        ("1.10", "1.1"),
        (1, True),
        (0, False),
        (0, None),
        ({}, None),
        ([], [1]),
        ([1, 1], [1]),
        ("web", "web-1"),
        ({"$eq": [1, 2]}, [2, 1]),
        ({"$eq": {"a": 1}}, {"a": 1, "b": 2}),
        ({"$ne": 1}, None),
        ({"$not": 1}, None),
        ({"$lt": 1}, None),
        ({"$lt": 1}, "many"),
        ({"$all": 1}, []),
        ({"a": None}, "text"),
    ],
)
def test_does_not_match(pattern, value):
    assert not matches(pattern, value)


def test_a_list_is_blamed_on_its_nearest_element():
    pattern = {"containers": [{"name": "web", "image": "v2"}]}
    value = {"containers": [{"name": "side", "image": "x"}, {"name": "web", "image": "v1"}]}
    assert [(miss.field, miss.actual) for miss in differences(pattern, value)] == [("containers[1].image", "v1")]


@given(VALUES, st.randoms(use_true_random=False))
def test_any_part_of_a_value_in_any_order_matches_it(value, random):
    def part(whole):
        if isinstance(whole, dict):
            return {key: part(item) for key, item in whole.items() if random.random() < 0.7}
        if isinstance(whole, list) and whole:
            return [part(item) for item in random.sample(whole, random.randint(1, len(whole)))]
        return whole

    assert matches(part(value), value)


@given(st.dictionaries(KEYS, VALUES), VALUES.filter(lambda value: not isinstance(value, (list, dict))))
def test_an_absent_field_matches_no_value(value, wanted):
    assert not matches({**value, "other": wanted}, value)


@given(*[st.lists(st.dictionaries(KEYS, st.integers(0, 1), max_size=2), min_size=1, max_size=4)] * 2)
def test_lists_match_as_trying_every_order_would(patterns, items):
    orders = itertools.permutations(items, len(patterns))
    assert matches(patterns, items) == any(all(map(matches, patterns, order)) for order in orders)


@given(trees(KEYS | st.sampled_from(sorted(OPERATORS))), VALUES)
def test_a_pattern_that_was_accepted_gives_an_answer_and_its_negation_the_other(pattern, value):
    try:
        check_pattern(pattern)
    except InvalidScenario:
        return
    excerpt(pattern, value)
    assert matches(pattern, value) != matches({"$not": pattern}, value)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (".a.b", 1),
        ("{.a.b}", 1),
        ("list[-1].type", "Ready"),
        ('.list[?(@.type=="Ready")].status', "True"),
        (".a.x\\.io/y", 2),
        (".a['x.io/y']", 2),
        (".list[5]", None),
        (".a.b.c", None),
    ],
)
def test_paths(path, value):
    data = {"a": {"b": 1, "x.io/y": 2}, "list": [{"type": "Other"}, {"type": "Ready", "status": "True"}]}
    assert follow(data, parse_path(path)) == value


def test_an_empty_variable_is_empty_text():
    written = ["web${x}", "${x|string}", {"${x}": "${x}"}]
    assert substitute(written, {"x": None}) == ["web", "", {"": None}]
    assert label_selector(substitute({"tier": "${x}"}, {"x": None})) == "tier="
    assert not matches(substitute({"$contains": "${x}"}, {"x": None}), "/dev/null")


def test_variables_keep_their_type_and_leave_the_shells_alone():
    written = ["${n}", "${n|string}", "${s|int}", "x${n}", "$${n}", "${HOME} $n", {"${s}": 1}]
    assert substitute(written, {"n": 3, "s": "4"}) == [3, "3", 4, "x3", "${n}", "${HOME} $n", {"4": 1}]
    assert substitute("$${n} $${HOME}", {"n": 3}, in_manifest=True) == "${n} $${HOME}"


@pytest.mark.parametrize(
    ("pattern", "fields"),
    [
        ([{"name": "b", "image": "x:1", "port": 1}], ["[1].image", "[1].port"]),
        ({"$contains": {"name": "b", "image": "y:3"}}, ["[1].image"]),
        ([{"image": "y:3"}], ["[1].image"]),
        ([{"name": "a"}, {"name": "a"}], ["[1].name"]),
    ],
)
def test_a_list_that_does_not_match_is_explained_by_its_nearest_element(pattern, fields):
    misses = differences(pattern, [{"name": "a", "image": "x:1", "port": 1}, {"name": "b", "image": "y:2", "port": 2}])
    assert [miss.field for miss in misses] == fields
    assert misses[0].note == " (in the nearest of 2 elements)"


@pytest.mark.parametrize("others", [[], [{"type": "Available", "status": "False"}]])
def test_an_element_that_is_absent_does_not_take_the_place_of_one_that_differs(others):
    pattern = [{"type": "Read", "status": "False"}, {"type": "Ready", "status": "True"}]
    misses = differences(pattern, [{"type": "Ready", "status": "False"}, *others])
    said = {miss.field: miss.expected for miss in misses}
    assert said == {"[0].status": "True", **({"[1].type": "Read"} if others else {"": pattern[:1]})}
