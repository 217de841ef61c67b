"""Causes that a test cannot bring about without harming its host, in the words of the programs concerned."""

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.failures import Logs, explain

NO_BOOT = (
    'ERROR: failed to create cluster: could not find a log line that matches "Reached target .*Multi-User System.*"'
)
NOISE = (
    'E1225 14:08:47.146217     389 kubelet_node_status.go:107] "Unable to register node with API server" '
    'err="Post \\"https://172.18.0.2:6443/api/v1/nodes\\": dial tcp 172.18.0.2:6443: connect: connection refused"\n'
)
SANDBOX = (
    'E1225 14:08:50.985805     389 log.go:32] "RunPodSandbox from runtime service failed" '
    'err="runc did not terminate successfully: exit status 127: unknown"\n'
)


@pytest.mark.parametrize(
    ("logs", "said"),
    [
        (
            Logs(
                NO_BOOT, {"n": "\x1b[0;1;31mFailed to create control group inotify object: Too many open files\x1b[0m"}
            ),
            "too few inotify instances for another node (Failed to create control group inotify object",
        ),
        (
            Logs("", {}, {"n": 'E0101 00:00:00.1 1 kubelet.go:1] "Failed" err="inotify_init: too many open files"'}),
            "fs.inotify.max_user_instances=512",
        ),
        (Logs("", {}, {"n": "inotify_add_watch /sys/fs/cgroup: no space left on device"}), "max_user_watches"),
        (Logs("Command Output: write /var/lib/docker/tmp: no space left on device"), "disk is full"),
        (
            Logs(NO_BOOT, {"n": "Detected unsupported legacy cgroup hierarchy, refusing execution."}),
            "refuses cgroup v1",
        ),
        (Logs("ERROR: running kind with rootless provider requires cgroup v2"), "A rootless engine needs"),
        (Logs("docker: Bind for 0.0.0.0:80 failed: port is already allocated."), "The port 0.0.0.0:80 is already"),
        (Logs("listen tcp4 127.0.0.1:6443: bind: address already in use."), "The port 127.0.0.1:6443 is already"),
        (Logs("failed to bind host port 0.0.0.0:443/tcp: address already in use"), "The port 0.0.0.0:443 is already"),
        (Logs(NO_BOOT, {"n": "exec /usr/local/bin/entrypoint: exec format error"}), "did not boot (exec /usr/local"),
        (
            Logs(NO_BOOT, {"n": "[ ***] Job containerd.service/start running (21s / 1min 32s)"}),
            "still starting containerd",
        ),
    ],
)
def test_known_causes(logs, said):
    assert said in explain(logs)


def test_a_time_out_quotes_the_kubelets_errors_once_and_without_its_usual_ones():
    said = explain(Logs("", {}, {"n": (NOISE + SANDBOX) * 20}), "kind did not get past 'x' within 5m")
    assert said.startswith("kind did not get past 'x' within 5m; the kubelet on n says: ")
    assert said.count("exit status 127") == 1
    assert "connection refused" not in said


@pytest.mark.parametrize("warning", ["", 'time="2027-01-01T03:06:01Z" level=warning msg="/ is not a shared mount"\n'])
def test_podmans_error_is_quoted_with_its_further_lines(warning):
    said = explain(
        Logs(
            'ERROR: failed to create cluster: command "podman run --name n" failed with error: exit status 126\n'
            f"Command Output: {warning}Error: setting up Pasta: pasta failed with exit code 1:\n"
            "Couldn't set IPv4 route(s) in guest: Invalid argument\n\n"
        )
    )
    assert said.endswith(
        "pasta failed with exit code 1: Couldn't set IPv4 route(s) in guest: Invalid argument); "
        "check the engine and the kind options."
    )


def test_a_healthy_node_is_not_blamed():
    assert explain(Logs("", {}, {"n": NOISE}), "Too late") == "Too late; check the kind options, or raise timeout."
