"""Failures that a real API server will not produce on demand, from a server that the test starts."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.connection import Connection
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import PODS
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.errors import ApiError, Unreachable
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.watcher import Watches


@pytest.fixture
def answers():
    return []


@pytest.fixture
def scripted(answers):
    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            status, body = answers.pop(0) if len(answers) > 1 else answers[0]
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode() + b"\n")

        do_GET = do_POST = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield KubeClient(Connection({"server": f"http://127.0.0.1:{server.server_port}"}, {}))
        server.shutdown()


def page(name, more=""):
    return {"metadata": {"continue": more, "resourceVersion": "1"}, "items": [{"metadata": {"name": name}}]}


def test_lists_are_paged_and_retried(scripted, answers):
    answers += [(429, {}), (200, page("a", more="next")), (503, {}), (200, page("b"))]
    assert [(pod["kind"], pod["metadata"]["name"]) for pod in scripted.list(PODS)] == [("Pod", "a"), ("Pod", "b")]


def test_retries_end_at_the_deadline(scripted, answers):
    answers.append((503, {"message": "etcd is down"}))
    with pytest.raises(ApiError, match="Could not list pods: etcd is down"):
        scripted.list(PODS, retry_seconds=0.2)


def test_a_write_is_not_repeated_after_a_server_error(scripted, answers):
    answers += [(500, {"message": "webhook failed"}), (200, {})]
    with pytest.raises(ApiError, match="webhook failed"):
        scripted.create({"kind": "Pod"}, resource=PODS)


def test_a_watch_that_is_too_old_lists_again(scripted, answers):
    gone = {"type": "ERROR", "object": {"code": 410}}
    answers += [(200, page("old")), (200, gone), (200, page("new")), (403, {})]
    with Watches(scripted) as watches:
        watch = watches.of(PODS)
        assert watches.wait_until(lambda: watch.get("new"), 30)
        assert watch.get("old") is None


def test_a_closed_port_is_one_sentence():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        client = KubeClient(Connection({"server": f"https://127.0.0.1:{unused.getsockname()[1]}"}, {}))
        with pytest.raises(Unreachable, match="because the connection was refused: check that the cluster is running"):
            client.version()


def test_a_failing_credential_program_is_never_anonymous(scripted):
    plugin = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": "sh",
        "args": ["-c", "echo log in >&2; exit 1"],
    }
    with pytest.raises(Unreachable, match=r"credential program sh failed .*log in"):
        KubeClient(Connection(scripted.connection.cluster, {"exec": plugin}))
