# SPDX-License-Identifier: GPL-3.0-or-later
"""The explore stage for each set of values against `helm template`, and on a chart of ten times the values."""

from __future__ import annotations

import copy
import subprocess
import tempfile
import tracemalloc
from pathlib import Path

from harness import Figure, ratio, timed
from support.charts import helm_verify, write_chart
from support.programs import program

SMALL, LARGE = 5, 50  # templates, each with the six values below
VALUES = {"enabled": True, "debug": False, "labels": {}, "annotations": {}, "resources": {}, "tolerations": []}
TEMPLATE = """\
{{- with .Values.NAME }}{{ if .enabled }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $.Release.Name | trunc 40 }}-NAME
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector: {matchLabels: {app: NAME}}
  template:
    metadata:
      labels:
        app: NAME
        {{- with .labels }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      tolerations: {{- toYaml .tolerations | nindent 8 }}
      containers:
        - name: main
          image: busybox:1.36
          {{- if .debug }}
          args: [--debug]
          {{- end }}
          resources: {{- toYaml .resources | nindent 12 }}
{{- end }}{{ end }}
"""


def run(kubeconfig: str) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (_chart(Path(folder), templates) for templates in (SMALL, LARGE))
        sets = _explore(small, kubeconfig)
        whole = Figure(f"Exploring {SMALL} templates, {sets} sets", timed(lambda: _explore(small, kubeconfig)))
        tenfold = Figure(f"Exploring {LARGE} templates", timed(lambda: _explore(large, kubeconfig), runs=1))
        command = [program("helm"), "template", "demo", small]
        helm = Figure("One helm template", timed(lambda: subprocess.run(command, check=True, capture_output=True), 10))
        peaks = [_peak_memory(large, kubeconfig, seconds) for seconds in (tenfold.median / 2, 0)]
    per_set = Figure("For each set of values", [seconds / sets for seconds in whole.samples])
    for_each_template = tenfold.median / LARGE / (whole.median / SMALL)
    return [
        whole,
        tenfold,
        helm,
        ratio("Each set of values against one helm template", per_set, helm, at_most=0.7),
        Figure("Ten times the values, for each template", [for_each_template], "x", at_most=12),
        Figure("Peak memory of all sets against the first part of them", [peaks[1] / peaks[0]], "x", at_most=1.5),
    ]


def _chart(folder: Path, templates: int) -> Path:
    names = [f"app{number}" for number in range(templates)]
    texts = (TEMPLATE.replace("NAME", name) for name in names)
    return write_chart(folder / str(templates), *texts, values={name: copy.deepcopy(VALUES) for name in names})


def _explore(chart: Path, kubeconfig: str, seconds: float = 0) -> int:
    """The number of sets that were tried."""
    options = {"kubeconfig": kubeconfig, "binary_path": program("helm"), "explore_timeout": f"{seconds:.1f}s"}
    result = helm_verify(chart_ref=chart, stages=["explore"], **options)
    assert (result["verdict"], result["findings"]) == ("passed", []), result["text"]
    return int(result["explore"]["tried"])


def _peak_memory(chart: Path, kubeconfig: str, seconds: float) -> int:
    tracemalloc.start()
    try:
        _explore(chart, kubeconfig, seconds)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
