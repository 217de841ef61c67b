"""The trial playbook on an existing cluster, beside the same Helm commands by hand and `ansible -m ping`."""

from __future__ import annotations

import json
import tempfile
from collections import defaultdict
from pathlib import Path

from peers import Comparison

from harness import Figure, timed
from support.ansible_runs import BIN, ansible_environment, run_playbook
from support.installs import succeed
from support.repositories import web_templates

RUNS = 7
BY_HAND = (
    "helm lint charts/web",
    "helm template web charts/web",
    "helm install web charts/web -n web --create-namespace --wait",
    "helm test web -n web",
    "helm uninstall web -n web --wait",
    "kubectl delete pods --all -n web",  # the test's pod too; it returns when all are gone
    "kubectl delete namespace web --wait=false",
)


def run(kubeconfig: str) -> list[Figure]:
    samples: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        comparison = Comparison(folder, kubeconfig)
        comparison.repository.chart("charts/web", *web_templates())
        variables = {
            "trial_chart": "charts/web",
            "cluster_setup_provider": "existing",
            "cluster_setup_kubeconfig": kubeconfig,
            "chart_install_binary_path": comparison.helm,
        }

        def trial() -> None:
            done = run_playbook("seatrial.k8s.trial", variables=variables, cwd=folder)
            assert done.returncode == 0, done.stdout

        def by_hand() -> None:
            for command in BY_HAND:
                succeed(*command.split(), cwd=folder, env=comparison.environment)

        def ping() -> None:
            succeed(BIN / "ansible", "localhost", "-m", "ping", cwd=folder, env=ansible_environment())

        timed(trial, 1, comparison.wait_until_idle)  # fills Python's caches
        for _ in range(RUNS):  # in turn, so that a slow minute affects all three
            samples["ping"] += timed(ping, 1)
            samples["by hand"] += timed(by_hand, 1, comparison.wait_until_idle)
            samples["trial"] += timed(trial, 1, lambda: comparison.check_no_pods("web"))
            stages = json.loads(Path(folder, "reports/report.json").read_text())["stages"]
            for stage in stages:
                samples[stage["name"]].append(stage["seconds"])
            samples["outside"].append(samples["trial"][-1] - sum(stage["seconds"] for stage in stages))
            comparison.wait_until_idle()
    pinged = Figure("`ansible -m ping`", samples["ping"])
    helm = Figure("The Helm commands by hand, with the pods seen gone", samples["by hand"])
    ours = Figure("The `trial` playbook", samples["trial"])
    return [
        pinged,
        helm,
        ours,
        Figure("Its overhead, in pings", [(ours.median - helm.median) / pinged.median], "x", 2.5),
        *(Figure(f"Its {stage['name']} stage", samples[stage["name"]]) for stage in stages),
        Figure("Ansible, the module's start and the report", samples["outside"]),
    ]
