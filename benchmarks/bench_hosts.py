"""The hosts provider over SSH, from the command line to its end, on fresh test machines that share this one's cores."""

from __future__ import annotations

import os
import tempfile

from harness import Figure, ratio, timed
from support.ansible_runs import run_playbook
from support.machine_supplies import programs_folders
from support.machines import Machines

NEEDS_CLUSTER = False
NAME = f"bench-{os.getpid()}"
ROUNDS = 2


def run(kubeconfig: str) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder, Machines(NAME) as machines:

        def build(count: int, failure: str = "") -> None:
            variables = {
                "cluster_setup_provider": "hosts",
                "cluster_setup_name": NAME,
                "cluster_setup_programs_dir": programs_folders() / "all",
            }
            inventory = f"--inventory={machines.inventory_of(count)}"
            done = run_playbook(
                "seatrial.k8s.cluster", inventory, variables=variables, env=machines.environment, cwd=folder
            )
            assert bool(done.returncode) == bool(failure) and failure in done.stdout, done.stdout

        one = Figure("hosts: one host, Ready and proven", timed(lambda: build(1), ROUNDS, machines.renew), at_most=90)
        three = Figure("hosts: three hosts, Ready and proven", timed(lambda: build(3), ROUNDS, machines.renew))
        machines.shell("node1", "systemctl start firewalld").check_returncode()
        refusal = timed(lambda: build(3, failure="6443/tcp"))
    return [
        one,
        three,
        ratio("hosts: three hosts against one", three, one, at_most=2),
        Figure("hosts: a firewall named by preflight, of three hosts", refusal, at_most=20),
    ]
