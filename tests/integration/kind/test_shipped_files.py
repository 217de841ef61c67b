"""The workflow and the example repository."""

import subprocess

from support.ansible_runs import ROOT
from support.programs import program


def test_our_workflow_passes_actionlint():
    workflow = ROOT / ".github/workflows/ci.yml"
    done = subprocess.run([program("actionlint"), workflow], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "")


def test_the_infra_repo_has_under_30_lines():
    files = list((ROOT / "examples/infra-repo").rglob("*.yml"))
    assert 0 < sum(len(path.read_text().splitlines()) for path in files) < 30
