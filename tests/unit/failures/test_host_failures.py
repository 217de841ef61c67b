"""kubeadm 1.34 and containerd 1.6, recorded on test machines with one fault each; and words of their own."""

import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.findings import ObjectRef
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.detached import cause_in_log
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.failures import Logs, explain
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.messages import kubeadm_errors, node_errors
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.messages.explain import explain_error
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.messages.hosts import (
    definite_causes,
    explain_host_failure,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.messages.node_logs import known_cause
from support.finding_codes import declared_codes

RECORDED = json.loads(gzip.decompress(Path(__file__).with_name("recorded.json.gz").read_bytes()))["hosts"]
CASES = {
    # The code, words of the summary, and whether the logs alone end the wait.
    "apiserver-flag": ("node-program-failed", 'kube-apiserver stops with "Error: unknown flag: --insecure-port"', True),
    "ca-hash": ("kubeadm-token", "CA is not the one", False),
    "cgroup-driver": ("node-cgroups", "different cgroup drivers", True),
    "cri-disabled": ("node-setting-rejected", "invalid disabled plugin URI", True),
    "etcd-port": ("node-port-in-use", "127.0.0.1:2379", True),
    "image-pull": ("kubeadm-preflight", "mirror.example.test", False),
    "kubelet-config": ("node-setting-rejected", "imageGCHighThresholdPercent", True),
    "kubelet-flag": ("node-setting-rejected", "--network-plugin", True),
    "no-route": ("node-unreachable", "172.30.0.77:6443: no route to host", False),
    "oom-score": ("node-runtime", "OOM score", True),
    "pause-plain-http": ("node-pause-image", "172.30.0.2:80/pause:9 cannot be pulled, because its registry", True),
    "pause-wrong-architecture": ("node-pause-image", "another architecture", True),
    "refused": ("node-unreachable", "172.30.0.13:6444: connection refused", False),
    "runc-missing": ("node-runtime", "runc is not on its PATH", True),
    "runtime-stopped": ("node-runtime", "containerd.sock: no such file", False),
    "swap": ("node-swap", "swap is on", True),
    "token-unknown": ("kubeadm-token", "does not know the join token", False),
    "wrong-address": ("node-address", "172.30.0.99", True),
}


def recorded(name):
    logs = dict(RECORDED[name])
    return logs.pop("output"), logs


@pytest.mark.parametrize("name", CASES)
def test_host_phase_and_cause_are_named(name):
    code, said, is_final = CASES[name]
    output, logs = recorded(name)
    (finding,) = explain_host_failure("bow", "init", output, logs)
    assert (finding.code, finding.object) == (code, ObjectRef("Host", "bow"))
    assert finding.summary.startswith("bow failed in phase init (kubeadm's ")
    assert said in finding.summary
    assert [cause.code for cause in definite_causes("bow", "init", logs)] == [code] * is_final


@pytest.mark.parametrize("name", sorted(set(CASES) - {"apiserver-flag"}))
def test_the_same_text_as_an_error_message_gives_the_same_cause(name):
    assert [finding.code for finding in explain_error("\n".join(RECORDED[name].values()))] == [CASES[name][0]]


def test_the_other_providers_use_the_same_rules(tmp_path):
    kubelet = RECORDED["cgroup-driver"]["kubelet"]
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/kubelet.log").write_text(kubelet)
    assert "different cgroup drivers; give both" in explain(Logs("", {}, {"n": kubelet}))
    assert "different cgroup drivers; give both" in cause_in_log(tmp_path, "kubelet")


def test_a_healthy_start_is_not_blamed():
    _, logs = recorded("healthy")
    assert known_cause(logs) is None
    assert definite_causes("bow", "init", logs) == []
    (finding,) = explain_host_failure("bow", "prove", "DNS did not answer in 2m", logs)
    assert (finding.code, finding.evidence) == ("error-unexplained", ())
    assert "DNS did not answer in 2m" in finding.summary


def test_an_unknown_cause_comes_with_the_unusual_errors():
    logs = {"kubelet": RECORDED["healthy"]["kubelet"] + 'E1225 17:00:00.1 1 a.go:1] "The moon is full"\n'}
    (finding,) = explain_host_failure("bow", "init", RECORDED["swap"]["output"], logs)
    assert finding.code == "kubeadm-kubelet"
    assert finding.evidence[-1].text == 'kubelet: "The moon is full"'


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ("E: Unable to locate package kubeadm", "node-packages", "package kubeadm"),
        ("No match for argument: iSulad", "node-packages", "iSulad"),
        ("E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 9", "node-packages", "process 9"),
        ('a Node with name "bow" and status "Ready" already exists in the cluster.', "kubeadm-config", "named bow"),
        ("found multiple CRI endpoints on the host. Please define which one", "kubeadm-config", "multiple CRI"),
        ('Secret "kubeadm-certs" was not found in the "kube-system" Namespace.', "kubeadm-token", "expired"),
        ("desc = unknown service runtime.v1.RuntimeService", "node-runtime", "CRI plugin is off"),
        ("exec /bin/etcd: no such file or directory", "node-program-failed", "its loader"),
        ("exec /pause: exec format error", "node-wrong-architecture", "/pause"),
        (
            'pull image "a/pause:3.2": no match for platform in manifest: not found',
            "node-wrong-architecture",
            "a/pause",
        ),
        (
            'failed to get sandbox image "a/pause:9": failed to resolve reference "a/pause:9": a/pause:9: not found',
            "node-pause-image",
            "a/pause:9: not found",
        ),
        ("system validation failed - Following Cgroup subsystem not mounted: [memory]", "node-cgroups", "[memory]"),
        (
            '"Failed to start ContainerManager" err="open /proc/sys/kernel/panic: read-only file system"',
            "node-kernel",
            "kernel/panic: read-only",
        ),
        ('"command failed" err="failed to run Kubelet: the moon is full"', "node-program-failed", ": the moon is full"),
        ('"error":"member 8e9e05c52164694d has already been bootstrapped"', "node-etcd", "earlier cluster"),
        ("since ETCD_UNSUPPORTED_ARCH is not set", "node-wrong-architecture", "etcd refuses"),
        ('failed to find plugin "bridge" in path [/usr/lib/cni]', "node-pod-network", "[/usr/lib/cni]"),
        ('[FATAL] plugin/loop: Loop (127.0.0.1:5 -> :53) detected for zone "."', "node-pod-network", "to itself"),
        ("x509: certificate has expired or is not yet valid: current time", "node-certificate", "this host's time"),
        ("dial tcp 10.0.0.1:2379: i/o timeout", "node-unreachable", "10.0.0.1:2379"),
    ],
)
def test_what_could_not_be_recorded(line, code, said):
    (finding,) = explain_host_failure("bow", "join", line)
    assert finding.code == code
    assert said in finding.summary


