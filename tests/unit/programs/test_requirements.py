"""The Python packages that the collection needs."""

import ast
import os
import re
import subprocess
import sys
from importlib.metadata import packages_distributions

from support.ansible_runs import ROOT

WITHOUT_RATTLER = """
import importlib, pkgutil, sys
sys.modules["rattler"] = None
from ansible_collections.seatrial.k8s.plugins import modules
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs import api, cache, conda

for module in pkgutil.iter_modules(modules.__path__):
    importlib.import_module(f"{modules.__name__}.{module.name}")
settings = api.ProgramSettings(cache_dir=sys.argv[1])

def fill(folder):
    (folder / "bin").mkdir()
    (folder / "bin/etcd").touch()

cache.cached("conda/" + cache.entry_name([api.PROGRAMS["etcd"].conda, conda.host_platform()]), "etcd", settings, fill)
for name in ("helm", "etcd", "coredns"):
    try:
        print(api.find_program(name, settings))
    except api.ProgramMissing as error:
        print(error)
"""


def test_every_imported_package_is_declared():
    imported = set()
    for path in (ROOT / "plugins").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    needed = {providers[name][0] for name in imported - {*sys.stdlib_module_names, "ansible"}}
    declared = re.findall(r"^[\w-]+", (ROOT / "requirements.txt").read_text(), re.MULTILINE)
    needed |= {"pysocks", "yamale", "yamllint"}  # urllib3 imports the first, and the others run as programs
    assert {name.lower().replace("_", "-") for name in needed} == {name.lower() for name in declared}


def test_only_a_download_needs_py_rattler(tmp_path):
    helm = tmp_path / "helm"
    helm.write_text("#!/bin/sh\necho v3.19.0\n")
    helm.chmod(0o755)
    environment = {**os.environ, "PATH": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", WITHOUT_RATTLER, str(tmp_path / "cache")]
    on_path, cached, missing = subprocess.check_output(command, env=environment, text=True).splitlines()
    assert on_path == str(helm) and cached.endswith("/bin/etcd")
    assert "pip install py-rattler" in missing
