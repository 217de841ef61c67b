# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: eggo
short_description: Use an eggo cluster file as the inventory of the hosts provider
description:
  - Puts C(masters) into the group C(control_plane) and C(workers) into C(workers), and turns the file's settings into
    variables of the role C(seatrial.k8s.cluster_setup). Keys that are not honoured are named in a warning.
  - The password is not stored in the inventory. Each connection reads it from the file, which may be vaulted.
  - The source is a small file that names the eggo file in O(file), or the eggo file itself. That needs a line with
    O(plugin), or this plugin in E(ANSIBLE_INVENTORY_ENABLED).
author: seatrial.k8s contributors
version_added: 1.1.0
options:
  plugin:
    description: Makes Ansible choose this plugin for the source.
    type: str
    choices: [seatrial.k8s.eggo]
  file:
    description: The eggo file. A relative path starts at the source's folder.
    type: str
"""

EXAMPLES = r"""
# inventory.yml, beside eggo's deploy.yaml
plugin: seatrial.k8s.eggo
file: deploy.yaml
"""

import os
import re
from typing import Any

from ansible import template
from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin
from ansible.utils.unsafe_proxy import wrap_var

from ..module_utils._base.errors import SeatrialError
from ..plugin_utils._eggo.cluster import CONTROL_PLANE, WORKERS, Cluster, read_cluster
from ..plugin_utils._eggo.document import parse, read_text

_OURS = re.compile(r"""(?:^|[{,])\s*["']?(?:cluster-id|username)["']?\s*:|seatrial\.k8s\.eggo""", re.MULTILINE)
# `string` keeps ansible-core before 2.19 from reading a password such as [1] as a list.
_PASSWORD = "{{ lookup('seatrial.k8s.eggo_password', eggo_file) | string }}"


class InventoryModule(BaseInventoryPlugin):
    NAME = "seatrial.k8s.eggo"

    def verify_file(self, path: str) -> bool:
        return os.path.isfile(path)

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        try:
            self._add(*self._read(os.path.abspath(path)))
            return
        except SeatrialError as error:
            message = str(error)
        raise AnsibleParserError(message)

    def _read(self, path: str) -> tuple[str, Cluster]:
        text = read_text(path, self.loader)
        if not _OURS.search(text):
            raise SeatrialError(f"{path} is not an eggo cluster file, as it has no cluster-id.")
        # Ansible goes on after a source that failed, and the role must not then build some other kind of cluster.
        self._set("all", {"cluster_setup_provider": "hosts"})
        source = parse(text, path)
        if named := source.text("file"):
            path = os.path.join(os.path.dirname(path), os.path.expanduser(named))
            if not os.path.isfile(path):
                raise source.error("file", f"names {path}, which does not exist")
            source = parse(read_text(path, self.loader), path)
        return path, read_cluster(source)

    def _add(self, path: str, cluster: Cluster) -> None:
        earlier = self.inventory.groups["all"].vars.get("eggo_file", path)
        if earlier != path:
            raise SeatrialError(f"{path} and {earlier} each describe a cluster: use one of them at a time.")
        self._set("all", {**cluster.variables, "eggo_file": path})
        for group in (CONTROL_PLANE, WORKERS):
            self.inventory.add_group(group)
        for name, host in cluster.hosts.items():
            for group in host.groups:
                self.inventory.add_host(name, group)
            self._set(name, host.variables)
            for variable in ("ansible_password", "ansible_become_password") if cluster.has_password else ():
                self.inventory.set_variable(name, variable, _trusted(_PASSWORD))
        if cluster.not_honoured:
            self.display.warning(f"These keys of {path} are not honoured: {', '.join(cluster.not_honoured)}.")

    def _set(self, owner: str, variables: dict[str, Any]) -> None:
        for name, value in variables.items():
            self.inventory.set_variable(owner, name, _never_templated(value))


def _never_templated(value: Any) -> Any:
    """Text without a brace is no template. It is trusted all the same, or listings would mark each value unsafe."""
    if isinstance(value, dict):
        return {key: _never_templated(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_never_templated(item) for item in value]
    if not isinstance(value, str):
        return value
    return wrap_var(value) if "{" in value else _trusted(value)


def _trusted(text: str) -> Any:
    """Before ansible-core 2.19, all text is."""
    return getattr(template, "trust_as_template", str)(text)
