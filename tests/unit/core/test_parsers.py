from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.durations import parse_duration
from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._base.objects import epoch
from ansible_collections.seatrial.k8s.plugins.module_utils._base.quantities import format_quantity, parse_quantity
from ansible_collections.seatrial.k8s.plugins.module_utils._base.selectors import (
    format_selector,
    parse_selector,
    selects,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._base.yamlio import load_documents, load_mapping

words = st.sampled_from(["a", "b", "app.kubernetes.io/name"])
values = st.sampled_from(["x", "y", "1.2-b"])
terms = st.one_of(
    st.builds(dict, key=words, operator=st.sampled_from(["Exists", "DoesNotExist"])),
    st.builds(dict, key=words, operator=st.sampled_from(["In", "NotIn"]), values=st.lists(values, min_size=1)),
)


@pytest.mark.parametrize(("text", "seconds"), [(300, 300), ("300", 300), ("5m", 300), ("1m30s", 90), ("250ms", 0.25)])
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "soon", "-5", "5 minutes", "m", "5m3", True, "nan"])
def test_a_wrong_duration_is_quoted(text):
    with pytest.raises(SeatrialError, match=f"'{text}', which is not a duration"):
        parse_duration(text)


@given(st.integers(0, 99), st.integers(0, 99), st.integers(0, 99))
def test_the_parts_of_a_duration_add_up(hours, minutes, seconds):
    assert parse_duration(f"{hours}h{minutes}m{seconds}s") == hours * 3600 + minutes * 60 + seconds


@pytest.mark.parametrize(
    ("text", "amount"),
    [("100m", Fraction(1, 10)), ("1Gi", 2**30), ("1G", 10**9), ("1e3", 1000), ("1E", 10**18), (0.5, Fraction(1, 2))],
)
def test_quantities(text, amount):
    assert parse_quantity(text) == amount


@pytest.mark.parametrize("text", ["", "1GB", "Gi", "1K", None, "1e9999"])
def test_what_is_no_quantity(text):
    assert parse_quantity(text) is None


@given(st.integers(0, 10**6), st.sampled_from(["m", "", "k", "M", "Ki", "Mi", "Gi"]))
def test_a_formatted_quantity_reads_back(number, unit):
    amount = parse_quantity(f"{number}{unit}")
    assert parse_quantity(format_quantity(amount)) == amount


@given(st.lists(terms, max_size=4), st.dictionaries(words, values))
def test_a_formatted_selector_selects_the_same(expressions, labels):
    selector = {"matchExpressions": expressions}
    assert selects(parse_selector(format_selector(selector)), labels) == selects(selector, labels)


@pytest.mark.parametrize(
    ("text", "selected"),
    [("app=web", True), ("app!=web", False), ("tier!=db", True), ("app in (a, web),!tier", True), ("n>3", False)],
)
def test_selectors_as_kubectl_spells_them(text, selected):
    assert selects(parse_selector(text), {"app": "web", "n": "3"}) is selected


def test_a_wrong_selector_names_its_term():
    with pytest.raises(SeatrialError, match="wrong at 'app: web'"):
        parse_selector("a=b,app: web")


def test_times():
    assert epoch("1970-01-01T00:01:00Z") == epoch("1970-01-01T01:01:00.123456789+01:00") == 60
    assert epoch(None) is None


def test_yaml_keeps_dates_as_text_and_drops_empty_documents():
    assert load_documents("---\n---\nday: 2024-01-02\nop: =\n", "f") == [{"day": "2024-01-02", "op": "="}]
    assert load_mapping("# nothing\n", "f") == {}


def test_broken_yaml_gives_its_line_and_not_its_content():
    with pytest.raises(SeatrialError, match=r"values\.yaml, line 2, is not valid YAML") as raised:
        load_documents("a: 1\npassword: hunter2: x\n", "values.yaml")
    assert "hunter2" not in str(raised.value)


def test_yaml_limits():
    bomb = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(9))
    for text, excess in (
        (bomb, "aliases expanded"),
        ("&a [*a]", "aliases expanded"),
        ("[" * 9999, "100 levels|nesting"),
    ):
        with pytest.raises(SeatrialError, match=excess):
            load_documents(text, "f")
