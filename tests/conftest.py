"""Fixtures for every test: one real cluster, the programs, and real Ansible runs."""

import fcntl
import json
import os
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import NAMESPACES, SERVICE_ACCOUNTS
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.namespaces import ensure_namespace
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.watcher import Watches
from support import ansible_runs
from support.programs import program

pytest_plugins = ["support.finding_codes"]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Hypothesis also draws constants from whichever modules are loaded, so examples would depend on the order of tests.
providers._get_local_constants = lambda: providers._local_constants

# Set by the first process and inherited by xdist's workers, which share one cluster and count as one run.
CLUSTER_NAME = os.environ.setdefault("SEATRIAL_TEST_CLUSTER", f"tests-{os.getpid()}")
os.environ.setdefault("SEATRIAL_TEST_OWNER", str(os.getpid()))
CLUSTER_RECORD = Path(tempfile.gettempdir()) / f"seatrial-{CLUSTER_NAME}.lock"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"With CI=true no test may be skipped: {call.excinfo.value}"
    return report


def pytest_sessionfinish(session):
    if not hasattr(session.config, "workerinput") and CLUSTER_RECORD.exists():
        from support.cluster import stop_cluster

        stop_cluster(CLUSTER_NAME)
        CLUSTER_RECORD.unlink()


@pytest.fixture(scope="session")
def kubeconfig():
    """The shared cluster. SEATRIAL_TEST_KUBECONFIG names one that is already running, with the test images."""
    if os.environ.get("SEATRIAL_TEST_KUBECONFIG"):
        return os.environ["SEATRIAL_TEST_KUBECONFIG"]
    if os.geteuid() != 0:
        pytest.skip("the embedded cluster runs pods only as root")
    from support.cluster import start_cluster

    with open(CLUSTER_RECORD, "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not CLUSTER_RECORD.read_text():
            CLUSTER_RECORD.write_text(str(start_cluster(CLUSTER_NAME)))
        return CLUSTER_RECORD.read_text()


@pytest.fixture(scope="session")
def client(kubeconfig):
    return KubeClient.from_params({"kubeconfig": kubeconfig})


@pytest.fixture
def namespace(client):
    """With its default ServiceAccount, without which the API server refuses pods and their dry runs."""
    name = f"test-{uuid.uuid4().hex[:8]}"
    ensure_namespace(client, name)
    with Watches(client) as watches:
        accounts = watches.of(SERVICE_ACCOUNTS, name)
        assert watches.wait_until(lambda: accounts.get("default"), 180)
    yield name
    client.delete(NAMESPACES, name)


@pytest.fixture(scope="session")
def helm_path():
    return program("helm")


@pytest.fixture(scope="session")
def helm4_path():
    return program("helm4")


@pytest.fixture(scope="session")
def kubectl(kubeconfig):
    command = [program("kubectl"), "--kubeconfig", kubeconfig]

    def run(*args, stdin=None, check=True):
        text = stdin if stdin is None or isinstance(stdin, str) else json.dumps(stdin)
        done = subprocess.run([*command, *map(str, args)], input=text, capture_output=True, text=True, check=False)
        assert not check or done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def run_playbook(tmp_path):
    def run(playbook, *argv, cwd=tmp_path, **options):
        return ansible_runs.run_playbook(playbook, *argv, cwd=cwd, **options)

    return run


@pytest.fixture
def run_module(tmp_path):
    def run(module, /, *argv, **args):
        return ansible_runs.run_module(module, args, *argv, cwd=tmp_path)

    return run
