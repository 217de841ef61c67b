"""Whether what a page names exists. Running it does not show that: Ansible ignores a misspelt variable."""

import functools
import importlib
import re

import yaml

from support.ansible_runs import ROOT

ROLES = sorted(path.name for path in (ROOT / "roles").iterdir())
_VARIABLE = re.compile(rf"(?<![\w/.-])(?:{'|'.join(ROLES)}|diagnose|cluster|operator)_[a-z0-9_]*[a-z0-9](?![\w/.*-])")
_OUR_FILE = re.compile(r"(?<![\w/.-])(?:examples|plugins|benchmarks|tests|tools|roles|docs|meta)/[\w./-]*\w")
_ROUTES = yaml.safe_load((ROOT / "meta/runtime.yml").read_text())["plugin_routing"]["modules"]
_REDIRECTS = {name: route["redirect"].removeprefix("seatrial.k8s.") for name, route in _ROUTES.items()}


def options_of(module):
    module = _REDIRECTS.get(module, module)
    package = "ansible_collections.seatrial.k8s.plugins"
    spec = getattr(importlib.import_module(f"{package}.modules.{module}"), "ARGUMENT_SPEC", None)
    spec = spec or importlib.import_module(f"{package}.action.{module}").ARGUMENT_SPEC
    return {name for option, about in spec.items() for name in (option, *about.get("aliases", ()))}


@functools.cache
def _plugins():
    patterns = ("plugins/*/*.py", "playbooks/*.yml", "roles/*")
    return {path.stem for pattern in patterns for path in ROOT.glob(pattern)} | set(_REDIRECTS)


@functools.cache
def variables():
    specs = (yaml.safe_load(path.read_text()) for path in ROOT.glob("roles/*/meta/argument_specs.yml"))
    declared = {
        name for spec in specs for entry in spec["argument_specs"].values() for name in entry.get("options", ())
    }
    of_playbooks = {name for path in ROOT.glob("playbooks/*.yml") for name in _VARIABLE.findall(path.read_text())}
    of_playbooks |= {f"diagnose_{option}" for option in options_of("k8s_diagnose")}
    return declared | of_playbooks | {f"{role}_{ending}" for role in ROLES for ending in ("result", "verdict")}


@functools.cache
def _make_targets():
    """Ours, and those of a generated operator."""
    patterns = ("Makefile", "mk/*.mk", "plugins/plugin_utils/operator_templates/**/[Mm]ake*")
    makefiles = "".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))
    return set(re.findall(r"(?m)^([a-z][\w-]*):", makefiles))


def unknown_names(code, created=()):
    """`created` are the files that the page's own examples write."""
    scenarios = {path.name for path in (ROOT / "molecule").iterdir()}
    known = variables() | _plugins() | scenarios | options_of("helm_verify")
    return [
        *(name for name in _VARIABLE.findall(code) if name not in known),
        *(
            name
            for name in re.findall(r"(?<![/\w])seatrial\.k8s\.([a-z]\w+)", code)
            if name not in {*_plugins(), "k8s"}
        ),
        *(f"make {name}" for name in re.findall(r"(?m)^make ([a-z][\w-]*)", code) if name not in _make_targets()),
        *(path for path in _OUR_FILE.findall(code) if path not in created and not (ROOT / path).exists()),
    ]


def unknown_options(data):
    """Of our modules, in tasks at any depth."""
    if isinstance(data, list):
        return [name for item in data for name in unknown_options(item)]
    found = []
    for key, value in data.items() if isinstance(data, dict) else ():
        if str(key).startswith("seatrial.k8s."):
            found += sorted(set(value or ()) - options_of(key.removeprefix("seatrial.k8s.")))
        found += unknown_options(value)
    return found
