"""A pod's text gives no commands to a CI runner, however a callback wraps it."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.ci_commands import (
    escape_ci_commands,
    unescape_ci_commands,
)

PIECES = ["::", ":", "#", "##", "[", "error", "vso", "teamcity", " ", "\n", "\r", "\x1b", "é", "a=b", "]"]
COMMAND = re.compile(r"(?<![\w:])::error(::| )|##(vso|teamcity)?\[", re.ASCII)


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_no_command_is_left_and_the_text_comes_back(text):
    escaped = escape_ci_commands({text: [text]})
    assert not COMMAND.search(next(iter(escaped)))
    assert escape_ci_commands(escaped) == escaped
    assert unescape_ci_commands(escaped) == {text: [text]}


@pytest.mark.parametrize("text", ["std::vector::at ", "[::1]:80", "::ffff:10.0.0.1 - -", "fe80::abcd ", "## Title"])
def test_ordinary_text_is_left_alone(text):
    assert escape_ci_commands(text) == text
