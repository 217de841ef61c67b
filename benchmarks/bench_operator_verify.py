"""All checks of operator_verify on the Memcached example, which is built and installed beforehand."""

from __future__ import annotations

import tempfile
from functools import partial
from pathlib import Path

from harness import Figure, timed
from support.ansible_runs import run_module
from support.operators import installed, memcached, scaffold


def run(kubeconfig: str) -> list[Figure]:
    figures = []
    for language in ("go", "python"):
        with tempfile.TemporaryDirectory() as name:
            dest = Path(name) / "memcached-operator"
            scaffold(dest, memcached(language))
            with installed(dest, kubeconfig) as built:
                seconds = timed(partial(verify, built["sample_paths"], kubeconfig, Path(name)), 1)
        figures.append(Figure(f"operator_verify, Memcached in {language.title()}", seconds, at_most=90))
    return figures


def verify(samples: list[str], kubeconfig: str, folder: Path) -> None:
    options = {"resources": samples, "kubeconfig": kubeconfig, "fail_on": "warning"}
    result = run_module("operator_verify", options, cwd=folder)
    assert result["verdict"] == "passed" and not result.get("failed"), result["text"]
