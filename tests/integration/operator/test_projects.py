"""Generated projects under the real tools: Go, controller-gen, kubebuilder, ruff, mypy and a registry."""

import json
import re
import socket
import struct
import subprocess
import tarfile
import textwrap

import pytest
import yaml

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramSettings
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.build.golang import GoProject
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.build.python import PythonProject
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.build.source import Source
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.scaffold.kubernetes_types import BUILTIN_FIELDS
from support.declarations import declaration, many_apis
from support.engine import users_engine
from support.operators import (
    awkward,
    build,
    edit,
    files_in,
    go,
    kubebuilder,
    memcached,
    scaffold,
    stateful,
    write_format_1,
)
from support.programs import program
from support.registry import Registry

pytestmark = pytest.mark.slow

CHART = "charts/memcached-operator/generated"
ELF_MACHINES = {"arm64": 183, "riscv64": 243}


def drawn(language):
    return declaration(many_apis(10), language)


def passes(result):
    assert result["verdict"] == "passed", result["text"]
    return result


def manifests(dest):
    def load(path):
        # Go writes the number 1e-07, which PyYAML reads as text unless it has a point.
        return list(yaml.safe_load_all(re.sub(r"(?m)(: -?\d+)(e[-+]\d+)$", r"\1.0\2", path.read_text())))

    return {str(path): load(path) for path in dest.glob("config/**/*.yaml")}


def without_upstream_descriptions(value, upstream=False):
    """controller-gen copies the comments on Kubernetes' own types into a CRD, and the scaffold does not."""
    if isinstance(value, list):
        return [without_upstream_descriptions(item, upstream) for item in value]
    if not isinstance(value, dict):
        return value
    fields = set(value.get("properties", ()))
    upstream = upstream or "lastTransitionTime" in fields or fields in map(set, BUILTIN_FIELDS.values())
    return {
        key: without_upstream_descriptions(item, upstream or key in ("apiVersion", "kind"))
        for key, item in value.items()
        if not (upstream and key == "description")
    }


@pytest.mark.parametrize("language", ["go", "python"])
@pytest.mark.parametrize("declare", [awkward, stateful, drawn])
def test_the_code_passes_its_checks_and_its_generator_gives_our_manifests(tmp_path, language, declare):
    scaffold(tmp_path, declare(language))
    before, written = manifests(tmp_path), files_in(tmp_path)
    toolchain = GoProject if language == "go" else PythonProject
    project = toolchain(Source.at(str(tmp_path), ProgramSettings()), {}, ProgramSettings())
    project.test()
    project.generate()
    assert without_upstream_descriptions(manifests(tmp_path)) == without_upstream_descriptions(before)
    if language == "go" and declare is not drawn:
        assert go(tmp_path, "fmt", "./...") == ""
        go(tmp_path, "mod", "tidy")
        rewritten = {str(path) for path, content in files_in(tmp_path).items() if written.get(path) != content}
        assert {path for path in rewritten if "/crd" not in path} == set()


@pytest.mark.parametrize(
    ("language", "types", "field", "controller"),
    [
        (
            "go",
            "api/v1alpha1/memcached_types.go",
            '\tByHand []string `json:"byHand,omitempty"`\n',
            "internal/controller/memcached_controller.go",
        ),
        (
            "python",
            "memcached_operator/api/memcached_v1alpha1.py",
            "    by_hand: list[str] | None = None\n",
            "memcached_operator/controllers/memcached_v1alpha1.py",
        ),
    ],
    ids=["go", "python"],
)
def test_edits_by_hand_reach_the_chart_and_the_tag(tmp_path, language, types, field, controller):
    scaffold(tmp_path, memcached(language))
    first, again = (passes(build(tmp_path, run_tests=False)) for _ in range(2))
    assert (again["tag"], again["changed"]) == (first["tag"], False)

    edit(tmp_path / types, "later merges.\n", f"later merges.\n{field}")
    edit(tmp_path / controller, "resources=pods", "resources=pods;secrets")
    declared = memcached(language)
    declared["apis"][0]["spec"]["tier"] = {"type": "string"}
    assert passes(build(tmp_path, run_tests=False))["tag"] != first["tag"]
    assert not scaffold(tmp_path, declared).conflicts
    passes(build(tmp_path, run_tests=False))

    crd = (tmp_path / CHART / "crds/cache.example.com_memcacheds.yaml").read_text()
    assert "byHand:" in crd and "tier:" in crd
    assert "secrets" in (tmp_path / CHART / "role.yaml").read_text()


