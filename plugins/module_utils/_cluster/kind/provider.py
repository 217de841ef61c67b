# SPDX-License-Identifier: GPL-3.0-or-later
"""Clusters made by kind, in the user's engine or in a private one."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Mapping
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from ..._base.errors import SeatrialError, present
from ..._base.files import read_text, scratch_folder
from ..._base.process import run
from ..._base.yamlio import load_mapping
from ..._clients.programs.api import ProgramMissing
from .. import load_balancer
from ..archives import full_reference, host_architecture, images_in
from ..embedded.programs import lack_of_privilege
from ..node_config import hosts_file
from ..packaged_images import BASE_IMAGE
from ..provider import ClusterSpec, Condition, NoSuchImage, Provider
from ..readiness import client_for
from ..records import Record
from . import config as configuration
from . import node_store, ports
from .engine import Engine, NoEngine
from .images import FROM_PACKAGES, NodeImages, full_version
from .options import CONTROL_PLANE, checked_settings
from .private_engine import PrivateEngine
from .program import find_kind, version_of
from .startup import CONFIG_FILE, Startup
from .users_engine import recorded_engine, users_engine

_CLUSTER_LABEL = "io.x-k8s.kind.cluster"
_PUBLIC_BUSYBOX = "busybox:1.36.1"
_OWN_VOLUME = '{{range .Mounts}}{{if eq .Destination "/var"}}{{.Name}}{{end}}{{end}}'

# A cluster of this name may by now be someone else's: then its control plane lacks our mark, and nothing is removed.
# With Podman, kind gives each node a named volume, which outlasts its container.
_REMOVE = f"""
engine=$0 cluster=--filter=label={_CLUSTER_LABEL}=$1 mark=--filter=$2 flags=$3
ours=$("$engine" ps -aq "$cluster" "$mark") || exit
control_planes=$("$engine" ps -aq "$cluster" --filter=label=io.x-k8s.kind.role={CONTROL_PLANE}) || exit
[ -n "$ours" ] || [ -z "$control_planes" ] || exit 0
all=$("$engine" ps -aq "$cluster") || exit
[ -n "$all" ] || exit 0
volumes=$("$engine" inspect '--format={_OWN_VOLUME}' $all) || exit
"$engine" rm $flags $all || exit
for volume in $volumes; do "$engine" volume rm --force "$volume" || exit; done
"""


class KindProvider(Provider):
    name = "kind"
    defaults: ClassVar[Mapping[str, Any]] = {
        "nodes": [{"role": CONTROL_PLANE, "labels": {}, "taints": []}],
        "registry_mirrors": {},
        "insecure_registries": [],
    }

    def unavailable_reason(self, spec: ClusterSpec) -> str | None:
        if isinstance(self._users_engine, NoEngine):
            return None if _may_start_engine(spec) else f"it needs an engine and {self._users_engine.cause}"
        images = NodeImages(self._users_engine, self.programs, checked_settings(spec.options))
        return self._users_engine.why_no_nodes() or images.why_unavailable()

    def settings(self, spec: ClusterSpec) -> dict[str, Any]:
        settings = checked_settings(spec.options)
        if "kubernetes_version" in settings and settings.get("node_image", FROM_PACKAGES) == FROM_PACKAGES:
            settings["kubernetes_version"] = full_version(settings["kubernetes_version"])
        if settings.get("kind_config", {}).get("nodes"):
            settings["nodes"] = []  # not the default ones
        return settings

    def is_foreign(self, name: str) -> bool:
        engine = self._users_engine
        return isinstance(engine, Engine) and bool(engine.containers(f"label={_CLUSTER_LABEL}={name}"))

    def create(self, record: Record, spec: ClusterSpec) -> None:
        config = configuration.kind_config(record.settings, record.id)
        engine = self._engine_for(record, config, spec)
        if self.is_foreign(record.name):
            raise SeatrialError(
                f"The kind cluster {record.name} is no longer the one that we made; choose another name."
            )
        images = NodeImages(engine, self.programs, record.settings)
        has_route = not record.details["private"]
        for node in config["nodes"]:
            node["image"] = images.pull(str(node["image"])) if node.get("image") else images.provide(has_route)
        record.details["kubernetes"] = max(map(images.kubernetes_in, {node["image"] for node in config["nodes"]}))
        kind = find_kind(self.programs, record.details["kubernetes"])
        with contextlib.ExitStack() as stack:
            if configuration.needs_load_balancer(config):
                stack.enter_context(images.load_balancer(version_of(kind), has_route))
            startup = Startup(engine, record, config, spec.timeout)
            startup.run_kind(kind)
        containers = list(_container_states(record))
        record.details["start_order"] = engine.in_order_of_address(containers)
        if record.details["private"]:
            # Otherwise the engine would restart them itself, in any order, and so with other addresses.
            engine.run("update", "--restart=no", *containers, doing="Configuring the nodes' containers")
        # The nodes need some seconds more to become Ready, which these steps use.
        self._configure_registries(record)
        _start_load_balancer(record)
        self.load_base_image(record)
        record.images[BASE_IMAGE] = "built-in"
        client = client_for(record)
        startup.wait_until_ready(client)
        startup.label_and_taint_nodes(client, record.settings["nodes"])
        # Defaults are recorded too, so that a later request can be compared with it.
        record.settings.setdefault("kubernetes_version", client.version().removeprefix("v"))
        record.settings.setdefault("node_image", config["nodes"][0]["image"])

    def start(self, record: Record, spec: ClusterSpec) -> None:
        config = load_mapping(read_text(record.folder / CONFIG_FILE), CONFIG_FILE)
        if record.details["private"] and not _private_engine(record).is_running():
            self._start_private_engine(record, config)
        engine = _engine_of(record)
        engine.check()
        states = _container_states(record)
        if lost := [node for node in record.details["nodes"] if node not in states]:
            raise SeatrialError(f"The container of its node {lost[0]} has been deleted.")
        # An engine hands out the lowest free address, so the earlier order gives each container its earlier address.
        order = {name: place for place, name in enumerate(record.details.get("start_order", record.details["nodes"]))}
        for name in sorted(states, key=lambda name: order.get(name, len(order))):
            if states[name] != "running":
                engine.run("unpause" if states[name] == "paused" else "start", name, doing=f"Starting {name}")
        startup = Startup(engine, record, config, spec.timeout)
        if not record.kubeconfig.exists():
            flags = [f"--name={record.name}", f"--kubeconfig={record.kubeconfig}"]
            command = [find_kind(self.programs, record.details.get("kubernetes", "")), "export", "kubeconfig", *flags]
            run(command, doing="Writing the kubeconfig", env=engine.environment)
            startup.address_kubeconfig()
        startup.wait_after_restart(client_for(record))

    def condition(self, record: Record) -> Condition:
        """Raises where the user's engine is down, since nothing is known about the cluster then."""
        if record.details["private"] and not _private_engine(record).is_running():
            return "stopped"
        _engine_of(record).check()
        states = _container_states(record)
        if "running" not in states.values():
            return "stopped" if states else "gone"
        is_whole = states.keys() >= set(record.details["nodes"]) and set(states.values()) == {"running"}
        return "running" if is_whole else "partly running"

    def delete(self, record: Record) -> None:
        if record.details.get("private"):
            _private_engine(record).stop()
        elif "engine" in record.details:
            engine = _engine_of(record)
            try:
                engine.check()
            except NoEngine as error:
                advice = (
                    f"start it to have cluster {record.name} removed, or delete {record.folder} if it is gone for good"
                )
                raise NoEngine(error.cause, advice) from error
            run(_removal_command(engine, record), doing=f"Removing the containers of cluster {record.name}")

    def removal_commands(self, record: Record) -> list[list[str]]:
        if "engine" in record.details and not record.details["private"]:
            return [_removal_command(_engine_of(record), record)]
        if isinstance(self._users_engine, Engine) and not record.details.get("private"):
            return [_removal_command(self._users_engine, record)]
        return _private_engine(record).stop_commands()

    def load_archive(self, record: Record, archive: Path) -> None:
        node_store.load(_engine_of(record), record.details["nodes"], archive)

    def engine_image_id(self, reference: str) -> str:
        if isinstance(self._users_engine, NoEngine):
            raise NoEngine(self._users_engine.cause, f"start it to have {reference} loaded, or use image_archives")
        identity = self._users_engine.image_id(reference)
        if not identity:
            raise NoSuchImage(f"The engine has no image {reference}; build or pull it first.")
        return identity

    def load_engine_image(self, record: Record, reference: str) -> None:
        self.engine_image_id(reference)
        engine = present(self._users_engine if isinstance(self._users_engine, Engine) else None)
        with scratch_folder() as folder:
            archive = engine.save(reference, folder / "image.tar")
            self.load_archive(record, archive)
            # Podman calls an image that was built as shop:dev localhost/shop:dev, which no pod asks for.
            saved, wanted = list(images_in(archive)), full_reference(reference)
        if wanted not in saved:
            node_store.tag(_engine_of(record), record.details["nodes"], saved[0], wanted)

    def load_base_image(self, record: Record) -> None:
        """Assembled from this machine's busybox where that fits the nodes, else pulled for their platform."""
        engine = _engine_of(record)
        if sys.platform == "linux" and engine.check()["Arch"] == host_architecture():
            with contextlib.suppress(ProgramMissing):
                return super().load_base_image(record)
        if not engine.image_id(_PUBLIC_BUSYBOX):
            if not self.programs.allow_downloads:
                raise SeatrialError(
                    f"The engine lacks {_PUBLIC_BUSYBOX} and downloads are off; load that image into it."
                )
            engine.run("pull", "--quiet", engine.qualified(_PUBLIC_BUSYBOX), doing=f"Pulling {_PUBLIC_BUSYBOX}")
        self.load_engine_image(record, _PUBLIC_BUSYBOX)
        node_store.tag(engine, record.details["nodes"], full_reference(_PUBLIC_BUSYBOX), BASE_IMAGE)
        return None

    @cached_property
    def _users_engine(self) -> Engine | NoEngine:
        try:
            return users_engine(self.programs)
        except NoEngine as error:
            return error

    def _engine_for(self, record: Record, config: configuration.Config, spec: ClusterSpec) -> Engine:
        """Notes in the record where the cluster will be, before anything is there."""
        engine = self._users_engine
        if isinstance(engine, NoEngine) and not _may_start_engine(spec):
            raise engine
        record.details.update(private=isinstance(engine, NoEngine), nodes=configuration.node_names(record.name, config))
        record.save()
        if isinstance(engine, NoEngine):
            engine = self._start_private_engine(record, config)
        elif engine.remote_host:
            is_ipv6 = config["networking"].get("ipFamily") == "ipv6"
            config["networking"].setdefault("apiServerAddress", "::" if is_ipv6 else "0.0.0.0")
        elif engine.socket_path or not engine.endpoint:
            ports.check_free(config)
        record.details["engine"] = asdict(engine)
        record.save()
        return engine

    def _start_private_engine(self, record: Record, config: configuration.Config) -> Engine:
        mounts = [os.path.abspath(path) for path in configuration.mounted_paths(config) if os.path.exists(path)]
        with ports.held_for_private_engine(config) as listeners:
            return _private_engine(record).start(self.programs, listeners, mounts)

    def _configure_registries(self, record: Record) -> None:
        mirrors, plain = record.settings["registry_mirrors"], record.settings["insecure_registries"]
        for registry in sorted({*mirrors, *plain}):
            text = hosts_file(registry, mirrors.get(registry, []), registry in plain)
            for node in record.details["nodes"]:
                _write_on_node(record, node, f"{configuration.REGISTRY_FOLDER}/{registry}/hosts.toml", text)


