"""One sound chart with two pods: beside `ct install`, and beside Helm alone."""

from __future__ import annotations

import tempfile
import uuid
from collections import defaultdict

from peers import Contest

from harness import Figure, ratio, timed
from support.installs import succeed
from support.repositories import web_templates

STAGES = ["lint", "render", "preflight", "install", "health", "test", "uninstall"]
RUNS = 7


def run(kubeconfig: str) -> list[Figure]:
    samples: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        contest = Contest(folder, kubeconfig)
        contest.repository.chart("charts/web", *web_templates())
        contest.ours(stages=STAGES)  # fills Python's caches
        contest.rest()
        for _ in range(RUNS):  # in turn, so that a slow minute hits all
            samples["ct"] += timed(lambda: contest.theirs("install"), 1, contest.rest)
            samples["helm"] += _helm_alone(contest)
            samples["ours"] += timed(lambda: contest.ours(stages=STAGES), 1, contest.check_pods_are_gone)
            stages = contest.repository.reports()["charts/web"]["stages"]
            for stage in stages:
                samples[stage["name"]].append(stage["seconds"])
            samples["rest"].append(samples["ours"][-1] - sum(stage["seconds"] for stage in stages))
            contest.rest()
    theirs, ours = Figure("`ct install`", samples["ct"]), Figure("The `charts` playbook", samples["ours"])
    overhead = [whole - floor for whole, floor in zip(samples["ours"], samples["helm"])]
    return [
        theirs,
        ours,
        ratio("Ours against `ct install`", ours, theirs, 0.8),
        Figure("Bare `helm install --wait`", samples["helm"]),
        Figure("Our overhead over it", overhead),
        *(Figure(f"Our {stage} stage", samples[stage]) for stage in STAGES),
        Figure("Starting Ansible and the module, and the reports", samples["rest"]),
    ]


def _helm_alone(contest: Contest) -> list[float]:
    namespace, place = f"floor-{uuid.uuid4().hex[:8]}", {"cwd": contest.repository.folder, "env": contest.environment}
    install = ("helm", "install", "web", "charts/web", "--wait", "--create-namespace", "-n", namespace)
    return timed(
        lambda: succeed(*install, **place), 1, lambda: succeed("kubectl", "delete", "namespace", namespace, **place)
    )
