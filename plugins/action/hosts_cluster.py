# SPDX-License-Identifier: GPL-3.0-or-later
"""The controller's part in a cluster on inventory hosts."""

from __future__ import annotations

import json
import os
import shutil
from typing import Any

from ..module_utils._base.errors import SeatrialError
from ..module_utils._base.yamlio import load_documents
from ..module_utils._clients.kube.client import KubeClient
from ..module_utils._cluster.addons.api import Addons
from ..module_utils._cluster.hosts import api
from ..module_utils._cluster.hosts.local_files import read_local_files
from ..module_utils._cluster.hosts.model import BUILT_IN_NETWORK, CONTROL_PLANE, WORKER
from ..module_utils._cluster.hosts.options import ARGUMENT_SPEC, checked_address, checked_packages, given_settings
from ..module_utils._cluster.hosts.phases import phases_after_preflight
from ..module_utils._cluster.hosts.run import Member, Run, RunFolder
from ..module_utils._cluster.sandbox.processes import identify
from ..plugin_utils._action import Arguments, SeatrialAction
from ..plugin_utils._ansible import plain, run_folder


class ActionModule(SeatrialAction):
    needs_connection = False

    def perform(self, args: Arguments) -> dict[str, Any]:
        args = self.validated(ARGUMENT_SPEC, args)
        if args["step"] == "begin":
            return self._begin(args)
        folder = RunFolder(args["run"] or "")
        run = folder.load()
        if args["step"] == "judge":
            api.preflight(run)
            folder.save(run)
            return {"changed": False}
        result = api.finish(run)
        shutil.rmtree(folder.path)
        if args["addons"] and run.state == "present" and result["verdict"] != "failed":
            self._install_addons(args, result)
        diff = {"diff": api.difference(run)} if self.diff_mode and result["verdict"] != "failed" else {}
        return {"changed": result["changed"], "result": result, **diff}

    def _begin(self, args: Arguments) -> dict[str, Any]:
        """Bad input is a failed result, like that of k8s_cluster with `fail_on: never`."""
        try:
            run = self._new_run(args)
            if run.state == "present":
                Addons(args, self.check_mode)  # so that a wrong name or a failed download changes no host
            shares = self._shares([member.host for member in run.members])
        except SeatrialError as error:
            return {"changed": False, "result": api.refusal(args["name"], str(error))}
        folder = RunFolder.create(run_folder())
        folder.save(run)
        return {"changed": False, "run": str(folder.path), "shares": shares, "phases": phases_after_preflight(run)}

    def _install_addons(self, args: Arguments, result: dict[str, Any]) -> None:
        try:
            is_reachable = result["nodes"] and os.path.exists(result["kubeconfig"])
            client = KubeClient.from_params({"kubeconfig": result["kubeconfig"]}) if is_reachable else None
            Addons(args, self.check_mode).install(client, result)
        except SeatrialError as error:
            result.update(verdict="failed", msg=str(error))
        result["text"] += "".join(f"\n{row['text']}" for row in result["addons"])

    def _new_run(self, args: Arguments) -> Run:
        given, members = given_settings(args), self._members(args["control_plane_group"], args["worker_group"])
        builds = args["state"] == "present"
        programs = self.resolve(args["programs_dir"], "programs_dir") if builds and args["programs_dir"] else None
        archives = [self.resolve(path, "image archive") for path in args["image_archives"] or () if builds]
        return Run(
            args["state"],
            given,
            members,
            read_local_files(programs, archives),
            network_manifest=self._manifest(args["network_plugin"]) if builds else "",
            check_mode=self.check_mode,
            ends_with_run=args["lifetime"] == "run",
            id=json.dumps(identify(os.getppid())),
            cache_dir=args["cache_dir"],
        )

    def _manifest(self, plugin: str | None) -> str:
        if not plugin or plugin == BUILT_IN_NETWORK:
            return ""
        path = self.find(plugin)
        if not path:
            raise SeatrialError(f"network_plugin is '{plugin}'; give {BUILT_IN_NETWORK}, or the path of a manifest.")
        text = self.read_text(path)
        objects = load_documents(text, str(path))
        if not objects or not all(isinstance(one, dict) and one.get("kind") for one in objects):
            raise SeatrialError(f"{path} is not a manifest of Kubernetes objects; give that of a network plugin.")
        return text

    def _members(self, control_plane_group: str, worker_group: str) -> list[Member]:
        groups = self.task_vars["groups"]
        planes, workers = (plain(groups.get(name, [])) for name in (control_plane_group, worker_group))
        if not planes:
            raise SeatrialError(
                f"The inventory has no host in the group {control_plane_group}; add one, or name the group of the "
                "control plane in cluster_setup_control_plane_group."
            )
        hosts = dict.fromkeys([*planes, *workers])
        return [self._member(host, host in planes, host in workers or not workers) for host in hosts]

    def _member(self, host: str, is_control_plane: bool, takes_pods: bool) -> Member:
        variables = self.task_vars["hostvars"][host]

        def own(name: str) -> Any:
            return plain(variables.get(f"cluster_setup_{name}")) or ""

        return Member(
            host,
            CONTROL_PLANE if is_control_plane else WORKER,
            takes_pods,
            reached_at=str(plain(variables.get("ansible_host")) or host),
            node_name=str(own("node_name")),
            node_address=own("node_address") and checked_address(host, own("node_address")),
            architecture=str(own("architecture")),
            packages=checked_packages(host, own("packages") or self._packages_for_all()),
        )

    def _packages_for_all(self) -> Any:
        """Those of the play or the role. The task's variables also hold its host's own, which are not for others."""
        name, own = "cluster_setup_packages", self.task_vars["hostvars"][self.task_vars["inventory_hostname"]]
        return [] if name in own else plain(self.templar.template(self.task_vars.get(name, [])))

    def _shares(self, hosts: list[str]) -> dict[str, list[str]]:
        """Each host of the play works on itself, and the first also on those that are not in the play."""
        batch = plain(self.task_vars["ansible_play_batch"])
        outside = [host for host in hosts if host not in batch]
        if outside and self.task_vars.get("ansible_limit"):
            raise SeatrialError(f"--limit leaves out {', '.join(outside)}; run without it, as every host takes part.")
        shares = {host: [host] if host in hosts else [] for host in batch}
        shares[batch[0]] += outside
        return shares
