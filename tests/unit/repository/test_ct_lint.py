"""The checks of `ct lint`, with the real yamllint and yamale."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramSettings
from ansible_collections.seatrial.k8s.plugins.plugin_utils._repository.cases import cases_of
from ansible_collections.seatrial.k8s.plugins.plugin_utils._repository.commands import split_command
from ansible_collections.seatrial.k8s.plugins.plugin_utils._repository.ct_config import find_config, read_config
from ansible_collections.seatrial.k8s.plugins.plugin_utils._repository.ct_lint import CtLint, Tools
from ansible_collections.seatrial.k8s.plugins.plugin_utils._repository.maintainers import forge_of
from ansible_collections.seatrial.k8s.plugins.plugin_utils._repository.selection import select_charts
from support.chart_server import serving
from support.repositories import Repository

NO_LINTERS = {"validate-yaml": False, "validate-chart-schema": False, "validate-maintainers": False}


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "the repository")


@pytest.fixture
def lint(repository, tmp_path, helm_path):
    def lint(settings=None, check_mode=False):
        root = repository.folder
        if settings is not None:
            repository.write("ct.yaml", settings)
        config = read_config(find_config(root), {"all": True}, [])
        cases = cases_of(select_charts(root, config, []), root, [])
        checks = CtLint(root, config, Tools(ProgramSettings(), helm_path, [], check_mode), tmp_path, [])
        checks.run(cases)
        return {case.name.removeprefix("charts/"): checks.report_for(case) for case in cases}

    return lint


def faults(reports):
    return {name: [(item.severity, item.code) for item in report.findings] for name, report in reports.items()}


def test_each_fault_goes_to_the_cases_that_it_concerns(repository, lint):
    repository.chart("charts/a", surprise=1)
    repository.chart("charts/b", ci={"bad": "a: 1\nb:    2 \n", "good": {}})
    repository.chart("charts/c", keywords="one")

    reports = lint({"validate-maintainers": False})

    assert faults(reports) == {
        "a": [("error", "chart-schema")],
        "b (bad-values.yaml)": [("error", "yaml-style")],
        "b (good-values.yaml)": [],
        "c": [("error", "chart-schema")],
    }
    assert str(reports["b (bad-values.yaml)"].findings[0].source) == "ci/bad-values.yaml:2"
    assert "surprise" in reports["a"].findings[0].summary


def test_a_repository_that_never_chose_these_rules_is_only_warned(repository, lint):
    repository.chart("charts/a", values="a: 1 \n")
    assert faults(lint()) == {"a": [("warning", "yaml-style")]}


def test_the_repositorys_own_rules_and_schema_are_used(repository, lint):
    repository.chart("charts/a", values="a: 1 \nb: yes\n")
    repository.write("rules.yaml", {"rules": {"truthy": "enable"}})
    repository.write(".ct/chart_schema.yaml", dict.fromkeys(("apiVersion", "name", "version", "home"), "str()"))

    schema, style = lint({"lint-conf": "rules.yaml", "validate-maintainers": False})["a"].findings

    assert "home: Required field missing" in schema.summary
    assert "line 2 of values.yaml: truthy" in style.summary and not style.evidence


def test_rules_that_cannot_be_used_never_pass(repository, lint):
    repository.chart("charts/a")
    repository.write("lintconf.yaml", {"rules": {"no-such-rule": "enable"}})
    repository.write("chart_schema.yaml", {"name": "nonsense()"})
    report = lint({"validate-maintainers": False})["a"]
    assert [gap.what for gap in report.gaps] == ["validate-chart-schema", "validate-yaml"] and not report.findings
    with pytest.raises(SeatrialError, match=r"lint-conf names gone\.yaml"):
        lint({"lint-conf": "gone.yaml"})


def test_maintainers_are_looked_up_on_the_forge(repository, lint, tmp_path):
    (tmp_path / "forge").mkdir()
    (tmp_path / "forge/ada").touch()
    for name, maintainers in {"known": ["ada"], "unknown": ["ada", "nobody"], "none": []}.items():
        repository.chart(f"charts/{name}", maintainers=[{"name": one} for one in maintainers])
    repository.chart("charts/old", deprecated=True, maintainers=[{"name": "ada"}])
    asked = {**NO_LINTERS, "validate-maintainers": True}
    assert [gap.what for gap in lint(asked)["known"].gaps] == ["the maintainers' accounts"]

    with serving(tmp_path / "forge") as forge:
        repository.git("remote", "add", "origin", f"{forge.url}/team/charts.git")
        assert faults(lint(asked)) == {
            "known": [],
            "none": [("error", "maintainers-wrong")],
            "old": [("error", "maintainers-wrong")],
            "unknown": [("error", "maintainer-unknown")],
        }
    assert "cannot be reached" in lint(asked)["known"].gaps[0].reason
    del asked["validate-maintainers"]
    by_default = lint(asked)
    assert faults(by_default)["none"] == [("warning", "maintainers-wrong")]
    assert by_default["known"].not_covered and not by_default["known"].gaps


@pytest.mark.parametrize(
    ("remote", "forge"),
    [
        ("git@example.com:team/charts.git", "https://example.com"),
        ("ssh://git@example.com:2222/team/charts", "https://example.com"),
        ("https://me:token@example.com/team/charts", "https://example.com"),
        ("/srv/charts", None),
        ("origin", None),
    ],
)
def test_the_forge_is_the_remotes_host_without_its_login(remote, forge):
    assert forge_of(remote) == forge


def test_additional_commands_run_for_each_chart_with_its_dependencies(repository, lint):
    repository.chart("libraries/common")
    for name, status in (("good", 0), ("bad", 3)):
        script = f'#!/bin/sh\nls "$1/charts" && helm version --short && cat && exit {status}\n'
        chart = repository.chart(f"charts/{name}", needs=["libraries/common"], files={"ci/check": script})
        (chart / "ci/check").chmod(0o755)
    settings = {**NO_LINTERS, "additional-commands": ["{{ .Path }}/ci/check {{.Path}}"]}

    reports = lint(settings)

    assert faults(reports) == {"bad": [("error", "additional-command-failed")], "good": []}
    (finding,) = reports["bad"].findings
    assert "exited with 3" in finding.summary and "common-1.0.0.tgz" in finding.evidence[0].text
    assert not list(repository.folder.glob("charts/*/charts")) and not reports["good"].gaps
    assert "check mode" in lint(settings, check_mode=True)["good"].gaps[0].reason


@pytest.mark.parametrize(
    ("command", "said"),
    [("no-such-program", "cannot be run"), ("echo {{ .Other }}", "not filled in"), ("echo 'a", "not closed")],
)
def test_a_command_that_cannot_run_is_a_gap(repository, lint, command, said):
    repository.chart("charts/a")
    assert said in lint({**NO_LINTERS, "additional-commands": [command]})["a"].gaps[0].reason


def test_a_command_ends_at_a_shell_operator_as_in_chart_testing():
    warnings = []
    assert split_command("a 'b | c' 2>x | d", {}, warnings) == ["a", "b | c"]
    assert "sh -c" in warnings[0]


@given(st.lists(st.text(st.sampled_from("ab \\'\"$;|>*"), min_size=1), min_size=1), st.text("a '\"$;"))
def test_quoted_words_and_a_charts_path_stay_whole(words, path):
    assert split_command(shlex.join(words) + " {{ .Path }}", {".Path": path}, []) == [*words, path]
