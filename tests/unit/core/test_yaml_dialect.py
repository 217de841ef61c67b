"""Our reading and writing of YAML, compared with Helm's and kubectl's."""

import base64
import json
import random
import subprocess

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._base.yamlio import (
    Reader,
    dump,
    load_documents,
    load_mapping,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.values import Values
from support.charts import write_chart
from support.programs import program

PIECES = [*"0011789", *"+-._:eE", "0x", "0o", "0b", "0X", "F", "100", "308", "99999999999"]
WORDS = [
    "y",
    "n",
    "Y",
    "N",
    "yes",
    "No",
    "oN",
    "OFF",
    "on",
    "True",
    "tRUE",
    "~",
    "null",
    "nULL",
    "=",
    "<<",
    "2024-01-02",
    "2001-12-14t21:59:43Z",
    "1e999",
    ".iNf",
]
EDGES = [str(sign * 2**bits + step) for sign in (1, -1) for bits in (53, 63, 64) for step in (-1, 0)]
TAGGED = ["!!str 1", "!!int '3'", "!!float 2", "!!bool 'y'", "!!null ''", "!!binary aGk=", "!other 5", "! 5", "'n'"]
STRUCTURES = """\
base: &base {a: 1, b: 2}
other: &other {b: 5, c: 6}
own-key-after: {<<: *base, b: 3}
own-key-before: {b: 3, <<: *base}
several: {<<: [*base, *other]}
two-merges: {<<: *base, <<: *other}
quoted: {"<<": *base}
first: &again 1
early: *again
second: &again 2
late: *again
keys: {y: 1, off: 2, 0x10: 3, 1.5: 4, 2.0: 5, 22:22: 6, 010: 7}
twice: {a: 1, a: 2}
"""


def scalars(seed):
    draw = random.Random(seed)
    made = {"".join(draw.choices(PIECES, k=draw.randint(1, 5))) for _ in range(3000)}
    return sorted(text for text in made if text != "-" and not text.endswith(":")) + WORDS + EDGES


@pytest.fixture(params=["helm", "helm4", "kubectl"])
def read_by_tool(request, tmp_path):
    """What the tool makes of a mapping, with every number as a float, since Helm has no others."""

    def run(text):
        if request.param == "kubectl":
            command = ["label", "--local", "-f", "-", "a=b", "-o", "json"]
            text = f"apiVersion: a.example.com/v1\nkind: A\nmetadata:\n  name: a\n{text}"
        else:
            chart = write_chart(tmp_path / "echo", "kind: Echo\nall: {{ toJson .Values | b64enc }}\n")
            command = ["template", chart, "--values=-"]
        done = subprocess.run(
            [program(request.param), *command], input=text, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        printed = done.stdout if request.param == "kubectl" else base64.b64decode(done.stdout.split("all: ")[1])
        return comparable({k: v for k, v in json.loads(printed).items() if k not in ("apiVersion", "kind", "metadata")})

    return run


def comparable(value):
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [comparable(item) for item in value]
    return float(value) if type(value) is int else str(value) + "!" if isinstance(value, bool) else value


def test_scalars_anchors_and_merges_mean_what_they_do_to_the_tools(read_by_tool):
    text = STRUCTURES + "scalars:\n" + "".join(f"  - - '{item}'\n    - {item}\n" for item in scalars(1))
    text += "".join(f"  - {item}\n" for item in TAGGED)
    assert comparable(load_mapping(text, "f")) == read_by_tool(text)


def test_what_we_write_means_the_same_to_the_tools(read_by_tool):
    texts = [*scalars(2), "", " a", "a\nb\n", " a\n\n", "a: b", "#", "\x85\u2028\U0001f600", "-", ".inf"]
    data = {"texts": texts, "keys": dict.fromkeys(texts, 1), "numbers": [1e100, 1e-7, 0.5, -3, True]}
    for written in (dump(data), dump(data, fold=True), f"all: {Values(data).stdin}\n"):
        seen = read_by_tool(written)
        assert seen.get("all", seen) == comparable(data)
    assert load_mapping(dump(data), "f") == data


def test_a_whole_float_is_sent_as_an_integer():
    assert json.dumps(load_mapping("a: 1e3\nb: 2.0", "f")) == '{"a": 1000, "b": 2}'


def test_a_merged_key_is_not_repeated():
    reader = Reader("f")
    load_documents("a: &a {x: 1}\nb: &b {<<: *a, x: 2}\nc: {<<: *b}\nd: &d {y1: 1, y1: 2}\ne: *d", "f", reader)
    assert [(key.text, key.line) for key in reader.repeated_keys] == [("y1", 4)]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("\tb: hunter2", "not tabs"),
        ("b:\xa0hunter2: ]", "no-break space"),
        ("```", "Markdown fence"),
        ("b: .inf", "no infinity"),
        ("b: *hunter2", "no anchor"),
        ("b: {<<: hunter2}", "takes a mapping"),
        ("b: {{ hunter2 }}", "key must be text"),
        ("b: !!int hunter2", "does not fit"),
        ("b: !vault hunter2", "cannot be decrypted"),
        ("b: [&s " + "x" * 10_000 + ", *s" * 2000 + "]", "aliases repeat"),
        ("b: [&d " + "[" * 60 + "]" * 60 + ", " + "[" * 60 + "*d" + "]" * 61, "100 levels"),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_read_is_refused_with_its_line(line, problem):
    with pytest.raises(SeatrialError, match=f"f.yaml, line 2, .*{problem}") as raised:
        load_mapping(f"a: 1\n{line}\n", "f.yaml")
    assert "hunter2" not in str(raised.value)
