# SPDX-License-Identifier: GPL-3.0-or-later
"""Upstream Kubernetes in private Linux namespaces, with no container engine."""

from __future__ import annotations

import contextlib
import os
import socket
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import urlsplit

from ..._base.errors import SeatrialError
from ..._base.progress import milestone
from ..._clients.programs.catalog import KUBERNETES_VERSION
from ..detached import reset_sandbox, start_sandbox, stop_command
from ..kind.options import ONLY_FOR_KIND
from ..node_config import registry_settings
from ..packaged_images import pause_archive
from ..provider import ClusterSpec, Condition, Provider
from ..readiness import client_for
from ..records import Record
from ..sandbox import supervisor
from ..sandbox.plan import EXITS_FILE, Plan
from . import control_plane, image_store, node
from .layout import Layout
from .programs import Programs, gather, installation_folders, lack_of_privilege
from .startup import Startup

_WITHOUT_PODS = (
    "This cluster will run no pods, which need root or kind. A trial still lints and renders the chart and sends it "
    "to an API server, and ends as incomplete. `make explore CHART=path` (the playbook seatrial.k8s.explore) needs no "
    "pods. For a full trial, start Docker or install Podman, run `sudo make trial`, or use the cluster of your "
    "kubeconfig with `make trial ARGS='-e cluster_setup_provider=existing'`."
)


class EmbeddedProvider(Provider):
    name = "embedded"
    defaults: ClassVar[Mapping[str, Any]] = {"egress": True, "registry_mirrors": {}, "insecure_registries": []}
    serves_loaded_images = True

    def unavailable_reason(self, spec: ClusterSpec) -> str | None:
        return None if sys.platform == "linux" else "it needs Linux"

    def no_pods_reason(self, spec: ClusterSpec) -> str | None:
        lack = "control_plane_only was set" if spec.options.get("control_plane_only") else lack_of_privilege()
        return lack and f"The cluster is a control plane alone, because {lack}."

    def settings(self, spec: ClusterSpec) -> dict[str, Any]:
        if self.unavailable_reason(spec):
            raise SeatrialError("The embedded provider needs Linux; use the provider kind or existing.")
        if needs_kind := [name for name in ONLY_FOR_KIND if spec.options.get(name)]:
            raise SeatrialError(
                f"The embedded provider has no {needs_kind[0]}; use the provider kind, or drop that option."
            )
        version = str(spec.options.get("kubernetes_version") or KUBERNETES_VERSION).removeprefix("v")
        if version not in (KUBERNETES_VERSION, KUBERNETES_VERSION.rpartition(".")[0]):
            raise SeatrialError(f"The embedded provider runs Kubernetes {KUBERNETES_VERSION}; use kind for {version}.")
        if not 0 <= (spec.options.get("api_port") or 0) < 65536:
            raise SeatrialError(f"api_port is {spec.options['api_port']}; give a port from 1 to 65535.")
        given = {name: spec.options[name] for name in ("egress", "api_port") if spec.options.get(name) is not None}
        return {**given, **registry_settings(spec.options)}

    def create(self, record: Record, spec: ClusterSpec) -> None:
        if record.no_pods_reason and not spec.options.get("control_plane_only"):
            milestone(_WITHOUT_PODS)  # now, and not after the downloads
        self._launch(record)
        startup = Startup(record, spec.timeout)
        if not record.no_pods_reason:
            startup.wait_for_runtime()
            self.load_archive(record, pause_archive(self.programs))
        startup.finish_creation()

    def start(self, record: Record, spec: ClusterSpec) -> None:
        if supervisor.is_running(record.folder) and record.kubeconfig.exists():
            # The sandbox restarts a service that exits, so it is enough to wait.
            (record.folder / EXITS_FILE).write_text("")
            Startup(record, spec.timeout).finish_restart()
            return
        if not record.no_pods_reason and (lack := lack_of_privilege()):
            raise SeatrialError(f"It has a node, and {lack}.")
        reset_sandbox(record.folder)
        try:
            self._launch(record)
            Startup(record, spec.timeout).finish_restart()
        except SeatrialError:
            supervisor.stop(record.folder)
            raise

    def condition(self, record: Record) -> Condition:
        return "running" if supervisor.is_running(record.folder) else "stopped"

    def delete(self, record: Record) -> None:
        supervisor.stop(record.folder)

    def removal_commands(self, record: Record) -> list[list[str]]:
        return [stop_command(record.folder)]

    def load_archive(self, record: Record, archive: Path) -> None:
        image_store.load(record, archive)

    def _launch(self, record: Record) -> None:
        """Writes the configuration and starts the sandbox. The data of an earlier start is used as it is."""
        with_node, egress = not record.no_pods_reason, record.settings["egress"]
        programs = gather(self.programs, with_node, egress)
        proxies = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy") and egress}
        with _api_listener(record) as listener:
            layout = Layout.of(record) if with_node else Layout.on_host_network(record.name, record.folder)
            control_plane.write_credentials(layout, record.kubeconfig, listener.getsockname()[1])
            plan = Plan(control_plane.services(layout, programs, durable=not record.owner), with_node)
            plan.inbound.append((listener.fileno(), layout.api_port))
            if with_node:
                plan.services += node.services(layout, programs, list(proxies))
                plan.outbound = image_store.host_loopback_ports(record.settings, proxies)
                _add_node(plan, record, layout, programs)
            start_sandbox(record.folder, plan, proxies)


def _api_listener(record: Record) -> socket.socket:
    """A restarted cluster gets its earlier port if that is free, so that copies of its kubeconfig still work."""
    if not record.settings.get("api_port") and record.kubeconfig.exists():
        with contextlib.suppress(SeatrialError):
            return _listen(urlsplit(client_for(record).connection.server).port or 0)
    return _listen(record.settings.get("api_port", 0))


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port), backlog=512)
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise SeatrialError(f"Port {port} of 127.0.0.1 cannot be used ({cause}); choose another api_port.") from error


def _add_node(plan: Plan, record: Record, layout: Layout, programs: Programs) -> None:
    egress = record.settings["egress"]
    record.details["ctr"] = str(Path(programs["containerd"]).resolve().with_name("ctr"))
    node.write_files(layout, programs, egress)
    image_store.configure_registries(record, record.images)
    plan.hostname = layout.node_name
    plan.cgroup = f"seatrial-{record.name}-{record.id}"
    plan.search_path = node.search_path(programs)
    plan.read_only = installation_folders(programs)
    plan.setup = node.network_setup(programs, egress)
    plan.slirp4netns = programs.get("slirp4netns")
    plan.image_mirror_port = image_store.MIRROR_PORT
    plan.volume_folder = f"/{node.VOLUMES}"
