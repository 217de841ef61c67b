"""Failures that a real API server will not produce on demand, from a server that the test starts."""

import base64
import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube import transport
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import PATCH_TYPES, KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.connection import Connection
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import PODS
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.errors import (
    ApiError,
    Unreachable,
    is_lasting,
    unreachable,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.watcher import Watches

DROP = 0  # the connection is closed without an answer
WEBHOOK_FAILED = (
    'Internal error occurred: failed calling webhook "a.example.com": failed to call webhook: Post "https://a": '
)
WEBHOOK_REFUSED = WEBHOOK_FAILED + "dial tcp 10.96.176.197:443: connect: connection refused"


@pytest.fixture
def answers():
    return []


@pytest.fixture
def readiness():
    return [(200, {})]


class Clock:
    """It moves only when it is used, so a busy machine uses up no deadline."""

    now = 1.0

    def monotonic(self):
        self.now += 1e-6
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def scripted(answers, readiness, monkeypatch):
    monkeypatch.setattr(transport, "time", Clock())

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            script = readiness if self.path == "/readyz" else answers
            status, body = script.pop(0) if len(script) > 1 else script[0]
            if status == DROP:
                return
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode() + b"\n")

        do_GET = do_POST = do_PATCH = answer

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


@pytest.mark.parametrize("style", ["apply", "json"])
def test_a_write_waits_for_a_webhook_that_is_away(scripted, answers, style):
    no_endpoints = WEBHOOK_FAILED + 'no endpoints available for service "a"'
    answers += [(500, {"message": WEBHOOK_REFUSED}), (500, {"message": no_endpoints}), (200, {"message": "stored"})]
    assert scripted.request("PATCH", "/things/a", body=[], content_type=PATCH_TYPES[style])["message"] == "stored"


@pytest.mark.parametrize(
    ("failures", "options"),
    [
        ([WEBHOOK_REFUSED] * 20, {"retry_seconds": 0.2}),
        ([WEBHOOK_REFUSED], {"query": {"dryRun": "All"}}),
        ([WEBHOOK_FAILED + "x509: certificate signed by unknown authority"], {}),
        (['admission webhook "a.example.com" denied the request: connection refused'], {}),
    ],
    ids=["stays away", "dry run", "wrong certificate", "denied"],
)
def test_other_failures_of_a_webhook_are_reported(scripted, answers, failures, options):
    answers += [*((500, {"message": failure}) for failure in failures), (200, {})]
    with pytest.raises(ApiError) as raised:
        scripted.request("PATCH", "/things/a", body=[], **options)
    assert raised.value.message == failures[0]


@pytest.mark.parametrize("failure", [DROP, 429, 500, 503])
def test_a_pause_longer_than_the_retries_is_ridden_out_for_reads_and_writes(scripted, answers, readiness, failure):
    answers += [(failure, {}), (200, page("a")), (failure, {}), (201, {"kind": "Pod"})]
    readiness[:0] = [(500, {}), (200, {}), (DROP, {})]
    assert len(scripted.list(PODS, retry_seconds=0.1)) == 1
    assert scripted.create({"metadata": {"name": "a"}}, resource=PODS, retry_seconds=0.1) == {"kind": "Pod"}


def test_a_pause_counts_before_the_thread_that_met_it_has_seen_its_end(scripted, readiness, monkeypatch):
    readiness[:0], began, seen = [(500, {})], time.monotonic(), []

    def ask_meanwhile(_):
        seen.append(scripted.transport.paused_since(began))

    monkeypatch.setattr(transport, "time", SimpleNamespace(monotonic=time.monotonic, sleep=ask_meanwhile))
    assert scripted.transport.ride_out_pause() and seen == [True]


def test_a_create_that_could_make_a_second_object_is_not_repeated(scripted, answers):
    answers += [(DROP, {}), (201, {})]
    with pytest.raises(Unreachable):
        scripted.create({"metadata": {"generateName": "a-"}}, resource=PODS)


def test_an_unanswered_create_is_never_reported_as_someone_elses_object(scripted, answers):
    answers += [(DROP, {}), (409, {"reason": "AlreadyExists"})]
    with pytest.raises(Unreachable):
        scripted.create({"metadata": {"name": "a"}}, resource=PODS)


