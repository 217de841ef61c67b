"""What the manual shows is run, and what it names exists."""

import contextlib
import inspect
import re

import pytest
import yaml
from markdown_it import MarkdownIt

from integration.docs import situations
from integration.docs.blocks import PAGES, Marker, examples_in, plugin_examples, shows
from integration.docs.commands import command_for
from integration.docs.names import unknown_names, unknown_options
from support.ansible_runs import ROOT

PLUGIN_MARKERS = {
    "inventory/eggo": "given=eggo-file run='ansible-inventory -i inventory.yml --graph'",
    "lookup/eggo_password": "given=eggo-file slow",
    "modules/charts_report": "given=shard-reports slow",
    "modules/charts_verify": "given=repository,playbook-at-the-top slow",
    "modules/helm_verify": "given=no-pods,earlier-release,crds slow",
    "modules/hosts_cluster": "exempt='it needs machines; molecule/hosts runs it'",
    "modules/hosts_node": "exempt='it needs machines; molecule/hosts runs it'",
    "modules/k8s_cluster": "given=own-cluster slow",
    "modules/k8s_diagnose": "given=failing-install fails slow",
    "modules/k8s_scenario": "given=small-scenario,running-shop slow",
    "modules/kind_node_image": "exempt='it builds 850 MB for another host; the kind tests build that image'",
    "modules/operator_bundle": "given=operator-project slow",
    "modules/operator_image": "exempt='it pushes to a registry, and check mode has no image to install'",
    "modules/operator_verify": "given=samples check='it needs a running operator; tests/integration/operator has one'",
    "modules/trial_report": "given=role-results slow",
}
EXAMPLES = [
    *(example for page in PAGES for example in examples_in(page.read_text(), page.relative_to(ROOT))),
    *plugin_examples(PLUGIN_MARKERS),
]


def cases(examples, marked=False):
    slow = [pytest.mark.slow] if marked else []
    return [pytest.param(one, id=one.action.place, marks=slow if one.action.marker.slow else []) for one in examples]


def situations_of(example):
    return [getattr(situations, name.replace("-", "_")) for name in example.action.marker.given.split(",") if name]


@pytest.mark.parametrize("example", cases((one for one in EXAMPLES if not one.action.marker.exempt), marked=True))
def test_it_works_as_shown(example, project):
    with contextlib.ExitStack() as stack:
        for situation in situations_of(example):
            if inspect.isgeneratorfunction(situation):
                stack.enter_context(contextlib.contextmanager(situation)(project))
            else:
                situation(project)
        for block in (*example.files, example.action):
            project.take(block)

        printed = project.run(example.action)

    for output in example.outputs:
        assert shows(project.own(output.text).replace(project.name, "shop"), printed), f"{output.place}\n{printed}"


@pytest.mark.parametrize("example", cases(EXAMPLES))
def test_it_can_be_run_or_says_why_not(example):
    """Also of the slow ones, so that `make test` refuses a block that nothing would run."""
    marker = example.action.marker
    assert marker.exempt or command_for(example.action)[0]
    # The shared cluster can stand in for any provider but this one.
    assert marker.exempt or marker.check or not re.search(r"provider[=:] *hosts", example.action.text)
    assert all(map(callable, situations_of(example)))
    assert [block.place for block in example.files if block.marker != Marker()] == []
    for block in (*example.files, example.action):
        assert unknown_names(block.text, {file.file for file in example.files}) == []
        assert block.language != "yaml" or unknown_options(yaml.safe_load(block.text)) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_what_the_prose_names_exists(page):
    inline = (child for token in MarkdownIt().enable("table").parse(page.read_text()) for child in token.children or ())
    code = "\n".join(child.content for child in inline if child.type == "code_inline")
    assert unknown_names(code) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_to_headings_lead_to_one(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)#([^)]+)\)", page.read_text()):
        headings = re.findall(r"(?m)^#+ (.+)", (page.parent / file if file else page).read_text())
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], file


@pytest.mark.slow
def test_helm_accepts_the_readmes_broken_chart(project):
    situations.misspelt_port(project)
    project.prepare("helm lint path/to/chart; helm install shop path/to/chart -n shop --create-namespace --wait")


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert {page.name for page in ROOT.glob("docs/*.md")} - linked == set()
