# SPDX-License-Identifier: GPL-3.0-or-later
"""The option `addons`, for every provider."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..._base.durations import parse_duration
from ..._base.objects import Object
from ..._clients.helm.runner import Helm
from ..._clients.kube.client import KubeClient
from ..._clients.programs.api import ProgramMissing, ProgramSettings, find_program
from ..._judge.wording import listed
from . import manifests
from .catalog import Addon, chosen
from .images import images_of
from .install import install
from .plan import Plan, is_test_cluster, plan_for

_ObjectsFor = Callable[[KubeClient], list[Object]]


class Addons:
    """Create this before the cluster: an unknown name or a failed download then costs nothing."""

    def __init__(self, options: Mapping[str, Any], check_mode: bool) -> None:
        self._addons = chosen(options.get("addons"))
        self._check_mode, self._timeout = check_mode, parse_duration(options["timeout"])
        self._programs = ProgramSettings.from_params(options, check_mode)
        with ThreadPoolExecutor() as pool:
            self._downloaded = list(pool.map(self._download, self._addons))

    def install(
        self, client: KubeClient | None, result: Object, load_images: Callable[[list[str]], None] | None = None
    ) -> None:
        """Sets `addons` and `changed` in the cluster's result. `client` is None for a cluster that is not up yet."""
        plans = [
            plan_for(client, addon, objects_for(client)) if client and objects_for else None
            for addon, objects_for in zip(self._addons, self._downloaded)
        ]
        rows = [self._row(addon, plan) for addon, plan in zip(self._addons, plans)]
        result["changed"] = result["changed"] or any(row["changed"] for row in rows)
        if client and not self._check_mode:
            wanted = [plan for plan in plans if plan]
            if load_images and (images := images_of(obj for plan in wanted for obj in plan.objects)):
                load_images(images)
            install(client, wanted, self._timeout)
        result["addons"] = rows

    def _download(self, addon: Addon) -> _ObjectsFor | None:
        """None in check mode, for an add-on that is not in the cache."""
        try:
            folder = manifests.folder_of(addon, self._programs)
            if not addon.namespace:
                return lambda _: manifests.crds_in(folder)
            helm = Helm(find_program("helm", self._programs))
        except ProgramMissing:
            if self._check_mode:
                return None
            raise
        return lambda client: manifests.rendered(addon, folder, helm, client.version(), is_test_cluster(client))

    def _row(self, addon: Addon, plan: Plan | None) -> Object:
        changed, kept = not plan or bool(plan.missing), plan.kept if plan else []
        if plan and plan.crds_only:
            state, text = "crds_only", "does not run, because the cluster has no nodes. It brings only its CRDs, if any"
        elif plan and not plan.objects:
            state, text = "provided", f"is not installed, because the cluster has its own: {listed(kept)}"
        else:
            state, text = "present", f"{addon.version} {'would be' if self._check_mode and changed else 'is'} installed"
            text += f". These were there before, and are unchanged: {listed(kept)}" if kept else ""
        row = {"name": addon.name, "version": addon.version, "state": state, "changed": changed, "kept": kept}
        return {**row, "text": f"Add-on {addon.name} {text}."}
