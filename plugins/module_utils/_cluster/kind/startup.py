# SPDX-License-Identifier: GPL-3.0-or-later
"""Running `kind create cluster`, and waiting for a new or a restarted cluster to become Ready."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from ..._base.durations import format_duration
from ..._base.errors import SeatrialError
from ..._base.files import read_text, write_atomically
from ..._base.objects import condition, dig, each, name_of
from ..._base.process import last_lines
from ..._base.progress import progress
from ..._base.yamlio import dump, load_mapping
from ..._clients.kube.client import KubeClient
from ..._clients.kube.discovery import CONFIG_MAPS, ENDPOINT_SLICES, NODES, SERVICES
from ..._clients.kube.watcher import Watches
from .. import audit
from ..readiness import answers, await_fresh_pod_statuses, kubelet_answers, node_is_ready
from ..records import Record
from ..sandbox import linux
from .config import AUDIT_POLICY, Config, node_names
from .engine import Engine
from .failures import Logs, explain
from .options import CONTROL_PLANE

CONFIG_FILE = "kind.yaml"

_STEP = re.compile(r"• ([A-Za-z -]+[A-Za-z])")
_KUBELET_CHECK_SECONDS = 5
# A kubelet is restarted each second, so this many mean that it will not recover; kubeadm would wait four minutes.
_MOST_KUBELET_RESTARTS = 8


class Startup:
    def __init__(self, engine: Engine, record: Record, config: Config, timeout: float) -> None:
        self._engine = engine
        self._record = record
        self._config = config
        self._nodes = node_names(record.name, config)
        self._log = record.folder / "kind.log"
        self._late = f"within {format_duration(timeout)}"
        self._deadline = time.monotonic() + timeout

    def run_kind(self, kind: str) -> None:
        """Failed nodes are retained so that their logs can be read; the caller removes them."""
        config_file = self._record.folder / CONFIG_FILE
        write_atomically(config_file, dump(self._config), 0o600)
        flags = [f"--name={self._record.name}", f"--config={config_file}", f"--kubeconfig={self._record.kubeconfig}"]
        with self._log.open("wb") as log:
            process = subprocess.Popen(
                [*self._engine.kind_launcher(self._record.folder), kind, "create", "cluster", "--retain", *flags],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**os.environ, **self._engine.environment},
                start_new_session=True,
                preexec_fn=linux.die_with_parent if sys.platform == "linux" else None,  # noqa: PLW1509 - takes no lock
            )
        try:
            self._follow(process)
        finally:
            # Its docker commands too, or one could start a container after the clean-up.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        self.address_kubeconfig()

    def address_kubeconfig(self) -> None:
        """kind writes the address that the API server listens on, which for all addresses does not lead to it."""
        kubeconfig = load_mapping(read_text(self._record.kubeconfig), "kind's kubeconfig")
        cluster = kubeconfig["clusters"][0]["cluster"]
        server, host = urlsplit(cluster["server"]), self._engine.remote_host
        if host and server.hostname in ("0.0.0.0", "::"):
            address = f"[{host}]" if ":" in host else host
            # kind puts localhost in every certificate, and knows nothing of the engine's own name.
            cluster.update({"server": f"https://{address}:{server.port}", "tls-server-name": "localhost"})
            write_atomically(self._record.kubeconfig, dump(kubeconfig), 0o600)

    def wait_until_ready(self, client: KubeClient) -> None:
        if client.get(SERVICES, "kube-dns", "kube-system"):
            # CoreDNS starts in a second, misses its first readiness probe, and would go unused for ten more.
            client.patch(SERVICES, "kube-dns", "kube-system", {"spec": {"publishNotReadyAddresses": True}})
        with Watches(client) as watches:
            if not watches.wait_until(lambda: self._is_ready(watches), self._deadline - time.monotonic()):
                raise self._failure(f"The cluster was not ready {self._late}: {self._awaited(watches)} is not ready")

    def wait_after_restart(self, client: KubeClient) -> None:
        starts = {node: self._engine.started_at(node) for node in self._nodes}
        while awaited := self._awaited_after_restart(client, starts):
            progress(f"waiting for {awaited}")
            exited = [name for name, state in self._engine.container_states().items() if state == "exited"]
            if stopped := next((node for node in self._nodes if node in exited), None):
                console = self._engine.run("logs", "--tail=5", stopped)
                raise SeatrialError(f"The node {stopped} exited: {last_lines(console.stdout + console.stderr)}")
            if time.monotonic() > self._deadline:
                raise self._failure(f"It was not ready {self._late}: {awaited} did not come up")
            time.sleep(1)
        await_fresh_pod_statuses(client, starts)

    def _awaited_after_restart(self, client: KubeClient, starts: Mapping[str, str]) -> str | None:
        if not answers(client, "/readyz"):
            return "the API server"
        has_network = not self._config["networking"].get("disableDefaultCNI")
        for node in self._nodes:
            if not kubelet_answers(client, node) or (has_network and not node_is_ready(client, node, starts[node])):
                return f"the kubelet on {node}"
        return None

    def label_and_taint_nodes(self, client: KubeClient, wanted: Sequence[Mapping[str, Any]]) -> None:
        """Through the API, since a kubelet may not give itself labels such as node-role.kubernetes.io/worker."""
        for name, node in zip(self._nodes, wanted):
            if node["labels"] or node["taints"]:
                ours = {(taint["key"], taint["effect"]) for taint in node["taints"]}
                present = each(client.get(NODES, name), "spec", "taints")
                kept = [taint for taint in present if (taint["key"], taint["effect"]) not in ours]
                change = {"metadata": {"labels": node["labels"]}, "spec": {"taints": [*kept, *node["taints"]]}}
                client.patch(NODES, name, None, change)

    def _follow(self, process: subprocess.Popen[bytes]) -> None:
        next_check = time.monotonic() + _KUBELET_CHECK_SECONDS
        waiting = [name for name, node in zip(self._nodes, self._config["nodes"]) if node["role"] == CONTROL_PLANE]
        while process.poll() is None:
            waiting = [node for node in waiting if not self._write_audit_policy(node)]
            if time.monotonic() > self._deadline:
                raise self._failure(f"kind did not get past '{self._step()}' {self._late}")
            if time.monotonic() > next_check:
                progress(f"kind: {self._step()}")
                if failing := next(filter(self._kubelet_keeps_exiting, self._nodes), None):
                    raise self._failure(f"The kubelet on {failing} keeps exiting")
                next_check = time.monotonic() + _KUBELET_CHECK_SECONDS
            time.sleep(0.5 if waiting else 0.1)
        if process.returncode:
            raise self._failure()

    def _write_audit_policy(self, node: str) -> bool:
        """It works once the container runs, well before the API server starts. A mount would miss a remote engine."""
        write = ["sh", "-c", 'mkdir -p "${0%/*}" && echo "$1" > "$0"', AUDIT_POLICY, audit.POLICY]
        return not self._engine.run("exec", node, *write).returncode

    def _step(self) -> str:
        return str(["starting", *_STEP.findall(self._log.read_text("utf-8", "replace"))][-1]).lower()

    def _kubelet_keeps_exiting(self, node: str) -> bool:
        said = self._engine.run("exec", node, "systemctl", "show", "--value", "--property=NRestarts", "kubelet").stdout
        return said.strip().isdigit() and int(said) >= _MOST_KUBELET_RESTARTS

    def _is_ready(self, watches: Watches) -> bool:
        awaited = self._awaited(watches)
        if awaited:
            progress(f"waiting for {awaited}")
        return not awaited

    def _awaited(self, watches: Watches) -> str | None:
        """Without a pod network, which the user then installs, nodes cannot become Ready."""
        if not watches.of(CONFIG_MAPS, "default").get("kube-root-ca.crt", "default"):
            return "the controller manager"
        if self._config["networking"].get("disableDefaultCNI"):
            return None
        ready = {name_of(node) for node in watches.of(NODES).objects() if _takes_pods(node)}
        if late := [name for name in self._nodes if name not in ready]:
            return f"node {late[0]}"
        slices = watches.of(ENDPOINT_SLICES, "kube-system", label_selector="kubernetes.io/service-name=kube-dns")
        has_dns = any(dig(one, "conditions", "ready") for part in slices.objects() for one in each(part, "endpoints"))
        return None if has_dns or not slices.objects() else "cluster DNS"

    def _failure(self, stopped_because: str = "") -> SeatrialError:
        consoles, kubelets = {}, {}
        for node in self._nodes:
            console = self._engine.run("logs", "--tail=60", node)
            if not console.returncode:
                consoles[node] = console.stdout + console.stderr
                journal = ["journalctl", "--unit=kubelet", "--unit=containerd", "--output=cat", "--lines=600"]
                kubelets[node] = self._engine.run("exec", node, *journal).stdout
        logs = Logs(self._log.read_text("utf-8", "replace"), consoles, kubelets)
        return SeatrialError(explain(logs, stopped_because))


def _takes_pods(node: dict[str, Any]) -> bool:
    starting = any(taint["key"].startswith("node.kubernetes.io/") for taint in each(node, "spec", "taints"))
    return condition(node, "Ready").get("status") == "True" and not starting
