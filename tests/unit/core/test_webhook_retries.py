"""A webhook's Service follows its new pod a moment late."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import PATCH_TYPES, KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.errors import ApiError

FAILED = 'Internal error occurred: failed calling webhook "a.example.com": failed to call webhook: Post "https://a": '
REFUSED = FAILED + "dial tcp 10.96.176.197:443: connect: connection refused"


@pytest.fixture
def messages():
    """The server fails with each of these, and then accepts."""
    return []


@pytest.fixture
def write(messages):
    class Handler(BaseHTTPRequestHandler):
        def do_PATCH(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(500 if messages else 200)
            self.end_headers()
            self.wfile.write(json.dumps({"message": messages.pop(0) if messages else "stored"}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        client = KubeClient.from_params({"host": f"http://127.0.0.1:{server.server_port}", "api_key": "made-up-token"})
        yield lambda **options: client.request("PATCH", "/things/a", body=[], **options)["message"]
        server.shutdown()


@pytest.mark.parametrize("style", ["apply", "json"])
def test_a_write_waits_for_a_webhook_that_is_away(write, messages, style):
    messages += [REFUSED, FAILED + 'no endpoints available for service "a"']
    assert write(content_type=PATCH_TYPES[style]) == "stored"


@pytest.mark.parametrize(
    ("failures", "options"),
    [
        ([REFUSED] * 20, {"retry_seconds": 0.2}),
        ([REFUSED], {"query": {"dryRun": "All"}}),
        ([FAILED + "x509: certificate signed by unknown authority"], {}),
        (['admission webhook "a.example.com" denied the request: connection refused'], {}),
    ],
    ids=["stays away", "dry run", "wrong certificate", "denied"],
)
def test_other_failures_are_reported(write, messages, failures, options):
    messages += failures
    with pytest.raises(ApiError) as raised:
        write(**options)
    assert raised.value.message == failures[0]