def test_a_server_that_stays_away_is_waited_for_once(scripted, answers, readiness, monkeypatch):
    monkeypatch.setattr(transport, "PAUSE_SECONDS", 0.2)
    answers += [(200, {}), (503, {})]
    readiness[:] = [(500, {})] * 9
    scripted.version()
    with pytest.raises(Unreachable, match="its API server is not ready"):
        scripted.version()
    probes_left = len(readiness)
    with pytest.raises(Unreachable):
        scripted.version()
    assert len(readiness) == probes_left - 1


def test_a_log_is_read_again_after_a_pause_but_not_from_a_silent_kubelet(scripted, answers, readiness):
    answers += [(DROP, {}), (200, "up"), (500, {"message": "dial tcp: timeout"}), (200, "never read")]
    readiness.insert(0, (500, {}))
    assert "up" in scripted.raw_logs("a", "b")
    with pytest.raises(ApiError, match="dial tcp"):
        scripted.raw_logs("a", "b")


def test_the_servers_message_is_masked_with_the_secrets_that_were_sent(scripted, answers):
    answers.append((422, {"message": 'Invalid value: "sunflower"', "details": {"causes": [{"message": "sunflower"}]}}))
    with pytest.raises(ApiError, match="Invalid value") as refusal:
        scripted.create({"kind": "Secret", "stringData": {"password": "sunflower"}}, resource=PODS)
    assert "sunflower" not in f"{refusal.value} {refusal.value.body}"


def test_a_credential_programs_token_is_sent_and_masked(scripted):
    version = "client.authentication.k8s.io/v1"
    output = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": "made-Up-77"}})
    plugin = {"apiVersion": version, "command": "echo", "args": [output], "provideClusterInfo": True}
    client = KubeClient(Connection(scripted.connection.cluster, {"exec": plugin}))
    assert ("Authorization", "Bearer made-Up-77") in client.transport.headers()
    assert client.redactor.knows("made-Up-77")


def test_an_auth_providers_token_is_sent(scripted):
    claims = base64.urlsafe_b64encode(b'{"exp": 9999999999}').decode().rstrip("=")
    user = {"auth-provider": {"name": "oidc", "config": {"id-token": f"e30.{claims}.c2ln"}}}
    client = KubeClient(Connection(scripted.connection.cluster, user))
    assert ("Authorization", f"Bearer e30.{claims}.c2ln") in client.transport.headers()


def test_a_watch_that_is_too_old_lists_again(scripted, answers):
    gone = {"type": "ERROR", "object": {"code": 410}}
    answers += [(200, page("old")), (200, gone), (200, page("new")), (403, {})]
    with Watches(scripted) as watches:
        watch = watches.of(PODS)
        assert watches.wait_until(lambda: watch.get("new"), 30)
        assert watch.get("old") is None


def test_a_response_that_its_reader_has_closed_can_still_be_woken(scripted, answers):
    answers.append((200, {}))
    response = scripted.transport.send("GET", "/", stream=True)
    response.close()
    transport.wake_reader(response)
    assert response.connection.sock is None


def test_a_closed_port_is_one_sentence():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        client = KubeClient(Connection({"server": f"https://127.0.0.1:{unused.getsockname()[1]}"}, {}))
        with pytest.raises(Unreachable, match="because the connection was refused: check that the cluster is running"):
            client.version()


@pytest.mark.parametrize(
    ("alert", "is_about_certificate"),
    [
        ("[SSL: SSLV3_ALERT_BAD_CERTIFICATE] sslv3 alert bad certificate", True),
        ("[SSL: TLSV13_ALERT_CERTIFICATE_REQUIRED] tlsv13 alert certificate required", True),
        ("[SSL: TLSV1_ALERT_UNKNOWN_CA] tlsv1 alert unknown ca", True),
        ("[SSL: SSLV3_ALERT_BAD_RECORD_MAC] sslv3 alert bad record mac", False),
        ("[SSL: TLSV1_ALERT_INTERNAL_ERROR] tlsv1 alert internal error", False),
    ],
)
def test_only_an_alert_about_the_certificate_blames_it_and_ends_the_retries(alert, is_about_certificate):
    error = OSError(alert)
    assert ("refused the client certificate" in str(unreachable("https://a.test", error))) == is_about_certificate
    assert is_lasting(error) == is_about_certificate


def test_a_failing_credential_program_is_never_anonymous(scripted):
    plugin = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": "sh",
        "args": ["-c", "echo log in >&2; exit 1"],
    }
    with pytest.raises(Unreachable, match=r"credential program sh failed .*log in"):
        KubeClient(Connection(scripted.connection.cluster, {"exec": plugin}))
