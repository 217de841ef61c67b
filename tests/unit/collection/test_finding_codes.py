"""Each finding code is declared once, and a run of all tests fails when one has no test."""

import collections
import os
import subprocess
import sys

import pytest

from support.finding_codes import declared_codes

EXPLAIN = "from ansible_collections.seatrial.k8s.plugins.module_utils._judge.messages.explain import explain_error"
TESTS = f'''
{EXPLAIN}
from ansible_collections.seatrial.k8s.plugins.module_utils._base.findings import Finding

def test_raised_and_named():
    assert explain_error("context deadline exceeded")[0].code == "wait-timed-out"

def test_raised_but_named_only_in_comments():
    """error-unexplained"""
    assert explain_error("nothing known")  # error-unexplained

def test_made_by_the_test_itself():
    assert Finding("node-swap", "error", None, "", None)
'''


def test_each_code_is_declared_once_with_a_sentence():
    declared = declared_codes()
    assert [code for code, count in collections.Counter(entry.code for entry in declared).items() if count > 1] == []
    assert [entry.code for entry in declared if not entry.meaning.endswith(".")] == []


@pytest.mark.parametrize(("arguments", "is_whole"), [(["-n", "1"], True), (["-k", "raised"], False)])
def test_only_a_code_that_is_raised_and_named_counts(tmp_path, pytestconfig, arguments, is_whole):
    (tmp_path / "pytest.ini").write_text("[pytest]\ntestpaths = .\n")
    (tmp_path / "test_some.py").write_text(TESTS)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "support.finding_codes", "--tested-codes=codes.txt", *arguments],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, pytestconfig.getini("pythonpath")))},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (tmp_path / "codes.txt").read_text() == "wait-timed-out\n", done.stdout
    assert (done.returncode, "node-swap" in done.stdout) == (int(is_whole), is_whole), done.stdout
