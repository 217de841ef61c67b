"""The same seeded changes, put to the real chart-testing and to us."""

import os
import random
import re
import subprocess
from pathlib import Path

import pytest

from ansible_collections.seatrial.k8s.plugins.plugin_utils._repository.ct_config import find_config, read_config
from ansible_collections.seatrial.k8s.plugins.plugin_utils._repository.selection import CHANGED, select_charts
from support.installs import succeed
from support.programs import program
from support.repositories import ct_environment

CHARTS = ("charts/a", "charts/a-b", "charts/b", "charts/a/charts/inner", "more/deep/c", "more/deep/d", "other/e")
FILES = ("values.yaml", "README.md", "docs/guide.md", "templates/new.yaml", "templates/.draft", "ci/x-values.yaml")
CT_RULES = {"lint-conf": "lintconf.yaml", "chart-yaml-schema": "chart_schema.yaml"}
IGNORED = ("", "*.md", "docs/", "/README.md\nci/*", "# nothing\ntemplates/*.yaml")


def ct(repository, *words):
    return succeed(program("ct"), *words, cwd=repository.folder, env={**os.environ, **ct_environment()})


@pytest.mark.parametrize("seed", range(12))
def test_we_choose_what_list_changed_does(repository, seed):
    dice = random.Random(seed)
    for path in CHARTS:
        needs = ["charts/a"] if path == "charts/b" else []
        repository.chart(path, needs=needs, files={".helmignore": dice.choice(IGNORED), "OWNERS": path})
    settings = {
        "chart-dirs": dice.choice([["charts"], ["charts/", "more/deep"], "charts,more/deep"]),
        "excluded-charts": dice.sample(["a", "a-b", "c"], dice.randint(0, 1)),
        "use-helmignore": bool(seed % 2),
    }
    repository.write("ct.yaml", settings)
    repository.publish()
    repository.git("branch", "feature")
    repository.write(f"{dice.choice(CHARTS)}/only-on-main", "")
    repository.publish()
    repository.git("checkout", "--quiet", "feature")
    repository.write("charts/README.md", "no chart")
    repository.chart(f"{dice.choice(['charts', 'other'])}/new")
    for path in dice.sample(CHARTS, 3):
        repository.write(f"{path}/{dice.choice(FILES)}", "a: b")
    repository.git("rm", "-rf", dice.choice(["more/deep/d", "charts/a-b/OWNERS"]))
    repository.commit()
    repository.write(f"{dice.choice(CHARTS[:3])}/values.yaml", "not: committed")

    ours = select_charts(repository.folder, read_config(find_config(repository.folder), {}, []), [])

    reasons = {os.path.relpath(chart, repository.folder): reason for chart, reason in ours.reasons.items()}
    assert {path for path in reasons if reasons[path] == CHANGED} == set(ct(repository, "list-changed").split())
    assert {path for path in reasons if reasons[path] != CHANGED} <= {"charts/b"}


@pytest.mark.slow
def test_we_reject_the_charts_that_ct_lint_rejects(repository):
    values = {
        "sound": "a:\n- b\nc:\n  - d\nlong: " + "x " * 100 + "y\ntruthy: yes\n",
        "braces": "a: { b: c }\n",
        "comment": "a: b # close\n",
        "empty-lines": "a: b\n\n\n\nc: d\n",
        "indentation": "a:\n  b:\n      c: d\n",
        "last-line": "a: b",
        "windows": "a: b\r\n",
    }
    for name, text in values.items():
        repository.chart(f"charts/{name}", values=text)
    repository.chart("charts/unknown-key", owner="me")
    repository.chart("charts/known-keys", appVersion="1.5", annotations={"a": "b"}, maintainers=[{"name": "a"}])
    repository.chart("charts/command")
    repository.chart("charts/number", appVersion=1.5)
    command = "sh -ec \"test '{{ .Path }}' != charts/command\""
    repository.write("ct.yaml", {"validate-maintainers": False, "additional-commands": [command]})
    theirs = Path(program("ct")).parent.parent
    rules = [f"--{key}={next(theirs.rglob(name))}" for key, name in CT_RULES.items()]
    environment = {**os.environ, **ct_environment()}

    said = subprocess.run(
        [program("ct"), "lint", "--all", *rules],
        cwd=repository.folder,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    ).stdout
    repository.run(all=True, stages=["lint"])

    passed = {row["name"] for row in repository.summary()["cases"] if row["verdict"] == "passed"}
    assert passed == set(re.findall(r'✔︎ .*path: "(.*?)"', said)) == {"charts/known-keys", "charts/sound"}, said


def test_every_option_of_chart_testing_is_honoured_or_named_as_its_own(repository):
    keys = set(re.findall(r"^ +--([a-z-]+)", ct(repository, "lint-and-install", "--help"), re.MULTILINE)) - {"config"}
    repository.write("ct.yaml", dict.fromkeys(keys))
    warnings = []
    read_config(repository.folder / "ct.yaml", {}, warnings)
    assert len(keys) > 25
    assert [warning for warning in warnings if "no such key" in warning] == []
