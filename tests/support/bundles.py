"""The Operator Framework's validators, from its Go module."""

import shutil
import subprocess
from pathlib import Path

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.cache import (
    ProgramSettings,
    cached,
    entry_name,
)
from support.operators import go, memcached, scaffold

VALIDATORS = "github.com/operator-framework/api@v0.45.0"
SOURCE = Path(__file__).with_name("bundle_validator") / "main.go"


def problems_of(bundle):
    """Each error and warning, as a line."""

    def build(into):
        # Inside a scaffolded project, Kubernetes' libraries have versions that Go has compiled already.
        project = into / "project"
        scaffold(project, memcached())
        shutil.copy(SOURCE, project)
        go(project, "get", VALIDATORS)
        go(project, "build", "-mod=mod", "-trimpath", "-o", str(into / "validate"), ".")
        shutil.rmtree(project)

    name = entry_name([VALIDATORS, SOURCE.read_text()])
    folder = cached(f"go/{name}", "the bundle validators", ProgramSettings(), build)
    return subprocess.check_output([folder / "validate", bundle], text=True).splitlines()
