"""After Ctrl-C or a kill at any moment, the next run works."""

import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import time

import pytest

from support.ansible_runs import ansible_environment
from support.charts import MESSAGE, crd, deployment, found, hook, write_chart

MODULE = "ansible_collections.seatrial.k8s.plugins.modules.helm_verify"
TRIAL = "install health test uninstall"


@pytest.fixture
def start(options, tmp_path):
    """The module as a process group of its own, as Ansible's worker is."""
    processes = []

    def run(stages, **more):
        arguments = {"ANSIBLE_MODULE_ARGS": {**options, "stages": stages.split(), **more}}
        (tmp_path / "arguments.json").write_text(json.dumps(arguments, default=str))
        env = ansible_environment()
        command = [sys.executable, "-m", MODULE, tmp_path / "arguments.json"]
        env["PYTHONPATH"] = env["ANSIBLE_COLLECTIONS_PATH"]
        processes.append(subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True, start_new_session=True))
        return processes[-1]

    yield run
    for process in processes:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        process.stdout.close()


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.1)


@pytest.mark.parametrize("victim", [os.killpg, os.kill], ids=["with Helm", "leaving Helm running"])
def test_our_own_pending_release_is_repaired(start, verify, chart, names, victim):
    write_chart(chart, MESSAGE, hook("pre-install", "slow", "sleep 600"))
    process = start("install")
    wait_for(lambda: names("pods"), process)
    victim(process.pid, signal.SIGKILL)
    process.wait()
    write_chart(chart, MESSAGE)
    result = verify("preflight install health")
    assert not found(result, "error") and result["release"]["status"] == "deployed", result["text"]


def test_anothers_pending_upgrade_of_our_release_is_left_alone(verify, chart, names, helm_path, kubeconfig, place):
    write_chart(chart, MESSAGE, hook("pre-upgrade", "slow", "sleep 600"))
    verify("install")
    with subprocess.Popen([helm_path, "upgrade", "demo", chart, "-n", place, "--kubeconfig", kubeconfig]) as theirs:
        wait_for(lambda: names("pods"), theirs)
        result = verify("install")
        theirs.kill()
    assert (found(result), result["release"]["status"]) == ({("release-busy", "demo")}, "pending-upgrade")


def test_ctrl_c_cleans_up_a_trial(start, chart, names, namespace_stands):
    write_chart(chart, deployment(), hook("post-install", "slow", "sleep 600"))
    process = start("install health", throwaway=True)
    wait_for(lambda: "slow" in names("pods"), process)
    os.killpg(process.pid, signal.SIGINT)
    assert "was interrupted" in process.communicate()[0]
    assert not names("pods,deployments,secrets,configmaps") and not namespace_stands()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_the_next_trial_works_after_a_signal_at_a_random_moment(
    start, verify, chart, place, kubectl, names, namespace_stands, helm_path, helm4_path, seed
):
    chance, binary = random.Random(seed), (helm_path, helm4_path)[seed % 2]
    files = {"crds/widget.yaml": crd(f"{place}.example.com")}
    write_chart(chart, MESSAGE, deployment(), hook("post-install", "setup"), hook("test", "probe"), files=files)
    process = start(TRIAL, binary_path=binary)
    wait_for(namespace_stands, process)
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(chance.uniform(0, 9))
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGTERM]))
    process.wait()

    result = verify(TRIAL, binary_path=binary)
    assert result["verdict"] == "passed", result.get("msg") or result["text"]
    assert not names("pods,deployments,secrets,configmaps") and not namespace_stands()
    assert place not in kubectl("get", "crds", "-o", "name")