def _start_load_balancer(record: Record) -> None:
    node = f"{record.name}-{CONTROL_PLANE}"
    for path, text in load_balancer.SYSTEMD_FILES.items():
        _write_on_node(record, node, path, text)
    enable = ["systemctl", "enable", "--now", load_balancer.UNIT]
    _engine_of(record).run("exec", node, *enable, doing=f"Starting {load_balancer.UNIT} on {node}")


def _write_on_node(record: Record, node: str, path: str, text: str) -> None:
    write = ["sh", "-c", 'mkdir -p "${0%/*}" && cat > "$0"', path]
    _engine_of(record).run("exec", "-i", node, *write, stdin=text, doing=f"Writing {path} on {node}")


def _may_start_engine(spec: ClusterSpec) -> bool:
    return bool(spec.options.get("private_engine")) and sys.platform == "linux" and not lack_of_privilege()


def _engine_of(record: Record) -> Engine:
    return recorded_engine(record.details["engine"])


def _container_states(record: Record) -> dict[str, str]:
    """Of the nodes that have our mark, and of their load balancer, which cannot carry one."""
    engine = _engine_of(record)
    nodes = engine.container_states(engine.mount_filter(*configuration.owner_mark(record.id)))
    balancer = [f"label={_CLUSTER_LABEL}={record.name}", "label=io.x-k8s.kind.role=external-load-balancer"]
    return {**nodes, **engine.container_states(*balancer)} if len(nodes) > 1 else nodes


def _private_engine(record: Record) -> PrivateEngine:
    return PrivateEngine(record.folder / "engine")


def _removal_command(engine: Engine, record: Record) -> list[str]:
    variables = [f"{name}={value}" for name, value in engine.environment.items()]
    mark = engine.mount_filter(*configuration.owner_mark(record.id))
    return ["env", *variables, "sh", "-c", _REMOVE, engine.program, record.name, mark, engine.REMOVE_FLAGS]