def test_the_generated_go_tests_still_pass_with_logic_and_a_conversion_by_hand(tmp_path):
    scaffold(tmp_path, stateful())
    controller, conversion = tmp_path / "internal/controller/audit_controller.go", "api/v1alpha1/store_conversion.go"
    logic = """secret := &corev1.Secret{}
        secret.Name, secret.StringData = obj.Name, map[string]string{"store": referencedBackup.Spec.Store}
        stale := &corev1.ConfigMap{}
        stale.Name = obj.Name
        err := errors.Join(children.Apply(ctx, r.Client, obj, secret), children.Delete(ctx, r.Client, obj, stale))
        return conditions.State{Progressing: true, Reason: "Auditing", RequeueAfter: time.Minute}, err"""
    edit(controller, "return conditions.Reconciled(), nil", logic)
    edit(controller, "import (", 'import (\n"example.com/stateful/internal/children"')
    seconds = """if src.Spec.Timeout != nil {
            dst.Spec.Timeout = &metav1.Duration{Duration: time.Duration(*src.Spec.Timeout) * time.Second}
        }
        //"""
    edit(tmp_path / conversion, "// YOUR CONVERSION GOES HERE", seconds)
    edit(tmp_path / conversion, "import (", 'import (\n"time"\nmetav1 "k8s.io/apimachinery/pkg/apis/meta/v1"')
    go(tmp_path, "test", "-trimpath", "-vet=off", "./api/...", "./internal/controller")


def test_a_go_project_of_format_1_passes_its_checks_after_the_update_with_its_edits(tmp_path):
    write_format_1(tmp_path, "go")
    controller = tmp_path / "internal/controller/memcached_controller.go"
    logic = """err = r.Get(ctx, client.ObjectKeyFromObject(obj), &corev1.ConfigMap{})
        if client.IgnoreNotFound(err) != nil {
            return conditions.Failed(obj.Status.Conditions, err), err
        }
        obj.Status.Selector += obj.Spec.Mine
        //"""
    edit(controller, "// YOUR LOGIC GOES HERE", logic)
    edit(controller, "resources=pods", "resources=pods;configmaps")
    field = '\tMine string `json:"mine,omitempty"`\n'
    edit(tmp_path / "api/v1alpha1/memcached_types.go", "later merges.\n", f"later merges.\n{field}")
    assert not scaffold(tmp_path, memcached()).conflicts
    passes(build(tmp_path))
    assert "mine:" in (tmp_path / CHART / "crds/cache.example.com_memcacheds.yaml").read_text()
    assert "configmaps" in (tmp_path / CHART / "role.yaml").read_text()


def test_kubebuilder_carries_on_in_the_project(tmp_path):
    scaffold(tmp_path, memcached())
    backup = ("--group=cache", "--version=v1alpha1", "--kind=Backup", "--make=false")
    kubebuilder(tmp_path, "create", "api", *backup, "--resource", "--controller")
    kubebuilder(tmp_path, "create", "webhook", *backup, "--defaulting")
    passes(build(tmp_path))
    assert "mbackup" in (tmp_path / CHART / "webhooks.yaml").read_text()
    assert "backups.cache.example.com" in subprocess.check_output(
        [program("kubectl"), "kustomize", tmp_path / "config/default"], text=True
    )
    assert (tmp_path / CHART / "crds/cache.example.com_backups.yaml").exists()
    assert "BackupReconciler" in (tmp_path / "cmd/main.go").read_text()
    assert scaffold(tmp_path, memcached()).changes == []


def test_a_compile_error_a_failing_test_and_an_unreachable_proxy_are_named(tmp_path, monkeypatch):
    dest, controller = tmp_path / "op", "internal/controller/memcached_controller.go"
    scaffold(dest, memcached())
    edit(dest / controller, "= seen.PodNames", "= missing")
    assert f"{controller} does not compile" in build(dest)["findings"][0]["summary"]
    edit(dest / controller, "= missing", "= nil")
    assert "TestMemcachedIsAvailableOnceItsPodsAre" in build(dest)["findings"][0]["summary"]

    monkeypatch.setenv("GOMODCACHE", str(tmp_path / "modules"))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        (finding,) = build(dest, go_proxy=proxy)["findings"]
    assert finding["code"] == "build-dependencies-unavailable" and proxy in finding["summary"]


