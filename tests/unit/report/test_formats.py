import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.plugin_utils._report.blocks import visible
from ansible_collections.seatrial.k8s.plugins.plugin_utils._report.files import load_report
from ansible_collections.seatrial.k8s.plugins.plugin_utils._report.markdown import COMMENT_LIMIT, escape
from support.ansible_runs import ROOT
from support.reports import HOSTILE, RECORDED, filled_with, recorded_results, report_of, texts_of

SCHEMA = json.loads((ROOT / "docs/schemas/report.schema.json").read_text())
SECTIONS = [
    "Environment",
    "Images",
    "Overridden values",
    "Before install",
    "Install",
    "Health",
    "Scenarios",
    "Evidence",
    "Risks",
    "Not covered",
    "Clean-up",
    "Repeat this run",
]
markup = st.text("\\`*_[]()<>|~$#&!-+=.1 a@/:\n\x00中", min_size=1, max_size=12).filter(str.strip)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.code = [], "", []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        if tag == "br":
            self.text += "\n"
        elif tag == "code":
            self.code.append(len(self.text))
        else:
            self.tags.append(tag)

    def handle_endtag(self, tag):
        if tag == "code":
            self.code[-1] = self.text[self.code[-1] :]

    def handle_data(self, data):
        self.text += data


def drawn(markdown):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))


def test_sections_come_in_order_after_the_verdict():
    markdown = texts_of(report_of(recorded_results()))["markdown"]
    assert "**Verdict: ❌ failed**" in markdown.split("\n## ")[0]
    assert re.findall(r"^## (.*)", markdown, re.MULTILINE) == SECTIONS
    assert "A single node" in markdown


def test_chinese_translates_headings_and_not_findings():
    report = report_of(recorded_results(), "zh")
    texts = texts_of(report)
    assert not any(heading.isascii() for heading in re.findall(r"^##? (.*)", texts["markdown"], re.MULTILINE))
    for page in (drawn(texts["markdown"]), Page(texts["html"])):
        assert "测试结论：" in page.text
        assert report["findings"][0]["summary"] in page.text


@given(markup)
def test_escaped_markdown_shows_the_text(text):
    page = drawn(escape(text))
    assert (page.tags, page.text.split()) == (["p"], visible(text).split())


@pytest.mark.parametrize("text", [HOSTILE, "1. a", "---", "<!--", "\\", "a\n\n    b"])
def test_users_text_adds_no_markup_to_any_format(text):
    plain, filled = texts_of(filled_with("plain")), texts_of(filled_with(text))
    assert drawn(filled["markdown"]).tags == drawn(plain["markdown"]).tags
    assert Page(filled["html"]).tags == Page(plain["html"]).tags
    assert ElementTree.fromstring(filled["junit"]).get("name") == visible(text)
    assert json.loads(filled["json"])["title"] == text
    assert not re.search("[\x00\x1b\u202e]", filled["markdown"] + filled["html"])


@pytest.mark.parametrize(
    "word", ["@someone", "@org/team", "#12", "!12", "GH-12", "https://x.invalid/a", "www.x.invalid", ":tada:", "/close"]
)
def test_what_a_forge_would_act_on_stands_only_in_code(word):
    page = drawn(texts_of(filled_with(f"{word} please"))["markdown"])
    assert page.text.count(word) == "".join(page.code).count(word) > 10


@pytest.mark.parametrize(("length", "copies"), [(100_000, 1), (300, 100)])
def test_markdown_fits_a_comment_with_every_section_and_marks_its_cuts(length, copies):
    report = filled_with("日志 " * (length // 3))
    report["findings"] *= copies
    report["scenarios"] *= copies
    markdown = texts_of(report)["markdown"]
    assert len(markdown.encode()) <= COMMENT_LIMIT
    assert re.findall(r"^## (.*)", markdown, re.MULTILINE) == SECTIONS
    assert "cut: " in markdown
    assert markdown.count("<details") == markdown.count("</details>")


def test_junit_has_a_case_per_stage_and_scenario():
    report = report_of(recorded_results())
    suite = ElementTree.fromstring(texts_of(report)["junit"]).find("testsuite")
    items = [stage for stage in report["stages"] if stage["name"] != "scenarios"] + report["scenarios"]
    assert [case.get("name") for case in suite] == [item["name"] for item in items]
    failed = [case.get("name") for case in suite if case.find("failure") is not None]
    assert failed == [item["name"] for item in items if item["status"] == "failed"]
    assert (suite.get("tests"), suite.get("failures")) == (str(len(items)), str(len(failed)))


def test_an_existing_cluster_goes_by_its_context():
    report = report_of(recorded_results())
    report["cluster"].update(provider="existing", outcome="found")
    report["environment"]["context"] = "staging"
    assert "The cluster staging was there before" in texts_of(report)["markdown"]


def test_an_incomplete_run_is_not_green_in_junit():
    suites = ElementTree.fromstring(texts_of(report_of([]))["junit"])
    assert suites.get("errors") == "1"


def test_json_follows_its_schema_and_gives_the_other_three_again():
    texts = texts_of(report_of(recorded_results()))
    stored = json.loads(texts["json"])
    jsonschema.validate(stored, SCHEMA)
    assert list(stored)[:2] == ["format", "verdict"]
    assert texts_of(stored) == texts


def test_a_stored_report_of_format_1_opens_whole():
    report = load_report(RECORDED / "report-format-1.json")
    jsonschema.validate(report, SCHEMA)
    shown = Page(texts_of(report)["html"]).text
    assert all(finding["summary"] in shown for finding in report["findings"])
    assert all(step["name"] in shown for scenario in report["scenarios"] for step in scenario["steps"])


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"format": 2}', "upgrade seatrial.k8s"), ("[]", "is not a report"), ("{", "is not a report")],
)
def test_another_file_is_refused(tmp_path, content, message):
    (tmp_path / "report.json").write_text(content)
    with pytest.raises(SeatrialError, match=message):
        load_report(tmp_path / "report.json")
