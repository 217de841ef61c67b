"""helm_verify from lint to uninstall, beside `ct install`. Helm is 4; the chart has no tests and ignores SIGTERM."""

from __future__ import annotations

import tempfile

from peers import Comparison

from harness import Figure, ratio, timed
from support.ansible_runs import run_playbook
from support.repositories import web_templates

STAGES = ["lint", "render", "images", "preflight", "install", "health", "test", "uninstall"]
RUNS = 7
# A process with the id 1 ignores SIGTERM unless it handles it. The default grace period of 30 s would flatter us.
IGNORES_SIGTERM = {
    "script": "echo up > /tmp/index.html; exec httpd -f -p 8080 -h /tmp",
    "terminationGracePeriodSeconds": 3,
}


def run(kubeconfig: str) -> list[Figure]:
    theirs, ours = Figure("`ct install`, Helm 4", []), Figure("A playbook with one `helm_verify` task", [])
    with tempfile.TemporaryDirectory() as folder:
        comparison = Comparison(folder, kubeconfig, "helm4")
        deployment, service, _test = web_templates(**IGNORES_SIGTERM)
        chart = comparison.repository.chart("charts/web", deployment, service)
        options = {"chart_ref": chart, "stages": STAGES, "kubeconfig": kubeconfig, "binary_path": comparison.helm}
        play = {"hosts": "localhost", "gather_facts": False, "tasks": [{"seatrial.k8s.helm_verify": options}]}

        def verify() -> None:
            done = run_playbook([play], cwd=folder)
            assert done.returncode == 0, done.stdout

        timed(verify, 1, comparison.wait_until_idle)  # fills Python's caches
        for _ in range(RUNS):  # in turn, so that a slow minute affects both
            theirs.samples.extend(timed(lambda: comparison.theirs("install"), 1, comparison.wait_until_idle))
            ours.samples.extend(timed(verify, 1, lambda: comparison.check_no_pods("web")))
            comparison.wait_until_idle()
    return [theirs, ours, ratio("`helm_verify` against `ct install`", ours, theirs, 0.8)]
