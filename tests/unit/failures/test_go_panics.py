"""Crashes recorded from a small Go program, alone and at the end of a deployer's log."""

import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._judge.messages.explain import explain_error
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.messages.go_panics import find_panic
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.messages.hosts import explain_host_failure

PANICS = json.loads(gzip.decompress(Path(__file__).with_name("recorded.json.gz").read_bytes()))["panics"]
DEPLOYER = """\
time="2026-01-05T10:00:01Z" level=info msg="network ready" func="steps.Network()" file="steps.go:31"
time="2026-01-05T10:08:02Z" level=error msg="joining failed: dial tcp 192.0.2.11:6443: connect: no route to host"
192.0.2.11\t\tsuccess
"""
NIL_FRAMES = ["steps.(*Manager).Unregister (steps/steps.go:6)", "steps.Rollback (steps/steps.go:7)"]


@pytest.mark.parametrize(
    ("name", "message", "functions"),
    [
        ("nil", "runtime error: invalid memory", ["steps.(*Manager).Unregister", "steps.Rollback", "main.main"]),
        ("goroutine", "runtime error: index out", ["main.main.gowrap1.Order.1", "steps.Order", "main.main"]),
        (
            "repanic",
            "assignment to entry in nil map; then cleanup",
            ["main.main.func2", "steps.Each[...]", "main.main"],
        ),
        ("deadlock", "all goroutines are asleep", ["main.main"]),
        ("overflow", "stack overflow", ["main.loop"]),
    ],
)
def test_the_message_and_the_programs_own_frames_remain(name, message, functions):
    panic = find_panic(PANICS[name])
    assert panic.message.startswith(message)
    assert [frame.function.rpartition("/")[2] for frame in panic.frames] == functions


def test_a_deployer_that_printed_success_and_then_panicked():
    panic, firewall = explain_error(DEPLOYER + PANICS["nil"])
    assert panic.summary == (
        f'A Go program panicked in {NIL_FRAMES[0]}: "runtime error: invalid memory address or nil pointer '
        'dereference". It reported success before that, but its work may be half done.'
    )
    assert (panic.source.file, panic.source.line) == ("example.com/deployer/steps/steps.go", 6)
    assert "joining failed" in panic.evidence[-1].text
    assert (firewall.code, firewall.object.name) == ("node-unreachable", "192.0.2.11:6443")


def test_a_panic_is_found_in_the_middle_of_a_huge_log():
    others = "\n\ngoroutine 7 [select]:\nmain.idle()\n\t/src/idle.go:3 +0x1" * 5000
    (finding,) = explain_error("working\n" * 20000 + PANICS["nil"] + others)
    assert finding.evidence[1].text == " < ".join([*NIL_FRAMES, "main.main (deployer/main.go:7)"])


def test_a_panic_on_a_host_names_its_program():
    assert "init: The command panicked in" in explain_host_failure("bow", "init", PANICS["nil"])[0].summary
    assert "init: etcd panicked in" in explain_host_failure("bow", "init", "", {"etcd": PANICS["nil"]})[0].summary


@pytest.mark.parametrize(
    "text", ["a.c:1:9: fatal error: b.h: No such file", "sysctl kernel.panic: 10", "do not panic: all is well"]
)
def test_other_uses_of_the_words_are_no_panic(text):
    assert find_panic(text) is None


@given(
    prefix=st.sampled_from(["", "    ", "Jan  5 10:08:03 bow deploy[7]: ", "[bow] ", "2026-01-05T10:08:03Z stderr F "]),
    newline=st.sampled_from(["\n", "\r\n", "\\n", " "]),
    before=st.text("abc :.\n", max_size=20),
)
def test_a_panic_survives_the_ways_in_which_logs_are_passed_on(prefix, newline, before):
    text = before + "\n" + newline.join(prefix + line for line in PANICS["nil"].splitlines())
    (finding,) = explain_error(text)
    assert finding.evidence[1].text.startswith(" < ".join(NIL_FRAMES))
    assert "nil pointer dereference" in finding.summary


@given(st.sampled_from(sorted(PANICS.values())), st.integers(0, 900))
def test_a_trace_that_is_cut_short_can_be_read(text, length):
    panic = find_panic(text[:length])
    assert panic is None or all(frame.file in text for frame in panic.frames)
