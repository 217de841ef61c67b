"""Our reading of values, compared with Helm's own."""

import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.set_syntax import assignments, format_path
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.values import (
    Values,
    gather_values,
    parse_values,
)
from support.charts import write_chart

ECHO = 'kind: Echo\nall: {{ toJson .Values | b64enc }}\nkinds: "{{ range .Values }}{{ kindOf . }} {{ end }}"\n'
TRICKY = """\
ports: 22:22
answers: [y, n, Yes, off, "no", ~, null, =]
numbers: [0755, 0o17, 0x1F, 1_000, 1e3, 1.10, .5, +3, 089, 1.2.3, 1000000]
date: 2024-01-01
on: key
8080: key
base: &base {a: 1, b: 2}
derived: {<<: *base, b: 3}
text: "\\u2028 \\x85 \\U0001F600"
"""
keys = st.text(min_size=1, max_size=6)
paths = st.builds(lambda first, rest: (first, *rest), keys, st.lists(keys | st.integers(0, 9), max_size=3))
data = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=8,
)


@pytest.fixture
def seen_by_helm(helm_path, tmp_path):
    chart = write_chart(tmp_path / "echo", ECHO)

    def run(*arguments, stdin=""):
        command = [helm_path, "template", chart, *arguments]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stdout

    return run


def test_a_values_file_means_what_it_does_to_helm(seen_by_helm):
    ours = gather_values([{"name": "tricky", "content": TRICKY}])
    assert seen_by_helm(*ours.arguments, stdin=ours.stdin) == seen_by_helm("--values=-", stdin=TRICKY)


@pytest.mark.parametrize(
    ("value_type", "flag", "text"),
    [
        ("raw", "--set", r"a=1000000,b=007,c=TRUE,d=,e=-5,f=1.5,g\.h=x\,y,i={1,two},j[1].k=3,l.m=null,n=a=b,o=0"),
        ("string", "--set-string", "a=1,b=true,c={1,2}"),
        ("json", "--set-json", 'a={"b":[1,"x,y"]},c=2,d[0]="e"'),
    ],
)
def test_set_values_mean_what_they_do_to_helm(seen_by_helm, value_type, flag, text):
    ours = gather_values(set_values=[{"value": text, "value_type": value_type}])
    assert seen_by_helm(*ours.arguments, stdin=ours.stdin) == seen_by_helm(flag, text)


def test_only_numbers_that_are_no_secret_reach_the_command_line():
    values = gather_values(set_values=[{"value": "user=admin,pin=482913,replicas=2"}], redactor=Redactor(["482913"]))
    assert values.arguments == ["--values=-", "--set=replicas=2"]


def test_later_sources_win():
    files = [{"name": "a", "content": "x: {a: 1, b: 1, c: 1, d: 1}"}, {"name": "b", "content": "x: {b: 2, c: 2, d: 2}"}]
    values = gather_values(files, {"x": {"c": 3, "d": 3}}, [{"value": "x.d=4"}])
    assert values.data == {"x": {"a": 1, "b": 2, "c": 3, "d": 4}}


@pytest.mark.parametrize(
    ("raw", "expected"),
    [(b"a: 1\r\nb: x\r\n", {"a": 1, "b": "x"}), (b"\xef\xbb\xbfa: 1\n", {"a": 1}), (b"# nothing\n", {}), (b"", {})],
)
def test_files_as_people_save_them(tmp_path, raw, expected):
    (tmp_path / "my values.yaml").write_bytes(raw)
    assert gather_values([str(tmp_path / "my values.yaml")]).data == expected


@given(paths, st.integers(-(2**63), 2**63 - 1))
def test_a_written_path_is_read_back(path, number):
    assert list(assignments(f"{format_path(path)}={number}")) == [(path, number)]


@given(st.text('ab.,=[]{}\\01"', max_size=14), st.sampled_from(["raw", "string", "json"]))
def test_any_set_text_is_read_or_refused_in_one_sentence(text, value_type):
    try:
        assert isinstance(json.loads(gather_values(set_values=[{"value": text, "value_type": value_type}]).stdin), dict)
    except SeatrialError as error:
        assert str(error).startswith("Entry 1 of set_values")


@given(st.dictionaries(st.text(max_size=5), data, max_size=3))
def test_what_helm_is_sent_is_yaml_for_the_same_values(values):
    assert parse_values(Values(values).stdin, "stdin") == values
