"""Runs that are interrupted or killed, at seeded random moments."""

import contextlib
import os
import random
import signal
import subprocess
import time

import pytest

from support.ansible_runs import ansible_environment, playbook_command
from support.cluster import k8s_cluster
from support.hosts import CACHE, processes, wait_until


@contextlib.contextmanager
def running(name, lifetime, folder):
    """A playbook that has begun to create the cluster, and then waits."""
    tasks = [
        {"seatrial.k8s.k8s_cluster": {"name": name, "provider": "embedded", "egress": False, "lifetime": lifetime}},
        {"ansible.builtin.command": f"touch {folder}/up"},
        {"ansible.builtin.command": "sleep 600"},
    ]
    command = playbook_command([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}], cwd=folder)
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    playbook = subprocess.Popen(command, env=ansible_environment(), start_new_session=True, **quiet)
    try:
        wait_until((CACHE / "clusters" / name / "record.json").exists)
        yield playbook
    finally:
        kill(family_of(playbook.pid))
        playbook.wait()


def family_of(pid):
    parents = {child: parent for child, (parent, _) in processes().items()}
    family = [pid]
    for member in family:
        family += [child for child, parent in parents.items() if parent == member]
    return family


def kill(pids):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def pause(seed):
    time.sleep(random.Random(seed).uniform(0.3, 9))


def seeds(quick, count):
    return [pytest.param(seed, marks=[] if seed == quick else [pytest.mark.slow]) for seed in range(count)]


@pytest.mark.parametrize("seed", seeds(quick=1, count=3))
@pytest.mark.parametrize("ending", ["Ctrl-C", "SIGKILL"])
def test_a_runs_own_cluster_goes_with_it(name, traces, tmp_path, ending, seed):
    with running(name, "run", tmp_path) as playbook:
        pause(f"{ending}{seed}")
        if ending == "Ctrl-C":
            os.killpg(playbook.pid, signal.SIGINT)
            playbook.wait(120)
        else:
            kill(family_of(playbook.pid))
        wait_until(lambda: not traces())


@pytest.mark.parametrize("seed", seeds(quick=1, count=4))
def test_the_next_run_repairs_what_a_kill_of_everything_left(name, traces, tmp_path, seed):
    with running(name, "run", tmp_path) as playbook:
        pause(seed)
        helpers = [pid for pid, (_, command) in processes().items() if f"clusters/{name}/sandbox.pyz" in command]
        kill([*helpers, *family_of(playbook.pid)])
    if seed % 2:
        # Taking any cluster down removes leftovers; a test beside this one may be the first to do so.
        wait_until(lambda: k8s_cluster(name=f"{name}-other", state="absent") and not traces())
    else:
        again = k8s_cluster(name=name, egress=False)
        assert again["created"] and again["runs_pods"], again


@pytest.mark.slow
def test_a_kept_cluster_outlives_its_run_and_is_no_leftover(name, traces, tmp_path, run_playbook):
    with running(name, "kept", tmp_path):
        wait_until((tmp_path / "up").exists)
    assert name not in k8s_cluster(name=f"{name}-other", state="absent")["leftovers"]
    assert k8s_cluster(name=name, state="status")["runs_pods"]
    down = run_playbook("seatrial.k8s.cluster", variables={"cluster_setup_name": name, "cluster_action": "down"})
    assert f"Cluster {name} is removed." in down.stdout
    assert traces() == []