def test_every_code_is_documented():
    tables = (kubeadm_errors.REFUSALS, kubeadm_errors.SYMPTOMS, node_errors.CAUSES, node_errors.AMBIGUOUS)
    assert {known.code for table in tables for known in table} <= {declared.code for declared in declared_codes()}


@pytest.mark.parametrize(
    "text",
    [
        "failed: kubeadm join 10.0.0.1:6443 --token abcdef.0123456789abcdef",
        f"failed: kubeadm join --certificate-key {'0123456789abcdef' * 4}",
        f"[upload-certs] Using certificate key:\n{'0123456789abcdef' * 4}",
        "error in client-key-data: 0123456789abcdef",
    ],
)
def test_join_secrets_are_masked(text):
    assert "0123456789abcdef" not in repr([explain_host_failure("bow", "join", text, {"kubelet": text})])
    assert "0123456789abcdef" not in repr(explain_error(text))


LINES = sorted({line[:300] for case in RECORDED.values() for line in case["output"].splitlines()})
TEXT = st.lists(st.sampled_from(LINES) | st.text(max_size=8), max_size=8).map("\n".join)


@given(output=TEXT, log=TEXT)
def test_any_text_gives_a_finding_on_the_host(output, log):
    findings = explain_host_failure("bow", "init", output, {"kubelet": log})
    assert findings
    assert all(finding.summary.startswith("bow failed in phase init") for finding in findings)


@given(
    prefix=st.sampled_from(["", "Dec 25 17:18:11 bow kubelet[4809]: ", "2026-12-25T17:18:11.1Z stderr F ", "\x1b[31m"]),
    noise=st.lists(st.sampled_from(RECORDED["healthy"]["kubelet"].splitlines()), max_size=6),
    place=st.integers(0, 6),
)
def test_prefixes_and_a_healthy_nodes_complaints_do_not_hide_the_cause(prefix, noise, place):
    lines = [*noise[:place], "containerd: failed to load TOML from /etc/containerd/config.toml", *noise[place:]]
    log = "\n".join(prefix + line for line in lines)
    assert [cause.code for cause in definite_causes("bow", "init", {"containerd": log})] == ["node-setting-rejected"]