def test_a_base_image_and_a_push_with_a_password(tmp_path):
    dest = tmp_path / "op"
    scaffold(dest, memcached())
    with Registry(tmp_path, tls=True, auth="password") as registry:
        registry.push_image("base", "1", config={"Env": ["FROM_BASE=yes"]})
        options = {
            "run_tests": False,
            "push": True,
            "image": f"{registry.address}/team/op",
            "base_image": f"{registry.address}/base:1",
            "registry_ca_cert": str(registry.ca_file),
            "registry_username": registry.username,
            "registry_password": registry.password,
        }
        pushed = passes(build(dest, **options))
        assert f"PUT /v2/team/op/manifests/{pushed['tag']}" in registry.requests()
        again = passes(build(dest, **options))
        assert (again["digest"], again["changed"]) == (pushed["digest"], False)
        absent = build(dest, **{**options, "base_image": f"{registry.address}/absent:1"})
        refused = build(dest, **{**options, "base_image": None, "registry_password": "wrong"})
    assert absent["findings"][0]["code"] == "base-image-unavailable"
    assert "could not be pushed" in refused["text"] and "401 Unauthorized" in refused["findings"][0]["summary"]


def test_cross_compiled_images_go_under_one_tag(tmp_path):
    scaffold(tmp_path / "op", memcached())
    with Registry(tmp_path) as registry:
        options = {"architectures": list(ELF_MACHINES), "image": f"{registry.address}/op", "push": True}
        result = passes(build(tmp_path / "op", run_tests=False, registry_insecure=True, **options))
        index = json.loads(subprocess.check_output([program("crane"), "manifest", "--insecure", result["image"]]))
    assert {entry["platform"]["architecture"] for entry in index["manifests"]} == set(ELF_MACHINES)
    for architecture, machine in ELF_MACHINES.items():
        with tarfile.open(result["archives"][architecture]) as archive:
            (layer,) = json.load(archive.extractfile("manifest.json"))[0]["Layers"]
            with tarfile.open(fileobj=archive.extractfile(layer)) as files:
                assert struct.unpack_from("<H", files.extractfile("manager").read(20), 18) == (machine,)


@pytest.mark.parametrize("language", ["go", "python"])
def test_the_users_engine_builds_the_dockerfile(tmp_path, language):
    dest = tmp_path / "op"
    scaffold(dest, memcached(language))
    passes(build(dest, run_tests=False))  # downloads, which the engine's network cannot
    with users_engine(tmp_path / "engine") as engine:
        first, again = (passes(build(dest, run_tests=False, builder="auto")) for _ in range(2))
        assert (first["builder"], again["tag"], again["changed"]) == ("engine", first["tag"], False)
        helped = engine.run("run", "--rm", "--network=none", first["image"], "--help")
        assert "leader-elect" in helped.stdout + helped.stderr
        edit(dest / "Dockerfile", "USER ", "ENV MINE=1\nUSER ")
        assert passes(build(dest, run_tests=False, builder="auto"))["tag"] != first["tag"]
        absent = build(dest, run_tests=False, builder="auto", base_image="localhost:1/absent:1")
    assert absent["findings"][0]["code"] == "base-image-unavailable"


def test_the_unit_tests_of_a_python_project_reach_no_cluster(tmp_path):
    """The kubeconfig names a socket of this test, to which nothing may connect."""
    dest = tmp_path / "project"
    scaffold(dest, memcached("python"))
    project = PythonProject(Source.at(str(dest), ProgramSettings()), {}, ProgramSettings())
    project.test()
    (dest / "tests/test_mine.py").write_text(
        textwrap.dedent("""
            import asyncio, pytest
            from memcached_operator.runtime.kube import Kube
            from memcached_operator.runtime.workload import POD
            from tests.testkit import FakeKube

            def test_mine():
                kube = FakeKube()
                stored = kube.add(POD, {"metadata": {"name": "a"}})
                asyncio.run(kube.replace(POD, {"metadata": {"name": "a"}, "spec": 1}))
                assert stored["spec"] == 1
                assert kube.client.config.cluster.server.endswith(".invalid")
                with pytest.raises(Exception, match="onfig"):
                    Kube().client
        """)
    )
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        config = {
            "clusters": [{"name": "a", "cluster": {"server": f"http://127.0.0.1:{server.getsockname()[1]}"}}],
            "users": [{"name": "a", "user": {"token": "a"}}],
            "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
            "current-context": "a",
        }
        (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
        go(dest, "-m", "pytest", "-q", program=project._tools, KUBECONFIG=str(tmp_path / "kubeconfig"), PYTHONPATH="")
        with pytest.raises(BlockingIOError):
            server.accept()
