import os
import signal
import subprocess
import time
import uuid

import pytest

from support.ansible_runs import ansible_environment, playbook_command
from support.charts import hook, thing
from support.interrupts import descendants

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupt_cleans_up_and_the_next_run_repairs_a_kill(repository, kubeconfig, kubectl, number):
    name = f"fixed-{uuid.uuid4().hex[:8]}"
    role = thing("ClusterRole", name, "rbac.authorization.k8s.io/v1")
    repository.chart("charts/b", role, hook("post-install", "slow", "trap exit TERM; sleep 600 & wait"))
    variables = {"charts_all": True, "cluster_setup_provider": "existing", "cluster_setup_kubeconfig": kubeconfig}
    command = playbook_command("seatrial.k8s.charts", variables=variables, cwd=repository.folder)
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    # A shell starts its background jobs with SIGINT ignored.
    quiet["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)

    def becomes(present):
        deadline = time.monotonic() + 120
        while bool(kubectl("get", "clusterrole", name, "--ignore-not-found")) != present:
            assert time.monotonic() < deadline
            time.sleep(0.3)

    with subprocess.Popen(
        command, env=ansible_environment(), cwd=repository.folder, start_new_session=True, **quiet
    ) as run:
        becomes(present=True)
        for pid in descendants(run.pid) if number == signal.SIGKILL else ():
            os.kill(pid, number)
        os.killpg(run.pid, number)
        assert run.wait(60)
    becomes(present=number == signal.SIGKILL)
    repository.chart("charts/a", role)  # it starts first, and needs the name that b left taken
    repository.chart("charts/b", role)

    done = repository.run(all=True, kubeconfig=kubeconfig)

    assert done.returncode == 0, done.stdout
    becomes(present=False)
