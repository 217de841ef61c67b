import html
import json
from xml.etree import ElementTree

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.files import write_together
from ansible_collections.seatrial.k8s.plugins.plugin_utils._progress_view import show
from ansible_collections.seatrial.k8s.plugins.plugin_utils._report.github import annotation_lines
from ansible_collections.seatrial.k8s.plugins.plugin_utils._report.suite import load_share, summarize
from ansible_collections.seatrial.k8s.plugins.plugin_utils._report.suite_pages import render_summary, summary_text
from support.reports import recorded_results, report_of

HEADING = {"title": "charts", "language": "en", "created": "2026-01-01T00:00:00Z", "command": "ansible-playbook"}
NASTY = "<b>[x](y)|a, b: 100%\n::stop-commands::z"


@pytest.fixture
def share(tmp_path):
    def share(name, number=1, count=1, ran=True, of="cases"):
        report = {**report_of(recorded_results()), "title": name}
        for finding in report["findings"]:
            finding.update(location={"file": f"charts/{name}/a.yaml", "line": 3})
        folder = tmp_path / f"shard {number}/cases/one"
        write_together({folder / "report.json": json.dumps(report)})
        row = {"name": name, "host": "", "reason": "changed", "summary": name, "kubernetes_version": None}
        row.update(verdict=report["verdict"], seconds=1, report=str(folder))
        row.update({} if ran else {"verdict": "incomplete", "seconds": None, "report": None})
        return {"cases": [row], "selection": "all charts", "shard": {"number": number, "count": count, "of": of}}

    return share


def test_names_stay_text_in_every_format(share, tmp_path):
    summary = summarize([share(NASTY)], tmp_path, HEADING)
    pages = {name: content.decode() for name, content in render_summary(summary, tmp_path).items()}
    assert f'<a href="shard%201/cases/one/report.html">{html.escape(NASTY)}</a>' in pages["html"]
    assert "](shard%201/cases/one/report.md)" in pages["markdown"]
    assert "<b>" not in pages["html"] + pages["markdown"] and "[x](y)" not in pages["markdown"]
    assert [suite.get("name") for suite in ElementTree.fromstring(pages["junit"])] == [NASTY]
    lines = annotation_lines(summary)
    assert lines and all("\n" not in line for line in lines)
    assert "file=charts/<b>[x](y)|a%2C b%3A 100%25%0A%3A%3Astop-commands%3A%3Az/a.yaml,line=3," in lines[0]


def test_a_fault_of_a_value_that_several_cases_find_is_told_once(share, tmp_path):
    summary = summarize([share("web")], tmp_path, HEADING)
    fault = {**summary["findings"][0], "summary": "With a=1, it breaks.", "source": {"value_path": "a"}}
    other_chart = {**fault, "case": "db", "location": {"file": "charts/db/a.yaml", "line": 3}}
    crash = {**fault, "summary": "It crashes.", "source": {"file": "a.yaml"}}
    summary["findings"] = [*({**item, "case": name} for name in "ab" for item in (fault, crash)), other_chart]

    blocks = dict(block.split("\n", 1) for block in summary_text(summary, []).split("== ")[1:])
    assert {title: "With a=1" in text for title, text in blocks.items()} == {
        "a, b": True,
        "a": False,
        "b": False,
        "db": True,
    }


def test_text_from_a_cluster_gives_a_github_runner_no_command(monkeypatch, capsys):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    show("log:\n   ::add-mask::x ##[error]y a::b")
    assert "\n   :\u200b:add-mask::x ##\u200b[error]y a::b" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("failure", "verdict", "element"), [({}, "incomplete", "error"), ({"failed": True}, "failed", "failure")]
)
def test_a_case_that_never_ran_is_not_passed(share, tmp_path, failure, verdict, element):
    summary = summarize([{**share("web", ran=False), **failure}], tmp_path, HEADING)
    assert summary["verdict"] == verdict
    assert ElementTree.fromstring(render_summary(summary, tmp_path)["junit"]).find(f".//{element}") is not None


def test_a_merge_misses_a_shard_that_was_not_given(share, tmp_path):
    for number in (1, 3):
        folder = tmp_path / f"shard {number}"
        stored = summarize([share(f"chart-{number}", number, 3)], folder, HEADING)
        assert stored["not_checked"] == [gap for gap in stored["not_checked"] if "case" in gap]
        write_together({folder / "report.json": render_summary(stored, folder)["json"]})
    merged = summarize([load_share(path) for path in tmp_path.iterdir()], tmp_path, HEADING, every_shard=True)
    assert [row["report"] for row in merged["cases"]] == ["shard 1/cases/one", "shard 3/cases/one"]
    assert [gap["what"] for gap in merged["not_checked"] if "case" not in gap] == ["shard 2 of 3"]


def test_shards_of_different_cases_do_not_make_a_whole(share, tmp_path):
    merged = summarize([share("a", 1, 2), share("b", 2, 2, of="others")], tmp_path, HEADING, every_shard=True)
    assert [gap["what"] for gap in merged["not_checked"] if "case" not in gap] == ["shard 1 of 2", "shard 2 of 2"]
