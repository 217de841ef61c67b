import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.values import gather_values
from ansible_collections.seatrial.k8s.plugins.plugin_utils._repository import helm_arguments
from ansible_collections.seatrial.k8s.plugins.plugin_utils._repository.conventions import chart_settings
from ansible_collections.seatrial.k8s.plugins.plugin_utils._repository.ct_config import (
    CtConfig,
    find_config,
    read_config,
)
from support.ansible_runs import ROOT
from support.charts import write_chart


@pytest.fixture(autouse=True)
def without_ct_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("CT_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def read(tmp_path):
    def read(text, **overrides):
        (tmp_path / "ct.yaml").write_text(text)
        warnings = []
        return read_config(find_config(tmp_path), overrides, warnings), warnings

    return read


def test_it_is_read_as_loosely_as_chart_testing_reads_it(read):
    config, warnings = read("Chart-Dirs: a, b\nupgrade: 'true'\ntarget-branch: 2\nexcluded-charts: [7]\nremote:\n")
    assert (config.chart_dirs, config.upgrade, config.target, config.excluded_charts) == (
        ("a", "b"),
        True,
        "origin/2",
        ("7",),
    )
    assert config.check_version_increment
    assert warnings == []


def test_the_task_wins_over_the_environment_which_wins_over_the_file(read, monkeypatch):
    monkeypatch.setenv("CT_TARGET_BRANCH", "next")
    monkeypatch.setenv("CT_REMOTE", "upstream")
    config, _ = read("target-branch: old\nremote: old\nall: true", remote="fork", charts=["a"], upgrade=None)
    assert (config.target, config.all, config.charts) == ("fork/next", False, ("a",))


def test_it_is_found_where_chart_testing_looks(tmp_path, monkeypatch):
    for folder in (".ct", "elsewhere"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "ct.yml").touch()
    assert find_config(tmp_path) == tmp_path / ".ct/ct.yml"
    monkeypatch.setenv("CT_CONFIG_DIR", "elsewhere")
    assert find_config(tmp_path) == tmp_path / "elsewhere/ct.yml"


def test_a_key_that_chart_testing_does_not_have_is_named(read):
    config, (warning,) = read("validate-maintainers: false\ndebug: true\nchart_dirs: [y]", upgrade=True)
    assert warning.startswith("chart_dirs in ct.yaml") and "'chart-dirs'" in warning
    assert config.given == {"validate-maintainers"}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("upgrade: perhaps", "upgrade in ct.yaml must be true or false"),
        ("chart-dirs: {a: b}", "chart-dirs in ct.yaml must be a list"),
        ("helm-extra-args: [--timeout, 5s]", "must be one string"),
        ("all: true\ncharts: [a]", "keep one of the two"),
        ("- a", "one YAML mapping"),
        ("a: b\n  c: d", "line 2"),
    ],
)
def test_a_mistake_is_named(read, text, said):
    with pytest.raises(SeatrialError, match=said):
        read(text)


def test_helms_arguments_become_options(tmp_path):
    extra = "--timeout 600s --wait -f a.yaml,b.yaml --kube-context=lab --labels hidden --set x=1 --skip-crds --debug"
    config, gaps = CtConfig(helm_extra_args=extra, helm_extra_set_args="--set-string=y=2", release_name="one"), []
    assert helm_arguments.chart_options(config, tmp_path, gaps) == {
        "skip_crds": True,
        "timeout": "600s",
        "context": "lab",
        "values_files": [str(tmp_path / "a.yaml"), str(tmp_path / "b.yaml")],
        "set_values": [{"value": "x=1", "value_type": "raw"}, {"value": "y=2", "value_type": "string"}],
    }
    assert [gap.what for gap in gaps] == ["--labels in helm-extra-args", "release-name"]
    assert "hidden" not in repr(gaps)


@pytest.mark.parametrize(
    ("extra", "said"),
    [("--timeout", "has no value"), ("--timeout soon", "not a duration"), ("--set a='b c'", "quotes")],
)
def test_a_mistake_in_helms_arguments_is_named(extra, said):
    with pytest.raises(SeatrialError, match=said):
        helm_arguments.chart_options(CtConfig(helm_extra_args=extra), ROOT, [])


