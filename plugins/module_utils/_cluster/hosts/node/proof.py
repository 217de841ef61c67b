# SPDX-License-Identifier: GPL-3.0-or-later
"""The proof that a cluster works: nodes Ready, a pod on each, cluster DNS, and requests between the nodes' pods."""

from __future__ import annotations

import contextlib
import json
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from ...._base.errors import SeatrialError
from ...._base.objects import Object, condition, dig, each, labels_of, name_of, uid_of
from ...._base.process import last_lines, run
from ..model import CONTROL_PLANE, Data, HostTask, Node
from .kubeadm import KUBECTL, kubectl, listed

Faults = dict[str, str]
"""What is wrong, by the host's name in the inventory."""

_NAMESPACE = "kube-system"
_LABEL = "seatrial.k8s/proof"
_PODS = f"/api/v1/namespaces/{_NAMESPACE}/pods"
_PEERS_ASKED = 4
_POLL_SECONDS = 0.5
# Once every pod runs, only kube-proxy's next sync of its rules is still to come.
_SECONDS_TO_ANSWER = 45
_SECONDS_BETWEEN_LOOKS = 10
_MOST_RESTARTS = 3
_MOST_SANDBOX_FAILURES = 6
_SANDBOX_TROUBLE = ("FailedCreatePodSandBox", "SandboxChanged")
_FATAL_WAITING_REASONS = ("ImagePullBackOff", "InvalidImageName")
_SERVE = 'echo "$0" > /tmp/index.html && exec httpd -f -p 8080 -h /tmp'


