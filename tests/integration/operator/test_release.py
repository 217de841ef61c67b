"""A project's way to a release, by the commands of its Makefile and under the real validators."""

import itertools
import os
import subprocess

import pytest
import yaml

from support.bundles import problems_of
from support.engine import users_engine
from support.operators import awkward, edit, files_in, memcached, redis, scaffold, stateful
from support.programs import program
from support.registry import Registry

WORKFLOW = ".github/workflows/prove.yml"


def make(dest, *words):
    done = subprocess.run(
        ["make", "-C", dest, *words], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_editing_the_declaration_updates_the_project_and_no_playbook_undoes_that(run_module, tmp_path):
    dest = tmp_path / "my operator"
    scaffold(dest, memcached())
    edit(dest / "operator.yml", "maximum: 9", "maximum: 20")
    saved = b"\xef\xbb\xbf" + (dest / "operator.yml").read_bytes().replace(b"\n", b"\r\n")
    (dest / "operator.yml").write_bytes(saved)
    assert "api/v1alpha1/memcached_types.go" in make(dest, "update")
    assert "maximum: 20" in (dest / "bundle/manifests/cache.example.com_memcacheds.yaml").read_text()
    assert (dest / "operator.yml").read_bytes() == saved
    before = files_in(dest)
    assert "operator.yml was edited" in run_module("operator_scaffold", dest=str(dest), **memcached())["msg"]
    assert files_in(dest) == before


@pytest.mark.slow
def test_a_build_follows_an_edited_declaration_and_names_a_mistake_in_it(run_playbook, tmp_path):
    dest, variables = tmp_path / "op", {"operator_build_dest": "op"}
    scaffold(dest, memcached("python"))
    edit(dest / "operator.yml", "maximum: 9", "maximum: 20")
    assert "+  " in run_playbook("seatrial.k8s.operator", "--check", "--diff", variables=variables).stdout
    edit(dest / "operator.yml", "maximum: 20", "maximun: 20")
    done = run_playbook("seatrial.k8s.operator", variables=variables)
    assert done.returncode and "operator.yml: The declaration is invalid" in done.stdout


def test_make_bundle_takes_the_variables_of_operator_sdk(tmp_path):
    scaffold(tmp_path, memcached())
    release = ["VERSION=1.2.0", "IMG=localhost:5000/op:abc", "CHANNELS=fast,stable", "DEFAULT_CHANNEL=stable"]
    make(tmp_path, "--assume-old=manifests", "bundle", *release)
    text = (tmp_path / "bundle/manifests/memcached-operator.clusterserviceversion.yaml").read_text()
    assert "name: memcached-operator.v1.2.0\n" in text and " image: localhost:5000/op:abc\n" in text
    assert "channels.v1=fast,stable\n" in (tmp_path / "bundle.Dockerfile").read_text()
    commands = make(tmp_path, "--dry-run", "docker-build", "deploy", "bundle-build", "bundle-push", *release)
    assert "--tag localhost:5000/op:abc ." in commands and "repository=localhost:5000/op,image.tag=abc" in commands
    assert commands.count(" memcached-operator-bundle:v1.2.0") == 2
    assert "repository=mine,image.tag=7" in make(tmp_path, "--dry-run", "deploy", "IMAGE=mine", "TAG=7")


@pytest.mark.slow
def test_the_bundles_image_is_built_and_pushed(tmp_path):
    scaffold(tmp_path / "op", memcached())
    docker = program("docker")
    program("docker-registry")  # downloads, which the engine's network cannot
    with users_engine(tmp_path / "engine") as engine, Registry(tmp_path) as registry:
        base = f"{registry.address}/op"
        make(tmp_path / "op", "bundle-build", "bundle-push", f"IMAGE_TAG_BASE={base}", f"CONTAINER_TOOL={docker}")
        assert "PUT /v2/op-bundle/manifests/v0.1.0" in registry.requests()
        container = engine.run("create", "--network=none", f"{base}-bundle:v0.1.0", "unused").stdout.strip()
        for folder in ("manifests", "metadata"):
            engine.run("cp", f"{container}:/{folder}", str(tmp_path / folder))
            assert files_in(tmp_path / folder) == files_in(tmp_path / "op/bundle" / folder)


@pytest.mark.parametrize("language", ["go", "python"])
def test_the_workflow_passes_actionlint_and_needs_nothing_that_a_fork_lacks(tmp_path, language):
    scaffold(tmp_path, memcached(language))
    done = subprocess.run([program("actionlint"), tmp_path / WORKFLOW], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "")
    text = (tmp_path / WORKFLOW).read_text()
    assert "vars." not in text and "secrets." not in text
    workflow = yaml.safe_load(text)
    install = next(step["run"] for step in workflow["jobs"]["prove"]["steps"] if "run" in step)
    variables = {**os.environ, **workflow["env"]}
    unset = subprocess.run(["bash", "-ec", install], env=variables, capture_output=True, text=True, check=False)
    assert unset.returncode and f"set it at the top of {WORKFLOW}" in unset.stderr


@pytest.mark.parametrize("language", ["go", "python"])
def test_the_bundle_runs_the_same_pod_as_the_chart_with_the_same_permissions(helm_path, tmp_path, language):
    scaffold(tmp_path, redis(language))
    rendered = subprocess.check_output([helm_path, "template", "redis-operator", tmp_path / "charts/redis-operator"])
    objects = [obj for obj in yaml.safe_load_all(rendered) if obj]
    (charts,) = [obj for obj in objects if obj["kind"] == "Deployment"]
    csv = yaml.safe_load((tmp_path / "bundle/manifests/redis-operator.clusterserviceversion.yaml").read_text())

    def essence(deployment):
        pod = deployment["spec"]["template"]["spec"]
        left_to_olm = ("args", "env", "imagePullPolicy", "ports", "volumeMounts")
        container = {key: value for key, value in pod["containers"][0].items() if key not in left_to_olm}
        return {**pod, "containers": container, "volumes": None}

    def grants(roles):
        rules = (rule for role in roles for rule in role.get("rules", ()))
        return {one for rule in rules for one in itertools.product(rule["apiGroups"], rule["resources"], rule["verbs"])}

    install = csv["spec"]["install"]["spec"]
    assert essence(install["deployments"][0]) == essence(charts)
    assert grants([*install["permissions"], *install["clusterPermissions"]]) == grants(objects)


@pytest.mark.slow
@pytest.mark.parametrize("language", ["go", "python"])
@pytest.mark.parametrize("declared", [memcached, redis, awkward, stateful])
def test_the_operator_frameworks_validators_miss_only_an_icon(tmp_path, declared, language):
    scaffold(tmp_path, declared(language))
    edit(tmp_path / "bundle/metadata/annotations.yaml", ": alpha", ": stable")
    (problem,) = problems_of(tmp_path / "bundle")
    assert problem.startswith("Warning") and "Icon not specified" in problem


@pytest.mark.slow
def test_the_validators_do_refuse_a_wrong_bundle(tmp_path):
    scaffold(tmp_path, redis())
    csv = tmp_path / "bundle/manifests/redis-operator.clusterserviceversion.yaml"
    edit(csv, "supported: false", "supported: true")
    assert any(line.startswith("Error") and "conversionCRDs" in line for line in problems_of(tmp_path / "bundle"))