@given(st.text(st.sampled_from("ab1,\\{}=[].'\"$")))
def test_a_literal_stays_as_it_is(text):
    options = helm_arguments.chart_options(CtConfig(helm_extra_args=f"--set-literal a.b={text}"), ROOT, [])
    assert gather_values(set_values=options["set_values"]).data == {"a": {"b": text}}


def test_repositories_get_their_credentials(tmp_path):
    config = CtConfig(
        chart_repos=("a=https://me:p%40ss@example.com/a?x=1", "b=oci://example.com"),
        helm_repo_extra_args=("b=--username you --password=secret --ca-file ca.pem --force-update",),
        helm_dependency_extra_args=("--skip-refresh", "--verify"),
    )
    gaps = []
    assert helm_arguments.repositories(config, tmp_path, gaps) == [
        {"name": "a", "url": "https://example.com/a?x=1", "username": "me", "password": "p@ss"},
        {
            "name": "b",
            "url": "oci://example.com",
            "username": "you",
            "password": "secret",
            "caFile": f"{tmp_path}/ca.pem",
        },
    ]
    assert [gap.what for gap in gaps] == ["--verify in helm-dependency-extra-args"]
    with pytest.raises(SeatrialError, match="name=URL") as refusal:
        helm_arguments.repositories(CtConfig(chart_repos=("https://me:secret@example.com?a=b",)), tmp_path, [])
    assert "secret" not in str(refusal.value)


def test_prerequisites_are_found_beside_the_chart(tmp_path):
    settings = {
        "timeout": 90,
        "prerequisites": ["../../db", "stable/cache", {"chart_ref": "x.yaml", "values_files": ["v"]}],
    }
    names = ("prerequisites/2.yaml", "prerequisites/1/Chart.yaml", "prerequisites/README.md", "tls-prerequisites/3.yml")
    files = {"ci/seatrial.yaml": settings, "ci/x.yaml": "", **{f"ci/{name}": "" for name in names}}
    ci = write_chart(tmp_path / "web", files=files) / "ci"
    listed = [str(tmp_path / "db"), "stable/cache", {"chart_ref": f"{ci}/x.yaml", "values_files": [f"{ci}/v"]}]
    common = [*listed, f"{ci}/prerequisites/1", f"{ci}/prerequisites/2.yaml"]
    assert chart_settings(ci.parent, None) == {"timeout": 90, "prerequisites": common}
    assert chart_settings(ci.parent, ci / "tls-values.yaml")["prerequisites"] == [*common, f"{ci}/{names[3]}"]


@pytest.mark.parametrize(
    ("settings", "said"),
    [({"format": 2}, "format 2"), ({"waiver": []}, "'waivers'"), ({"prerequisites": "db"}, "must be a list")],
)
def test_a_mistake_in_a_charts_settings_is_named(tmp_path, settings, said):
    with pytest.raises(SeatrialError, match=said):
        chart_settings(write_chart(tmp_path, files={"ci/seatrial.yaml": settings}), None)


def test_settings_of_format_1_are_read_as_the_first_release_read_them():
    chart = ROOT / "tests/fixtures/format-1/ci-settings"
    queue = {"chart_ref": f"{chart}/ci/queue", "release_name": "queue", "values_files": [f"{chart}/ci/queue.yaml"]}
    assert chart_settings(chart, None) == {
        "timeout": "10m",
        "prerequisites": [
            str(chart.parent / "database"),
            "oci://registry.example.com/charts/cache",
            {**queue, "release_values": {"replicas": 1}},
        ],
        "waivers": [{"code": "uninstall-leftover", "object": "Job/migrate", "reason": "Kept for its log."}],
    }


def test_a_chart_declares_the_health_of_its_kinds_in_its_settings(tmp_path):
    settings = {"custom_health": [{"kind": "Ledger", "field": "status.mode", "ready": ["Open"]}]}
    chart = write_chart(tmp_path, files={"ci/seatrial.yaml": settings})
    assert chart_settings(chart, None)["custom_health"] == settings["custom_health"]
