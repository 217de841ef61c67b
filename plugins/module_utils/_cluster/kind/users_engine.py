# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding the user's engine: Docker, else Podman."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping

from ..._base.process import last_lines, run
from ..._clients.programs.api import ProgramMissing, ProgramSettings, find_program
from .engine import Engine, NoEngine
from .podman import Podman


def users_engine(settings: ProgramSettings) -> Engine:
    """One that answers. kind's own variable chooses between the two. Raises NoEngine, and downloads nothing."""
    chosen, podman = os.environ.get("KIND_EXPERIMENTAL_PROVIDER"), shutil.which("podman")
    if chosen == "podman" or (podman and chosen != "docker" and not _has_docker()):
        return _podman()
    try:
        return _docker(settings)
    except NoEngine:
        # A Docker engine that the user named is not exchanged for another.
        if not podman or chosen == "docker" or os.environ.get("DOCKER_HOST") or os.environ.get("DOCKER_CONTEXT"):
            raise
    return _podman()


def recorded_engine(fields: Mapping[str, str]) -> Engine:
    return (Podman if os.path.basename(fields["program"]) == "podman" else Engine)(**fields)


def _has_docker() -> bool:
    """The package podman-docker installs a docker command that runs Podman."""
    return bool(shutil.which("docker")) and run(["docker", "--version"]).stdout.startswith("Docker version")


def _podman() -> Engine:
    program = shutil.which("podman")
    if not program:
        raise NoEngine("podman is not on PATH", "install it, or unset KIND_EXPERIMENTAL_PROVIDER")
    engine = Podman(program, os.environ.get("CONTAINER_HOST", ""), os.environ.get("CONTAINER_CONNECTION", ""))
    engine.check()
    return engine


def _docker(settings: ProgramSettings) -> Engine:
    try:
        program = shutil.which("docker") or find_program("docker", ProgramSettings(False, settings.cache_dir))
    except ProgramMissing as error:
        raise NoEngine("neither docker nor podman is on PATH", "install Docker or Podman") from error
    if os.environ.get("DOCKER_HOST"):
        engine = Engine(program, os.environ["DOCKER_HOST"])
    else:
        done = run([program, "context", "inspect", "--format={{.Name}} {{.Endpoints.docker.Host}}"])
        if done.returncode:
            raise NoEngine(f"docker names none ({last_lines(done.stderr, 1)})", "see `docker context ls`")
        context, _, endpoint = done.stdout.strip().partition(" ")
        engine = Engine(program, endpoint, context)
    engine.check()
    return engine
