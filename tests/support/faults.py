"""Fault cases: creating them on a cluster, and scoring a diagnosis of them. tests/faults/README.md has the format."""

import gzip
import hashlib
import json
import re
import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import yaml

from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.api import diagnose
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.scope import Scope
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.store import parse_snapshot
from support.hosts import wait_until

FOLDER = Path(__file__).parents[1] / "faults"
NAMES = sorted(path.stem for path in FOLDER.glob("*.yaml"))


@dataclass(frozen=True)
class Case:
    name: str
    namespace: str
    header: dict
    manifests: str

    @classmethod
    def load(cls, name, node, namespace=None):
        """The default namespace is a hash, so that its name gives nothing away."""
        namespace = namespace or "f-" + hashlib.sha256(name.encode()).hexdigest()[:8]
        address = next(entry["address"] for entry in node["status"]["addresses"] if entry["type"] == "InternalIP")
        text = (FOLDER / f"{name}.yaml").read_text()
        for mark, value in {"@NS@": namespace, "@NODE@": node["metadata"]["name"], "@NODE_IP@": address}.items():
            text = text.replace(mark, value)
        header, manifests = text.split("\n---\n", 1)
        return cls(name, namespace, yaml.safe_load(header), manifests)

    def complaints(self, findings):
        """Every cause needs a finding of its own, and no alarm may be left over."""
        left, wrong = list(findings), []
        for cause in self.header["causes"]:
            match = next((finding for finding in left if _explains(finding, cause)), None)
            if match:
                left.remove(match)
            else:
                wrong.append(f"missed {cause['object'][0]} {cause['says']}")
        alarms = {"error"} if self.header["causes"] else {"error", "warning"}
        return wrong + [f"extra {_label(f)}: {f.summary} {f.fix.description}" for f in left if f.severity in alarms]

    def leaks(self, text):
        return [secret for secret in self.header.get("never_shows", []) if secret in text]


def _label(finding):
    return f"{finding.object.kind}/{finding.object.name}"


def outline(findings):
    """What users' waivers depend on, in the form of a case's `findings`."""
    return sorted(f"{finding.severity} {finding.code} {_label(finding)}" for finding in findings)


def _explains(finding, cause):
    return (
        finding.severity in {"error", cause.get("severity", "error")}
        and not (cause.get("harmless") and finding.severity == "error")
        and any(re.fullmatch(pattern, _label(finding)) for pattern in cause["object"])
        and all(re.search(says, f"{finding.summary}\n{finding.fix.description}", re.I) for says in cause["says"])
    )


def recording(name):
    return FOLDER / "recorded" / f"{name}.json.gz"


def recorded(name):
    """The case, and its snapshot from a real cluster."""
    snapshot = parse_snapshot(gzip.decompress(recording(name).read_bytes()).decode(), name)
    node = next(node for node in snapshot.of_kind("Node") if node.get("status", {}).get("addresses"))
    return Case.load(name, node), snapshot


def diagnosis_when(client, namespace, is_expected, seconds=150):
    deadline = time.monotonic() + seconds
    while not is_expected(diagnosis := diagnose(client, Scope((namespace,)), Redactor())):
        assert time.monotonic() < deadline, diagnosis.text or "nothing was found"
        time.sleep(2)
    return diagnosis


class Stage:
    """A cluster on which cases are played."""

    def __init__(self, kubectl_path, kubeconfig):
        self._command = [kubectl_path, "--kubeconfig", str(kubeconfig)]
        self.node = json.loads(self.kubectl("get", "nodes", "-o", "json"))["items"][0]

    def kubectl(self, *args, stdin=None, check=True):
        done = subprocess.run(
            [*self._command, *map(str, args)], input=stdin, capture_output=True, text=True, check=False
        )
        assert not check or done.returncode == 0, f"kubectl {args}: {done.stderr}"
        return done.stdout

    def shell(self, command):
        """A command as a finding offers it."""
        words = shlex.split(command)
        assert words[0] == "kubectl"
        self.kubectl(*words[1:])

    def create(self, case):
        self.kubectl("create", "namespace", case.namespace, check=False)  # a test may have made it
        self.kubectl("-n", case.namespace, "wait", "--for=create", "serviceaccount/default", "--timeout=120s")
        self.kubectl("apply", "-n", case.namespace, "-f", "-", stdin=case.manifests)
        self._steps(case, "then", check=True)

    def remove(self, case):
        self._steps(case, "undo", check=False)
        quickly = ("--ignore-not-found", "--wait=false")
        self.kubectl("delete", "-n", case.namespace, "-f", "-", *quickly, stdin=case.manifests, check=False)
        self.kubectl("delete", "namespace", case.namespace, *quickly, check=False)
        self.kubectl(
            "delete", "pods", "--all", "-n", case.namespace, "--force", "--grace-period=0", *quickly, check=False
        )

    def _steps(self, case, key, check):
        for step in case.header.get(key, []):
            if "sleep" in step:
                time.sleep(step["sleep"])
            elif "apply" in step:
                documents = yaml.safe_dump_all(step["apply"])
                self.kubectl("apply", "-n", case.namespace, "-f", "-", stdin=documents, check=check)
            else:
                if "--for=condition=Established" in step["kubectl"]:
                    self._await_conditions([word for word in step["kubectl"] if word.startswith("crd/")])
                self.kubectl("-n", case.namespace, *step["kubectl"], check=check)

    def _await_conditions(self, crds):
        """`kubectl wait` fails on a CRD that has no conditions yet."""
        for crd in crds:
            wait_until(lambda: json.loads(self.kubectl("get", crd, "-o", "json"))["status"].get("conditions"))  # noqa: B023
