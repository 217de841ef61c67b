"""The workflows and the example repository."""

import subprocess

import pytest

from support.ansible_runs import ROOT
from support.programs import program


@pytest.mark.parametrize("workflow", [".github/workflows/ci.yml", *ROOT.glob("examples/github/*.yml")], ids=str)
def test_workflow_passes_actionlint(workflow):
    done = subprocess.run([program("actionlint"), ROOT / workflow], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "")


def test_the_infra_repo_has_under_30_lines():
    files = list((ROOT / "examples/infra-repo").rglob("*.yml"))
    assert 0 < sum(len(path.read_text().splitlines()) for path in files) < 30
