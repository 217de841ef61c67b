"""ci/seatrial.yaml at the root of a repository."""

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.plugin_utils._repository.case_specs import OptionLayers
from ansible_collections.seatrial.k8s.plugins.plugin_utils._repository.cases import Case
from ansible_collections.seatrial.k8s.plugins.plugin_utils._repository.conventions import repository_settings
from ansible_collections.seatrial.k8s.plugins.plugin_utils._repository.skips import without_skipped
from support.repositories import Repository


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path)


def case_of(root, path, values=None):
    return Case(root / path, values and root / path / "ci" / values, path, "all", is_library=False)


def test_a_charts_own_settings_come_after_the_repositorys(repository, tmp_path):
    repository.write("ci/seatrial.yaml", {"timeout": "1m", "prerequisites": ["../charts/crds", "../charts/db"]})
    repository.chart("charts/web", files={"ci/seatrial.yaml": {"timeout": "2m", "prerequisites": ["stable/cache"]}})
    layers = OptionLayers({"timeout": "3m"}, repository_settings(tmp_path), {})
    web, db = (layers.for_case(case_of(tmp_path, f"charts/{name}")) for name in ("web", "db"))
    shared = [str(tmp_path / "charts/crds"), str(tmp_path / "charts/db")]
    assert (web["timeout"], web["prerequisites"]) == ("2m", [*shared, "stable/cache"])
    assert (db["timeout"], db["prerequisites"]) == ("1m", shared[:1]), "a chart is not its own prerequisite"


def test_the_file_of_a_chart_at_the_root_is_read_once(repository, tmp_path):
    repository.write("Chart.yaml", {"name": "web"})
    repository.write("ci/seatrial.yaml", {"prerequisites": ["stable/cache"]})
    layers = OptionLayers({}, repository_settings(tmp_path), {})
    assert layers.for_case(case_of(tmp_path, "."))["prerequisites"] == ["stable/cache"]


@pytest.mark.parametrize(
    ("skip", "kept"),
    [
        ({"chart": "web"}, [2]),
        ({"chart": "charts/db/"}, [0, 1]),
        ({"chart": "*", "values": "ci/gke-*"}, [1, 2]),
        ({"chart": "we"}, [0, 1, 2]),
    ],
)
def test_a_skip_names_charts_and_values_files(tmp_path, skip, kept):
    names = (("charts/web", "gke-values.yaml"), ("charts/web", "tls-values.yaml"), ("charts/db", None))
    cases, notes = [case_of(tmp_path, *name) for name in names], []
    assert without_skipped(cases, [{**skip, "reason": "Why."}], notes) == [cases[index] for index in kept]
    assert len(notes) == len(cases) - len(kept)


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("web", "needs a chart and a reason"),
        ({"chart": "web"}, "needs a chart and a reason"),
        ({"charts": "web"}, "'chart'"),
        ({"chart": ["web"]}, "one string"),
    ],
)
def test_a_mistake_in_a_skip_is_named(entry, said):
    with pytest.raises(SeatrialError, match=said):
        without_skipped([], [entry], [])
