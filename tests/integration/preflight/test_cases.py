# SPDX-License-Identifier: GPL-3.0-or-later
"""One small chart for each kind of fault: preflight names it, and a real install then meets it.

A case in cases/*.yaml has a `template`, with `values`, more `files` and `ballast` (file sizes) if it needs them.
`before` (manifests), `labels`, `namespace: absent` and `before_helm` set the scene. `finds` lists every error and
warning. The `proof` installs, may `do` a kubectl command and `then` a Helm command, and waits until Helm's output,
the events or a kubectl `probe` `shows` a pattern. With `changes` or `keeps` it compares a probe across an upgrade.
A case with no findings must install and upgrade.
"""

import contextlib
import json
import random
import re
import subprocess
import time
import uuid
from pathlib import Path

import pytest
import yaml

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.runner import Helm
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import SERVICES
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.namespaces import ensure_namespace
from support.cluster import load_image
from support.images import nginx_image
from support.preflight import preflight_chart, write_chart
from support.programs import program

FOLDER = Path(__file__).parent / "cases"
CASES = [case for path in sorted(FOLDER.glob("*.yaml")) for case in yaml.safe_load(path.read_text())]
PATIENCE = 180
STATIC_NODE_PORTS = range(30000, 30086)  # Kubernetes assigns these only when all others are taken


def free_node_port(client):
    taken = {port.get("nodePort") for service in client.list(SERVICES) for port in service["spec"].get("ports", ())}
    return random.SystemRandom().choice([port for port in STATIC_NODE_PORTS if port not in taken])


class Scene:
    def __init__(self, case, folder, kubeconfig, client):
        self.namespace = f"test-{uuid.uuid4().hex[:8]}"
        port = free_node_port(client)
        self.case = json.loads(json.dumps(case).replace("@NS@", self.namespace).replace("@PORT@", str(port)))
        self.folder, self.kubeconfig, self.client = folder, kubeconfig, client
        self.helm = Helm(program("helm4" if case.get("helm") == 4 else "helm3"), kubeconfig)
        self.made = []

    def set_up(self):
        case = self.case
        if case.get("namespace") != "absent":
            ensure_namespace(self.client, self.namespace)
            self.wait_for("default", lambda: self.kubectl("get serviceaccount -o name"))
        for label in case.get("labels", {}).items():
            self.kubectl(f"label namespace {self.namespace} {'='.join(label)}")
        for obj in yaml.safe_load_all(case.get("before", "")):
            self.made.append(obj)
            self.client.create({**obj, "metadata": {**obj["metadata"], "namespace": self.namespace}})
            if obj["kind"] == "ResourceQuota":
                self.wait_for("used", lambda: self.kubectl("get quota -o jsonpath={..status}"))
        if "until_refused" in case:
            self.wait_for("Error|invalid|error", lambda: self.kubectl(case["until_refused"]))
        if case.get("before_helm") == "installed":
            self.finish("install", values=case["earlier_values"])
        elif case.get("before_helm") == "interrupted":
            with self.start("install"):
                self.wait_for("deployment", lambda: self.kubectl("get deployments -o name"))

    def tear_down(self):
        for obj in self.made:
            resource = self.client.discovery().by_kind(obj["apiVersion"], obj["kind"])
            if resource and not resource.namespaced:
                self.client.delete(resource, obj["metadata"]["name"])
        self.kubectl(f"delete namespace {self.namespace} --wait=false")

    def chart(self, version="1.0.0", values=None):
        files = {
            "templates/_helpers.tpl": (FOLDER / "_helpers.tpl").read_text(),
            "templates/app.yaml": self.case["template"],
            "values.yaml": json.dumps(values or self.case.get("values", {})),
            **self.case.get("files", {}),
            **dict.fromkeys(self.case.get("ballast", {}), ""),
        }
        chart = write_chart(self.folder / "chart", files, version)
        for name, size in self.case.get("ballast", {}).items():
            (chart / name).write_bytes(random.Random(name).randbytes(size))
        return chart

    def preflight(self):
        release, report = preflight_chart(self.helm, self.client, self.chart(), self.namespace)
        self.made += [item.obj for item in release.objects]
        return report

    @contextlib.contextmanager
    def start(self, step, values=None):
        arguments = [step, "demo"]
        if step in ("install", "upgrade"):
            chart = self.chart("1.0.0" if step == "install" else "1.1.0", values)
            arguments = ["upgrade", "--install", "--create-namespace", "--wait", "demo", chart]
        command = [self.helm.binary, *arguments, "-n", self.namespace, "--kubeconfig", self.kubeconfig]
        with open(self.folder / "helm.log", "w") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
            try:
                yield process
            finally:
                process.kill()

    def finish(self, step, values=None):
        with self.start(step, values) as process:
            assert process.wait(PATIENCE) == 0, (self.folder / "helm.log").read_text()

    def kubectl(self, words):
        command = [program("kubectl"), "--kubeconfig", self.kubeconfig, "-n", self.namespace, *words.split()]
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False).stdout

    def signs(self, probe):
        events = self.client.list(self.client.resource("v1", "Event"), self.namespace)
        said = [(self.folder / "helm.log").read_text(), *(event.get("message", "") for event in events)]
        return self.kubectl(probe) if probe else "\n".join(said)

    @staticmethod
    def wait_for(pattern, read):
        deadline = time.monotonic() + PATIENCE
        while not re.search(pattern, text := read()):
            assert time.monotonic() < deadline, f"{pattern!r} did not show in: {text}"
            time.sleep(0.3)


@pytest.fixture
def scene(request, tmp_path, kubeconfig, client):
    scene = Scene(request.param, tmp_path, kubeconfig, client)
    try:
        scene.set_up()
        yield scene
    finally:
        scene.tear_down()


@pytest.mark.parametrize("scene", CASES, indirect=True, ids=lambda case: case["name"])
def test_preflight_names_the_fault_and_nothing_else(scene):
    report = scene.preflight()

    found = [finding for finding in report.findings if finding.severity != "info"]
    expected = scene.case.get("finds", [])
    assert [finding.code for finding in found] == [wanted["code"] for wanted in expected], [f.summary for f in found]
    assert report.gaps == []
    for finding, wanted in zip(found, expected):
        assert (finding.severity, f"{finding.object.kind}/{finding.object.name}") == (
            wanted["severity"],
            wanted["object"],
        )
        assert wanted["says"] in f"{finding.summary} {finding.fix.description}"
        assert finding.source.file == wanted.get("file", "templates/app.yaml")
        assert finding.source.value_path == wanted.get("value", finding.source.value_path)


@pytest.mark.parametrize(
    "scene",
    [pytest.param(case, id=case["name"], marks=() if case.get("quick") else pytest.mark.slow) for case in CASES],
    indirect=True,
)
def test_the_cluster_does_what_preflight_predicts(scene):
    proof = scene.case.get("proof", {})
    if "nginx" in json.dumps(scene.case):
        load_image(scene.kubeconfig, nginx_image())
    scene.preflight()

    if "shows" not in proof:
        probe = proof.get("changes") or proof.get("keeps") or f"get namespace {scene.namespace} -o name"
        scene.finish("install")
        before = scene.kubectl(probe)
        scene.finish("upgrade")
        assert (scene.kubectl(probe) != before) == ("changes" in proof)
        return
    if "then" in proof or "do" in proof:
        scene.finish("install")
        scene.kubectl(proof.get("do", "version"))
    with scene.start(proof.get("then", "status" if "do" in proof else "install")):
        scene.wait_for(proof["shows"], lambda: scene.signs(proof.get("probe")))