class Proof:
    def __init__(self, task: HostTask) -> None:
        self._task = task
        self._id = uuid.uuid4().hex[:6]
        self._deadline = time.monotonic() + task.settings.timeout
        self._addresses: dict[str, str] = {}
        self._gave_up = False
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS

    def run(self) -> Data:
        """The checks that `passed`, and the `faults` of the one that `failed`."""
        checks: dict[str, Callable[[], Faults]] = {"nodes": self._nodes, "pods": self._pods}
        # Traffic comes first, as without it DNS fails too and would get the blame.
        checks.update({"traffic": self._traffic} if len(self._task.nodes) > 1 else {}, dns=self._dns)
        passed: list[str] = []
        try:
            for name, check in checks.items():
                if faults := self._await(check):
                    return {"passed": passed, "failed": name, "faults": faults}
                passed.append(name)
                if name != "nodes":
                    self._deadline = time.monotonic() + min(_SECONDS_TO_ANSWER, self._task.settings.timeout)
        finally:
            with contextlib.suppress(SeatrialError):  # those of an interrupted run go too
                kubectl(
                    "delete",
                    "pods",
                    f"--namespace={_NAMESPACE}",
                    f"--selector={_LABEL}",
                    "--grace-period=1",
                    "--wait=false",
                )
        return {"passed": passed, "failed": "", "faults": {}}

    def _await(self, check: Callable[[], Faults]) -> Faults:
        while True:
            try:
                faults = check()
            except SeatrialError as error:
                faults = {self._task.node.host: str(error)}
            if not faults or self._gave_up or time.monotonic() > self._deadline:
                return faults
            time.sleep(_POLL_SECONDS)

    def _nodes(self) -> Faults:
        ready = {name_of(node): condition(node, "Ready") for node in listed("/api/v1/nodes")}
        states = {node: ready.get(node.name) or {"message": "it is not registered"} for node in self._task.nodes}
        faults = {
            node.host: f"node {node.name} is not Ready: {state.get('message')}"
            for node, state in states.items()
            if state.get("status") != "True"
        }
        # On a node that is not Ready only the pods of its network plugin, and the like, have a reason to run.
        waiting = [pod for pod in listed("/api/v1/pods") if dig(pod, "spec", "hostNetwork")] if faults else []
        return self._lasting_faults([pod for pod in waiting if self._host_of(pod) in faults]) or faults

    def _pods(self) -> Faults:
        pods = {name_of(pod): pod for pod in listed(_PODS)}
        if lacking := [self._pod(node) for node in self._task.nodes if self._pod_name(node) not in pods]:
            kubectl("create", "--validate=false", "--filename=-", stdin="".join(map(json.dumps, lacking)))
        unready = [pod for pod in pods.values() if self._matters(pod) and not _is_ready(pod)]
        faults = {self._host_of(pod): _state(pod) for pod in unready}
        for node in self._task.nodes:
            self._addresses[node.host] = dig(pods.get(self._pod_name(node)), "status", "podIP")
            if not self._addresses[node.host]:
                faults.setdefault(node.host, "its pod has no address")
        return self._lasting_faults(unready) or faults

    def _lasting_faults(self, pods: list[Object]) -> Faults:
        """The faults of those pods that will not recover. Any of them ends the wait."""
        if not pods or time.monotonic() < self._next_look:
            return {}
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        events = listed("/api/v1/events?fieldSelector=involvedObject.kind=Pod")
        sandboxes = {
            dig(event, "involvedObject", "uid"): f"pod {dig(event, 'involvedObject', 'name')}: {event.get('message')}"
            for event in events
            if event.get("reason") in _SANDBOX_TROUBLE and event.get("count", 0) >= _MOST_SANDBOX_FAILURES
        }
        faults = {self._host_of(pod): _state(pod) for pod in pods if _will_not_recover(pod)}
        pending = [pod for pod in pods if dig(pod, "status", "phase") == "Pending" and uid_of(pod) in sandboxes]
        faults.update({self._host_of(pod): sandboxes[uid_of(pod)] for pod in pending})
        self._gave_up = bool(faults)
        return faults

    def _host_of(self, pod: Object) -> str:
        return next((node.host for node in self._task.nodes if node.name == dig(pod, "spec", "nodeName")), "")

    def _matters(self, pod: Object) -> bool:
        """kubeadm has seen a first control plane start, but nothing else would notice that a second one is down."""
        labels = labels_of(pod)
        several = sum(one.role == CONTROL_PLANE for one in self._task.nodes) > 1
        return bool(self._host_of(pod)) and (
            labels.get(_LABEL) == self._id
            or labels.get("k8s-app") in ("kube-proxy", "kube-dns")
            or (several and labels.get("tier") == "control-plane")
        )

    def _dns(self) -> Faults:
        name = "kubernetes.default.svc.cluster.local"
        script = f"timeout 3 nslookup -type=a {name} 2>&1 || :"

        def fault(node: Node) -> str:
            said = self._in_pod(node, script)
            return "" if "Name:" in said else f"a pod cannot look up {name}: {last_lines(said) or 'no answer'}"

        return self._on_each(fault)

    def _traffic(self) -> Faults:
        nodes = self._task.nodes

        def fault(node: Node) -> str:
            at = nodes.index(node)
            peers = [*nodes[at + 1 :], *nodes[:at]][:_PEERS_ASKED]
            asking = (f"timeout 3 wget -qO- http://{self._addresses[peer.host]}:8080/ &" for peer in peers)
            answers = self._in_pod(node, " ".join([*asking, "wait"])).split()
            silent = [f"{peer.host} ({self._addresses[peer.host]})" for peer in peers if peer.name not in answers]
            return f"a pod gets no answer from the pod on {', '.join(silent)}" if silent else ""

        return self._on_each(fault)

    def _on_each(self, fault: Callable[[Node], str]) -> Faults:
        with ThreadPoolExecutor(8) as pool:
            return {node.host: said for node, said in zip(self._task.nodes, pool.map(fault, self._task.nodes)) if said}

    def _in_pod(self, node: Node, script: str) -> str:
        done = run(
            [*KUBECTL, f"--namespace={_NAMESPACE}", "exec", self._pod_name(node), "--", "sh", "-c", script], timeout=60
        )
        return done.stdout + done.stderr

    def _pod_name(self, node: Node) -> str:
        return f"seatrial-proof-{self._id}-{self._task.nodes.index(node)}"

    def _pod(self, node: Node) -> Object:
        container = {
            "name": "proof",
            "image": self._task.details["images"][node.host],
            "imagePullPolicy": "IfNotPresent",
            "command": ["sh", "-c", _SERVE, node.name],
        }
        spec = {
            "nodeName": node.name,
            "containers": [container],
            "tolerations": [{"operator": "Exists"}],
            "automountServiceAccountToken": False,
            "activeDeadlineSeconds": round(self._task.settings.timeout) + 3 * _SECONDS_TO_ANSWER,
        }
        metadata = {"name": self._pod_name(node), "namespace": _NAMESPACE, "labels": {_LABEL: self._id}}
        return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def _is_ready(pod: Object) -> bool:
    return condition(pod, "Ready").get("status") == "True"


def _will_not_recover(pod: Object) -> bool:
    for status in each(pod, "status", "containerStatuses"):
        reason = dig(status, "state", "waiting", "reason")
        if reason in _FATAL_WAITING_REASONS or (
            reason == "CrashLoopBackOff" and status["restartCount"] >= _MOST_RESTARTS
        ):
            return True
    return False


def _state(pod: Object) -> str:
    waits = [dig(status, "state", "waiting") or {} for status in each(pod, "status", "containerStatuses")]
    said = ": ".join(filter(None, (wait.get(key) for wait in waits for key in ("reason", "message"))))
    return f"pod {name_of(pod)} is not ready ({said or dig(pod, 'status', 'phase')})"
