"""What is written twice agrees."""

import importlib
import re
import runpy

import pytest
import yaml

from support.ansible_runs import ROOT

PACKAGE = "ansible_collections.seatrial.k8s.plugins"
MODULES = sorted(path.stem for path in (ROOT / "plugins/modules").glob("*.py") if path.stem != "in_place")
ROLES = sorted(path.name for path in (ROOT / "roles").iterdir())
SET_BY_ACTION_PLUGINS = {"carried_files", "controller", "suite", "redact"}
FOR_TRIALS = {"scenarios", "scenario_options", "cluster_is_throwaway", "show_cluster"}
PAGES = [
    ROOT / "README.md",
    *ROOT.glob("docs/*.md"),
    *ROOT.glob("roles/*/README.md"),
    *ROOT.glob("examples/*/README.md"),
]


def documented_options(name):
    docs = yaml.safe_load(importlib.import_module(f"{PACKAGE}.modules.{name}").DOCUMENTATION)
    options = {}
    for fragment in docs.get("extends_documentation_fragment", ()):
        module = importlib.import_module(f"{PACKAGE}.doc_fragments.{fragment.split('.')[2]}")
        options.update(yaml.safe_load(module.ModuleDocFragment.DOCUMENTATION)["options"])
    return {**options, **docs["options"]}


def essentials(options):
    return {
        name: (
            option.get("type", "str"),
            option.get("elements"),
            option.get("default"),
            sorted(option.get("choices", ())),
            sorted(option.get("aliases", ())),
            bool(option.get("required")),
        )
        for name, option in options.items()
    }


@pytest.mark.parametrize("name", MODULES)
def test_a_modules_documentation_matches_its_arguments(name):
    spec = getattr(importlib.import_module(f"{PACKAGE}.modules.{name}"), "ARGUMENT_SPEC", None)
    spec = spec or importlib.import_module(f"{PACKAGE}.action.{name}").ARGUMENT_SPEC
    assert essentials(documented_options(name)) == essentials(spec)


@pytest.mark.parametrize("role", ROLES)
def test_a_roles_defaults_match_its_argument_spec(role):
    defaults = yaml.safe_load((ROOT / "roles" / role / "defaults/main.yml").read_text())
    specs = yaml.safe_load((ROOT / "roles" / role / "meta/argument_specs.yml").read_text())
    options = specs["argument_specs"]["main"]["options"]
    assert {name: option["default"] for name, option in options.items() if "default" in option} == defaults


@pytest.mark.parametrize(
    ("role", "module"),
    [("cluster_setup", "k8s_cluster"), ("chart_install", "helm_verify"), ("scenario_verify", "k8s_scenario")],
)
def test_a_role_has_a_variable_for_every_option_of_its_module(role, module):
    specs = yaml.safe_load((ROOT / "roles" / role / "meta/argument_specs.yml").read_text())
    declared = set(specs["argument_specs"]["main"]["options"])
    wanted = {f"{role}_{option}" for option in set(documented_options(module)) - SET_BY_ACTION_PLUGINS - FOR_TRIALS}
    assert wanted - declared <= {"chart_install_release_state"}  # its variable is chart_install_state


def test_the_findings_page_is_current():
    tool = runpy.run_path(str(ROOT / "tools/write_findings_page.py"))
    assert tool["PAGE"].read_text() == tool["page"](), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
