"""Declarations for the operator tests, and projects written from them without Ansible."""

import contextlib
import gzip
import json
import os
import subprocess
import time
from pathlib import Path

import yaml

from ansible_collections.seatrial.k8s.plugins.module_utils._base.module import Request
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.cache import (
    ProgramSettings,
    cached,
    entry_name,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.build import api as build_api
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.build.api import ARGUMENT_SPEC
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.scaffold.declaration import read_project
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.scaffold.layout import move_candidates
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.scaffold.state import load_state
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.scaffold.update import apply_plan, plan_update
from ansible_collections.seatrial.k8s.plugins.plugin_utils._operator_files import generate
from support.ansible_runs import ROOT, run_module
from support.cluster import load_image
from support.images import memcached_image

KUBEBUILDER = "sigs.k8s.io/kubebuilder/v4@v4.16.0"
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def memcached(language="go"):
    return _example("memcached", language)


def redis(language="go"):
    return _example("redis", language)


def _example(name, language):
    variables = yaml.safe_load((EXAMPLES / name / "operator.yml").read_text())
    return {"language": language, **{key.removeprefix("operator_build_"): value for key, value in variables.items()}}


def awkward(language="go"):
    return {"language": language, **yaml.safe_load(Path(__file__).with_name("awkward_operator.yml").read_text())}


def stateful(language="go"):
    return {"language": language, **yaml.safe_load(Path(__file__).with_name("stateful_operator.yml").read_text())}


def scaffold(dest, declaration, **options):
    """Returns the plan, which is applied unless something stands in its way."""
    project = read_project(declaration)
    state = generate(project, declaration)
    plan = plan_update(Path(dest), load_state(Path(dest)), state, list(move_candidates(project)), **options)
    if not plan.conflicts and not plan.foreign:
        apply_plan(Path(dest), plan)
    return plan


def write_format_1(dest, language):
    """The Memcached example, as the release with the first format of the state wrote it."""
    recorded = ROOT / f"tests/fixtures/format-1/scaffold-state/memcached-{language}.json.gz"
    state = gzip.decompress(recorded.read_bytes()).decode()
    for path, text in {**json.loads(state)["files"], ".seatrial/state.json": state}.items():
        (dest / path).parent.mkdir(parents=True, exist_ok=True)
        (dest / path).write_text(text)


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def build(dest, check_mode=False, **options):
    """operator_image without Ansible. The engine is used only where a test asks for it."""
    params = {name: spec.get("default") for name, spec in ARGUMENT_SPEC.items()}
    request = Request({**params, "dest": str(dest), "builder": "none", **options}, check_mode)
    return {**build_api.build(request), "warnings": request.warnings}


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def eventually(check, seconds=180):
    deadline = time.monotonic() + seconds
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.5)


def go(folder, *arguments, program="go", **env):
    variables = {**os.environ, "CGO_ENABLED": "0", **env}
    done = subprocess.run([program, *arguments], cwd=folder, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def kubebuilder(folder, *arguments):
    def install(into):
        go(into, "install", "-trimpath", KUBEBUILDER, GOBIN=str(into))

    installed = cached(f"go/{entry_name([KUBEBUILDER])}", "kubebuilder", ProgramSettings(), install)
    return go(
        folder, *arguments, program=installed / "kubebuilder", GOFLAGS=f"{os.environ.get('GOFLAGS', '')} -trimpath"
    )


@contextlib.contextmanager
def installed(dest, kubeconfig):
    """Builds a project whose workload is memcached, and runs it in a namespace that has its name."""
    built = build(dest, run_tests=False)
    assert built["verdict"] == "passed", built["text"]
    for archive in (*built["archives"].values(), memcached_image()):
        load_image(kubeconfig, archive)
    release = {"kubeconfig": kubeconfig, "release_name": built["name"], "throwaway": True}
    chart = {"chart_ref": built["chart_path"], "release_values": {**built["chart_values"], "crds": {"keep": False}}}
    try:
        result = run_module("helm_verify", {**release, **chart, "stages": ["install", "health"]}, cwd=dest.parent)
        assert result["verdict"] == "passed", result["text"]
        yield built
    finally:
        run_module("helm_verify", {**release, "stages": ["uninstall"]}, cwd=dest.parent)
