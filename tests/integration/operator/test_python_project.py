"""A Python project with its user's code in it, under ruff, mypy and its own tests."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import yaml

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramSettings
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.build.python import PythonProject
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.build.source import Source
from support.operators import edit, files_in, memcached, scaffold, stateful, write_format_1

# Tests that run inside a generated project, where kopf and lightkube are installed.
INSIDE = Path(__file__).with_name("python_project")
CONTROLLER = "memcached_operator/controllers/memcached_v1alpha1.py"


def checks_pass(dest):
    project = PythonProject(Source.at(str(dest), ProgramSettings()), {}, ProgramSettings())
    project.generate()
    project.test()


def block(text, depth):
    return textwrap.indent(textwrap.dedent(text).strip("\n"), "    " * depth)


def edit_as_a_user(dest):
    logic = """
        kind = Kind("", "v1", "ConfigMap", "configmaps")
        if live := await self.kube.get(kind, obj.namespace, obj.name):
            await self.kube.set_fields(kind, live, {"/data": {"pods": ",".join(seen.pod_names)}})
        else:
            metadata = {"name": obj.name, "namespace": obj.namespace, "ownerReferences": [reference(obj.body)]}
            await self.kube.create(kind, {"metadata": metadata})
    """
    controller = dest / CONTROLLER
    edit(controller, "        # YOUR LOGIC GOES HERE, if a Memcached needs more than its pods.", block(logic, 2))
    edit(controller, "from ..runtime.models", "from ..runtime.kube import reference\nfrom ..runtime.models")
    edit(controller, "import Body, Resource", "import Body, Kind, Resource")
    edit(controller, "        seen = await", '        desired.container["workingDir"] = "/"\n        seen = await')
    edit(controller, "resources=services", "resources=services;configmaps")
    edit(controller, "verbs=create\n", "verbs=create\n# +kubebuilder:rbac:groups=core,resources=nodes,verbs=get\n")
    edit(dest / "memcached_operator/api/memcached_v1alpha1.py", "merges.\n", "merges.\n    mine: str | None = None\n")
    edit(dest / "memcached_operator/runtime/workload.py", '"IfNotPresent"', '"Always"')
    edit(dest / "pyproject.toml", '"PyYAML"]', '"PyYAML", "yarl"]')
    with (dest / "memcached_operator/runtime/kube.py").open("a") as client:
        client.write("\n    async def mine(self) -> None:\n        pass\n")
    with (dest / "tests/test_memcached_v1alpha1_controller.py").open("a") as tests:
        tests.write(
            textwrap.dedent("""

                def test_mine() -> None:
                    cluster = Cluster()
                    cluster.reconcile()
                    assert "ConfigMap" in [kind.kind for kind, _, _ in cluster.kube.objects]
            """)
        )


def test_a_project_of_format_1_updates_with_its_edits(tmp_path):
    old, fresh = tmp_path / "old", tmp_path / "fresh"
    write_format_1(old, "python")
    scaffold(fresh, memcached("python"))
    edit_as_a_user(old)
    edit_as_a_user(fresh)
    assert not scaffold(old, memcached("python")).conflicts
    assert files_in(old) == files_in(fresh)


# Each is the only optional part in its project. The text is what shows that the part was written.
ONE_PART = {
    "class Config": {"workload": {"config": [{"name": "a", "mount": "/a", "files": {"a": "b"}}]}},
    "class GeneratedSecret": {"workload": {"secrets": [{"name": "a", "env": "A"}]}},
    "class EmptyDir": {"workload": {"volumes": [{"name": "a", "mount": "/a", "ephemeral": True}]}},
    "class DisruptionBudget": {"workload": {"disruption_budget": {"maxUnavailable": 1}}},
    "class StatefulSet": {"workload": {"kind": "StatefulSet"}},
    "class Job(": {"workload": {"kind": "Job"}},
    "class JobVolume": {"workload": {"kind": "Job", "volumes": [{"name": "a", "mount": "/a"}]}},
    "def _ports": {"workload": {"ports": [{"name": "a", "port": 8080}]}},
    "self.pod)": {"workload": {"node_selector_from": "labels"}},
    "def finalize": {"finalizer": True},
    "def serve_defaulting": {"webhooks": ["defaulting"]},
    "def serve_validation": {"webhooks": ["validation"]},
    "EVENT =": {"scope": "Cluster"},
}


def runtime_of(dest, workload=None, **more):
    api = {"group": "a", "version": "v1", "kind": "Thing", **more}
    api["spec"] = {"labels": {"type": "object", "additionalProperties": {"type": "string"}}}
    api.update({"workload": {"image": "busybox", **workload}} if workload else {})
    scaffold(dest, {"language": "python", "name": "one", "domain": "example.com", "apis": [api]})
    return "".join(path.read_text() for path in dest.glob("*/runtime/*.py"))


@pytest.mark.parametrize("part", ONE_PART)
def test_a_part_of_the_runtime_is_written_only_where_it_is_used_and_stands_alone(tmp_path, part):
    assert part not in runtime_of(tmp_path / "without", workload={"port": 8080})
    assert part in runtime_of(tmp_path / "with", **ONE_PART[part])
    for command in (["check", "."], ["format", "--diff", "one_operator/runtime"]):
        argv = [sys.executable, "-m", "ruff", *command, "--no-cache"]
        done = subprocess.run(argv, cwd=tmp_path / "with", capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
def test_a_project_of_format_1_passes_its_checks_before_and_after_the_update(tmp_path):
    write_format_1(tmp_path, "python")
    edit_as_a_user(tmp_path)
    checks_pass(tmp_path)
    assert not scaffold(tmp_path, memcached("python")).conflicts
    checks_pass(tmp_path)


@pytest.mark.slow
def test_the_generated_tests_still_pass_with_logic_and_a_conversion_by_hand(tmp_path):
    scaffold(tmp_path, stateful("python"))
    audit, conversion = (tmp_path / "stateful_operator" / name for name in ("controllers", "conversions"))
    logic = """
        secret = {"metadata": {"name": obj.name}, "stringData": {"backup": obj.spec.backup}}
        await self.kube.apply(self.owns[0], secret, owner=obj.body)
        await self.kube.delete(self.owns[1], obj.name, owner=obj.body)
        return State(RECONCILED.reason, "Audited.", available=True, requeue_after=60)
    """
    edit(audit / "audit_v1.py", "        return RECONCILED", block(logic, 2))
    seconds = """
        if "timeout" in source["spec"]:
            converted["spec"]["timeout"] = f"{source['spec']['timeout']}s"
    """
    edit(conversion / "store_v1alpha1.py", "    # YOUR CONVERSION", f"{block(seconds, 1)}\n    # YOUR CONVERSION")
    for test in INSIDE.glob("*.txt"):
        (tmp_path / "tests" / test.stem).write_text(test.read_text())
    checks_pass(tmp_path)


@pytest.mark.slow
def test_every_shape_of_workload_passes_its_checks(tmp_path):
    scaffold(tmp_path, {"language": "python", **yaml.safe_load((INSIDE / "workloads.yml").read_text())})
    checks_pass(tmp_path)
