"""Five charts with two values files each, beside `ct lint-and-install`: sound, and with one that can never start."""

from __future__ import annotations

import tempfile

from peers import Comparison

from harness import Figure, ratio, timed
from support.repositories import web_templates

VALUES = {"small": {"size": "small"}, "large": {"size": "large"}}
SETTINGS = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {size: {{ .Values.size | quote }} }\n"


def run(kubeconfig: str) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        comparison = Comparison(folder, kubeconfig)
        for name in "abcde":
            comparison.repository.chart(f"charts/{name}", *web_templates(), SETTINGS, ci=VALUES)
        figures = _compare(comparison, "Ten sound cases", True, 3, 1 / 3)
        # A fault that no check can foresee, so that it has to be met in the cluster.
        broken = web_templates(script="echo cannot read the configuration; exit 1")
        comparison.repository.chart("charts/c", *broken, SETTINGS, ci=VALUES)
        # Once is enough for chart-testing, whose time is its time-out.
        return [*figures, *_compare(comparison, "With a chart that crashes", False, 1, 1 / 10)]


def _compare(comparison: Comparison, work: str, passes: bool, their_runs: int, at_most: float) -> list[Figure]:
    theirs = Figure(
        f"{work}: `ct`",
        timed(lambda: comparison.theirs("lint-and-install", passes), their_runs, comparison.wait_until_idle),
    )
    ours = Figure(f"{work}: `charts`", timed(lambda: comparison.ours(passes), 3, comparison.wait_until_idle))
    comparison.check_pods_are_gone()
    failed = {row["chart"] for row in comparison.repository.summary()["cases"] if row["verdict"] != "passed"}
    assert failed == (set() if passes else {"charts/c"})
    return [theirs, ours, ratio(f"{work}: ours against theirs", ours, theirs, round(at_most, 3))]
