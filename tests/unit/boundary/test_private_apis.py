"""Ansible's private APIs are used in one file on each side of the boundary."""

import ast

import pytest
from ansible.module_utils.basic import AnsibleModule
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.action import ActionBase
from ansible.plugins.callback.default import CallbackModule

from support.ansible_runs import ROOT

ADAPTERS = {"plugin_utils/_ansible.py", "module_utils/_base/module.py"}
CLASSES = (ActionBase, AnsibleModule, CallbackModule, DataLoader)
SET_ON_INSTANCES = {"_task", "_loader", "_templar", "_connection", "_display", "_play_context", "_shared_loader_obj"}
PRIVATE = SET_ON_INSTANCES | {name for kind in CLASSES for name in dir(kind) if name[0] == "_" and name[1] != "_"}
OF_ANSIBLES_OBJECTS = {"_shell", "_vault", "_role", "_role_path", "_result", "_host", "_diff", "_ds", "_FILE_CACHE"}


def private_uses(source):
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, (ast.Import, ast.ImportFrom)) and not getattr(node, "level", 0):
            paths = [f"{getattr(node, 'module', '')}.{alias.name}".strip(".") for alias in node.names]
            yield from (path for path in paths if path.startswith("ansible.") and "._" in path)
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
            yield from {node.attr} & (PRIVATE | OF_ANSIBLES_OBJECTS)
        elif isinstance(node, ast.ClassDef) and is_plugin(node):
            for inner in ast.walk(node):
                yield from {getattr(inner, field, None) for field in ("attr", "name", "id")} & PRIVATE


def is_plugin(node):
    names = [node.name, *map(ast.unparse, node.bases)]
    return any(name.endswith(("Module", "Action", "ActionBase")) for name in names)


def test_no_other_file_uses_a_private_api():
    files = {str(path.relative_to(ROOT / "plugins")): path for path in (ROOT / "plugins").rglob("*.py")}
    uses = {name: set(private_uses(path.read_text())) for name, path in files.items()}
    assert {name for name, used in uses.items() if used} == ADAPTERS, {
        name: used for name, used in uses.items() if used
    }


@pytest.mark.parametrize(
    "source",
    [
        "class ActionModule(SeatrialAction):\n def perform(self): return self._task.args",
        "class ActionModule(SeatrialAction):\n _requires_connection = False",
        "class Quiet(AnsibleModule):\n def _log_invocation(self): ...",
        "action.loader._vault",
        "from ansible._internal import _datatag",
        "from ansible.module_utils.basic import _load_params",
    ],
)
def test_a_use_is_found(source):
    assert list(private_uses(source))
