import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.plugin_utils._repository.cases import cases_of, shard
from ansible_collections.seatrial.k8s.plugins.plugin_utils._repository.ct_config import CtConfig
from ansible_collections.seatrial.k8s.plugins.plugin_utils._repository.selection import select_charts
from ansible_collections.seatrial.k8s.plugins.plugin_utils._repository.versions import (
    announces_break,
    missing_increment,
)
from support.charts import write_chart
from support.repositories import Repository


@pytest.fixture
def repository(tmp_path):
    repository = Repository(tmp_path / "repository")
    repository.chart("lib/base", type="library")
    repository.chart("charts/common", type="library", needs=["lib/base"])
    repository.chart("charts/web", needs=["charts/common"], ci={"a": {}, "b": {}}, files={"ci/values.yaml": ""})
    repository.chart("charts/web-2", files={"README.md": "moves"})
    repository.chart("charts/old", deprecated=True)
    repository.publish()
    return repository


def chosen(folder, warnings=None, **settings):
    selection = select_charts(folder, CtConfig(**settings), [] if warnings is None else warnings)
    return {chart.name: reason for chart, reason in selection.reasons.items()}


def test_a_change_reaches_every_chart_that_depends_on_it(repository):
    assert chosen(repository.folder) == {}
    repository.write("lib/base/templates/_new.tpl", "")
    repository.commit()
    assert chosen(repository.folder) == {"common": "depends on base", "web": "depends on base"}
    assert chosen(repository.folder, excluded_charts=("common",)) == {"web": "depends on base"}


def test_a_removed_dependency_and_a_moved_file_count(repository):
    repository.git("rm", "-r", "charts/common")
    repository.git("mv", "charts/web-2/README.md", "charts/old/README.md")
    assert chosen(repository.folder) == {"old": "changed", "web": "depends on common", "web-2": "changed"}
    assert "old" not in chosen(repository.folder, exclude_deprecated=True)


def test_a_circle_of_dependencies_ends(repository):
    repository.chart("lib/base", needs=["charts/web"])
    assert set(chosen(repository.folder)) == {"common", "web"}


def test_what_the_target_branch_gained_since_does_not_count(repository):
    repository.git("branch", "feature")
    repository.write("charts/old/more", "")
    repository.publish()
    repository.git("checkout", "--quiet", "feature")
    repository.write("charts/web-2/naïve file", "")
    repository.commit()
    assert chosen(repository.folder) == {"web-2": "changed"}
    assert chosen(repository.folder / "charts", chart_dirs=(".",)) == {"web-2": "changed"}


def test_an_untracked_chart_is_named(repository):
    repository.chart("charts/new")
    warnings = []
    assert chosen(repository.folder, warnings) == {}
    assert warnings == ["charts/new is not tested, as git does not track it yet."]


def test_a_shallow_clone_is_an_error_and_not_nothing_to_test(repository, tmp_path):
    repository.git("checkout", "--quiet", "-b", "feature")
    repository.write("charts/web/more", "")
    repository.commit()
    for name, branches in (("one", "--single-branch"), ("both", "--no-single-branch")):
        repository.git("clone", "--depth=1", branches, f"file://{repository.folder}", tmp_path / name)
        with pytest.raises(SeatrialError, match=r"shallow.*fetch-depth: 0"):
            chosen(tmp_path / name)
        assert "web" in chosen(tmp_path / name, all=True)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"target_branch": "master"}, "no origin/master.*origin/main"),
        ({"remote": "--output=x"}, "has no --output"),
        ({"chart_dirs": ("chrats",)}, "No folder in chrats holds a chart"),
        ({"charts": ("charts/wbe",)}, "holds no Chart.yaml.*charts/web"),
    ],
)
def test_a_wrong_name_is_an_error_too(repository, settings, said):
    with pytest.raises(SeatrialError, match=said):
        chosen(repository.folder, **settings)


def test_outside_git_only_changes_cannot_be_found(tmp_path):
    write_chart(tmp_path / "charts/web")
    assert chosen(tmp_path, charts=("web",)) == {"web": "listed"}
    with pytest.raises(SeatrialError, match="run in a clone"):
        chosen(tmp_path)


def test_a_change_to_what_a_chart_links_to_counts(repository):
    repository.write("common.tpl", "")
    (repository.folder / "charts/old/_link.tpl").symlink_to("../../common.tpl")
    repository.publish()
    repository.write("common.tpl", "changed")
    warnings = []
    assert chosen(repository.folder, warnings, chart_dirs=("charts", "gone")) == {"old": "depends on common.tpl"}
    assert warnings == ["gone, in chart-dirs, does not exist."]


def test_a_chart_that_lost_its_chart_yaml_is_named(repository):
    repository.git("mv", "charts/old/Chart.yaml", "charts/old/Chart.yml")
    warnings = []
    assert chosen(repository.folder, warnings) == {}
    assert warnings == ["charts/old/Chart.yml is no chart: Helm reads Chart.yaml."]


def test_the_output_of_list_changed_is_a_list(repository):
    assert set(chosen(repository.folder, charts=("charts/old\ncharts/web",))) == {"old", "web"}


def test_each_values_file_is_a_case(repository):
    for name in ("scenario/a.yaml", "a-scenarios/a.yaml", "c-scenarios/a.yaml", "seatrial.yml", "README.md"):
        repository.write(f"charts/web/ci/{name}", "")
    warnings = []
    cases = cases_of(
        select_charts(repository.folder, CtConfig(charts=("common", "web")), []), repository.folder, warnings
    )
    assert [(case.name, case.is_library) for case in cases] == [
        ("charts/common", True),
        ("charts/web (a-values.yaml)", False),
        ("charts/web (b-values.yaml)", False),
    ]
    unused = [warning.split()[0].removeprefix("charts/web/ci/") for warning in warnings]
    assert unused == ["c-scenarios", "scenario", "seatrial.yml", "values.yaml"]


@given(st.integers(0, 40), st.integers(1, 9))
def test_shards_hold_every_case_once_and_evenly(cases, count):
    shards = [shard(range(cases), number, count) for number in range(1, count + 1)]
    assert sorted(case for one in shards for case in one) == list(range(cases))
    assert max(map(len, shards)) - min(map(len, shards)) <= 1


@pytest.mark.parametrize("number", [0, 4])
def test_a_shard_outside_the_count_is_refused(number):
    with pytest.raises(SeatrialError, match="counts from 1"):
        shard([], number, 3)


@pytest.mark.parametrize(
    ("old", "new", "raised", "breaks"),
    [
        ("1.9.0", "1.10.0", True, False),
        ("1.0.0", "1.0.0+build", False, False),
        ("1.0.0-rc.2", "1.0.0-rc.10", True, False),
        ("1.0.0", "1.0.0-rc.1", False, False),
        ("v1.2", "1.2.0", False, False),
        ("0.1.0", "0.1.1", True, False),
        ("0.1.0", "0.2.0", True, True),
        ("1.4.0", "2.0.0", True, True),
    ],
)
def test_versions_compare_by_semver(tmp_path, old, new, raised, breaks):
    assert (missing_increment(write_chart(tmp_path, version=new), old, "origin/main") is None) == raised
    assert announces_break(old, new) == breaks
