#!/usr/bin/python
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: in_place
short_description: Start another module of this collection from its installed files (internal)
description:
  - Internal to the collection. It may change in any release, so do not use it in a playbook.
  - Ansible scans, packs and compiles all of a module's code for every task, which takes seconds. The action plugins
    use this module instead when a task runs on the controller without C(become).
  - If the installed files cannot be imported, it says so, and the action plugin runs the module in the usual way.
author: seatrial.k8s contributors
version_added: 1.0.0
"""

EXAMPLES = r"""
# It is never called from a playbook.
"""

RETURN = r""" # """

import sys

# Python puts the working directory first for a script on standard input, and the user's files are there.
sys.path[:] = [folder for folder in sys.path if folder]

import base64
import importlib
import io
import json
import types

# Ansible puts the arguments here. It packs nothing for a module of this kind, which it calls JSONARGS.
TASK_ARGUMENTS = r"""<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>"""
PACKAGE = "ansible_collections.seatrial.k8s"


def main() -> None:
    order = json.loads(TASK_ARGUMENTS)
    try:
        folders = {"ansible": [order["ansible"]], "ansible_collections": [], "ansible_collections.seatrial": []}
        for name, path in {**folders, PACKAGE: [order["collection"]]}.items():
            sys.modules[name] = types.ModuleType(name)
            sys.modules[name].__path__ = path
        sys.modules["ansible"].__file__ = f"{order['ansible']}/__init__.py"  # ansible-core 2.19 reads it on import
        module = importlib.import_module(f"{PACKAGE}.plugins.modules.{order['module']}")
    except Exception as error:  # nothing has run yet, so the usual way is safe to try
        reason = f"in_place is internal, and could not start a module ({error!r})."
        sys.stdout.write(json.dumps({"failed": True, "cannot_run_in_place": True, "msg": reason}))
        return
    settings = {name: value for name, value in order.items() if name.startswith("_ansible_")}
    settings["_ansible_module_name"] = f"seatrial.k8s.{order['module']}"
    arguments = {"ANSIBLE_MODULE_ARGS": {**json.loads(base64.b64decode(order["arguments"])), **settings}}
    # A module that is started by hand reads its arguments from standard input.
    sys.stdin = io.TextIOWrapper(io.BytesIO(json.dumps(arguments).encode()))
    module.main()


if __name__ == "__main__":
    main()
