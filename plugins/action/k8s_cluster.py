# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

import os

from ansible.module_utils.common.validation import check_type_list
from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._base.yamlio import load_mapping
from ..module_utils._cluster.runs import describe_controller
from ..plugin_utils._action import Arguments, SeatrialAction
from ..plugin_utils._role_options import CLUSTER_OPTIONS


class ActionModule(SeatrialAction):
    module = "k8s_cluster"
    label = "cluster"

    def prepare(self, args: Arguments) -> Arguments:
        if args.get("provider") == "existing":
            return args
        if args.get("state", "present") == "present" and (
            unused := [name for name in CLUSTER_OPTIONS if args.get(name)]
        ):
            self.warn(
                f"A new cluster is used, so these options are not: {', '.join(unused)}. "
                "To use the cluster that they name, set the provider to existing."
            )
        # An action runs in a worker, whose parent is the ansible-playbook process.
        args["controller"] = describe_controller(os.getppid(), local=not self.remote, remember=not self.check_mode)
        if args.get("state", "present") == "present" and not boolean(args.get("remote_src"), strict=False):
            args["image_archives"] = [self._archive(str(path)) for path in _paths(args.get("image_archives"))]
            if isinstance(path := args.get("kind_config"), str):
                args["kind_config"] = load_mapping(self.read_text(self.resolve(path, "kind configuration")), path)
        return args

    def _archive(self, path: str) -> str:
        if self.check_mode and not self.find(path):
            return path  # an earlier task may be the one to build it
        return self.carry(self.resolve(path, "image archive"))


def _paths(value: object) -> list[object]:
    return list(check_type_list(value)) if isinstance(value, (str, list)) and value else [value] if value else []
