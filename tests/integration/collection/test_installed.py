"""The example trial as a new user runs it."""

import json
import os
import subprocess
import sys
import uuid

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramSettings
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.conda import conda_prefix
from support.ansible_runs import ROOT, ansible_environment
from support.cluster import k8s_cluster
from support.installs import build_package, clean_clone, install_collection, succeed

STAGES = ["lint", "render", "images", "preflight", "explore", "install", "health", "test", "scenarios", "uninstall"]


def assert_passed(folder):
    report = json.loads((folder / "reports/report.json").read_text())
    assert (report["verdict"], report["findings"]) == ("passed", [])
    assert [stage["name"] for stage in report["stages"] if stage["status"] == "passed"] == STAGES
    return report


def virtual_environment(folder, python_version, *packages):
    prefix = conda_prefix([f"python={python_version}"], ProgramSettings.from_params({}))
    succeed(prefix / "bin/python", "-m", "venv", folder)
    succeed(folder / "bin/pip", "install", "--quiet", *packages, "-r", ROOT / "requirements.txt")
    return folder / "bin"


def on_existing(kubeconfig, namespace):
    variables = {"cluster_setup_provider": "existing", "cluster_setup_kubeconfig": kubeconfig}
    return {**variables, "chart_install_release_namespace": namespace}


@pytest.mark.slow
def test_from_a_built_package_on_a_cluster_of_its_own(run_playbook, tmp_path):
    env = install_collection(build_package(tmp_path), tmp_path / "collections")
    name = f"package-{uuid.uuid4().hex[:6]}"

    done = run_playbook(
        "seatrial.k8s.trial", variables={"cluster_setup_provider": "embedded", "cluster_setup_name": name}, env=env
    )

    assert done.returncode == 0, done.stdout
    assert assert_passed(tmp_path)["cluster"]["outcome"] == "removed"
    assert k8s_cluster(name=name, state="status")["state"] == "absent"
    assert "Verdict: passed" in done.stdout
    assert '{"' not in done.stdout


@pytest.mark.slow
def test_make_trial_in_a_fresh_clone(tmp_path):
    clone = clean_clone(tmp_path / "fresh clone")
    env = {name: value for name, value in os.environ.items() if not name.startswith(("ANSIBLE_", "MAKE", "PYTHONPATH"))}
    arguments = f"ARGS=-e cluster_setup_provider=embedded -e cluster_setup_name=make-{uuid.uuid4().hex[:6]}"

    printed = succeed("make", "trial", f"PYTHON={sys.executable}", arguments, cwd=clone, env=env)

    assert_passed(clone)
    assert "reports/report.md" in printed
    assert succeed("git", "status", "--porcelain", cwd=clone) == ""


@pytest.mark.slow
@pytest.mark.parametrize(("python", "ansible"), [("3.10", "ansible-core==2.16.*"), ("3.13", "ansible-core")])
def test_from_a_git_url_on_the_oldest_and_newest_ansible(python, ansible, kubeconfig, namespace, tmp_path):
    programs = virtual_environment(tmp_path / "venv", python, ansible)
    source = f"git+file://{clean_clone(tmp_path / 'clone')}"
    env = install_collection(source, tmp_path / "collections", programs / "ansible-galaxy")
    env = ansible_environment({**env, "ANSIBLE_STDOUT_CALLBACK": "seatrial.k8s.brief"})
    command = (
        programs / "ansible-playbook",
        "seatrial.k8s.trial",
        "-e",
        json.dumps(on_existing(kubeconfig, namespace)),
    )

    printed = succeed(*command, cwd=tmp_path, env=env, stderr=subprocess.STDOUT)

    assert_passed(tmp_path)
    # 2.16 warns about the task by which it checks any role's arguments.
    assert "WARNING" not in printed.replace("[DEPRECATION WARNING]: Using a mapping for `action`", "")


@pytest.mark.slow
def test_modules_run_on_python_3_9(run_playbook, kubeconfig, namespace, tmp_path):
    python = virtual_environment(tmp_path / "venv", "3.9") / "python"
    variables = {**on_existing(kubeconfig, namespace), "ansible_python_interpreter": python}

    trial = run_playbook("seatrial.k8s.trial", variables=variables)

    assert trial.returncode == 0, trial.stdout
    assert_passed(tmp_path)
