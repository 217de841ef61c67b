"""The GitHub Action and the GitLab template, with their commands run as each system runs them."""

import os
import re
import subprocess

import pytest
import yaml

from support.ansible_runs import ROOT
from support.charts import MESSAGE
from support.programs import program

NO_CLUSTER = "charts_stages: [lint, render]\n"


@pytest.fixture
def changed(repository):
    """A branch that breaks one of two charts."""
    for name in ("web", "shop"):
        repository.chart(f"charts/{name}", MESSAGE)
    repository.write("it's here/ct.yaml", {"validate-maintainers": False, "check-version-increment": False})
    repository.publish()
    repository.chart("charts/web", "{{ fail `the real cause` }}")
    repository.commit()
    return repository


def bash(script, repository, variables):
    ours = ("ANSIBLE_", "PYTHONPATH", "GITHUB_")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    argv, env = ["bash", "-eo", "pipefail", "-c", script], {**inherited, **variables}
    return subprocess.run(argv, cwd=repository.folder, env=env, capture_output=True, text=True, check=False)


def test_the_action_tests_the_changed_chart(changed, tmp_path):
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    inputs = {name: entry["default"] for name, entry in action["inputs"].items()}
    inputs.update(config="it's here/ct.yaml", variables=NO_CLUSTER)
    step = action["runs"]["steps"][0]
    env = {name: inputs[re.fullmatch(r"\$\{\{ inputs\.(\w+) \}\}", text)[1]] for name, text in step["env"].items()}
    summary, private = tmp_path / "summary.md", tmp_path / "private"
    private.mkdir()
    github = {"GITHUB_ACTIONS": "true", "GITHUB_ACTION_PATH": ROOT, "GITHUB_STEP_SUMMARY": summary, "TMPDIR": private}

    done = bash(step["run"], changed, {**env, **github})

    assert done.returncode == 2 and "::error file=charts/web/templates/0.yaml" in done.stdout, done.stdout + done.stderr
    assert "the real cause" in summary.read_text() and list(changed.reports()) == ["charts/web"]
    assert not list(private.glob("tmp.*"))


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/github/*.yml")), ids=lambda path: path.name)
def test_an_example_fits_the_action_and_needs_no_setting_that_a_fork_lacks(example, repository):
    text = example.read_text()
    repository.write("action.yml", (ROOT / "action.yml").read_text())
    repository.write(".github/workflows/test.yml", text.replace("uses: OWNER/REPOSITORY@main", "uses: ./"))
    done = bash(program("actionlint"), repository, {})
    assert done.returncode == 0, done.stdout
    assert not re.search(r"\b(vars|secrets)\.", text)


@pytest.mark.slow
def test_the_gitlab_job_installs_the_collection_and_tests_the_changed_chart(changed, tmp_path):
    job = yaml.safe_load((ROOT / "examples/gitlab/charts.yml").read_text())["test-charts"]
    base = changed.git("rev-parse", "origin/main").strip()
    changed.git("update-ref", "-d", "refs/remotes/origin/main")
    changed.git("clone", "--quiet", "--bare", ROOT, tmp_path / "source")
    changed.git("-C", tmp_path / "source", "tag", "under-test")
    given = {
        **{name: value for name, value in job["variables"].items() if name != "DOCKER_HOST"},
        "SEATRIAL_SOURCE": f"file://{tmp_path}/source",
        "SEATRIAL_REF": "under-test",
        "SEATRIAL_VARIABLES": NO_CLUSTER,
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "trunk",
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": base,
        "TMPDIR": tmp_path,
    }

    done = bash("\n".join(job["script"]), changed, given)

    assert done.returncode == 2 and "the real cause" in done.stdout, done.stdout + done.stderr
    assert (changed.folder / job["artifacts"]["reports"]["junit"]).is_file()
    assert list(changed.reports()) == ["charts/web"]
