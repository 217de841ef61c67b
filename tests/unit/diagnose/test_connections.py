"""Reading what the API server's proxy and a pod's socket table say."""

import json
from unittest import mock

import pytest
import websocket

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube import streams
from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.connections import (
    parse_sockets,
    port_accepts,
    read_proxy_answer,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.facts.service_ports import state_of
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.questions import ConnectAnswer, PortAccepts

TABLE = """\
  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0100007F:1F91 00000000:0000 0A 00000000:00000000 00:00000000 00000000     0        0 617053 1
   0: 00000000000000000000000000000000:1F90 00000000000000000000000000000000:0000 0A 00000000:00000000
   1: 00000000000000000000000001000000:0050 00000000000000000000000000000000:0000 0A 00000000:00000000
   2: 0000000000000000FFFF0000A300F40A:1F90 0000000000000000FFFF00000100F40A:DB4E 06 00000000:00000000
   3: 0000000000000000FFFF0000A300F40A:1F90 0000000000000000FFFF00000100F40A:DB4F 01 00000000:00000000
"""


def failure(text):
    return json.dumps({"kind": "Status", "message": f"error trying to reach service: {text}"})


def test_the_socket_table_gives_listeners_and_open_connections():
    listeners = [("127.0.0.1", 8081, True), ("::", 8080, True), ("::1", 80, True)]
    assert parse_sockets(TABLE) == [*listeners, ("10.244.0.163", 8080, False)]


@pytest.mark.parametrize(
    ("status", "body", "outcome"),
    [
        (503, failure("dial tcp 10.244.0.163:8081: connect: connection refused"), "refused"),
        (503, failure("dial tcp [fd00::5]:80: connect: connection refused"), "refused"),
        (503, failure("tls: first record does not look like a TLS handshake"), "accepted"),
        (503, failure("net/http: TLS handshake timeout"), "accepted"),
        (503, failure("EOF"), "accepted"),
        (503, failure("dial tcp 10.244.0.163:80: i/o timeout"), "blocked"),
        (503, failure("dial unix /run/tunnel.sock: connect: connection refused"), "blocked"),
        (503, failure("No agent available"), "blocked"),
        (403, 'cannot get resource \\"pods/proxy\\"', "forbidden"),
        (404, '{"details":{"name":"web","kind":"pods"}}', "blocked"),
        (404, "404 page not found", "accepted"),
        (401, "Unauthorized", "accepted"),
    ],
)
def test_the_answer_of_the_proxy(status, body, outcome):
    assert read_proxy_answer(status, body).outcome == outcome


@pytest.mark.parametrize(
    ("answer", "has_policy", "state"),
    [
        (ConnectAnswer("blocked", listeners=(("::", 80),)), True, "untried"),
        (ConnectAnswer("refused", listeners=(("10.0.0.1", 80),)), False, "untried"),
        (ConnectAnswer("blocked", listeners=(("127.0.0.1", 80),)), True, "loopback"),
        (ConnectAnswer("blocked"), False, "untried"),
        (ConnectAnswer("refused", on_loopback=True), True, "untried"),
        (ConnectAnswer("refused", on_loopback=True), False, "loopback"),
        (ConnectAnswer("refused"), False, "dead"),
        (ConnectAnswer("forbidden", listeners=()), False, "dead"),
        (ConnectAnswer("forbidden"), False, "unknown"),
    ],
)
def test_a_shielded_port_is_no_fault_and_hides_none(answer, has_policy, state):
    assert state_of(answer, 80, has_policy) == state


@pytest.mark.parametrize("is_open", [True, False])
def test_a_stalled_node_does_not_make_a_closed_port_look_open(monkeypatch, is_open):
    """The node sends nothing until it answers the next request."""
    refusal = [(websocket.ABNF.OPCODE_BINARY, b"\x01P\x00connection refused"), (websocket.ABNF.OPCODE_CLOSE, b"")]
    requests = []

    def receive():
        if is_open or len(requests) < 2:
            raise websocket.WebSocketTimeoutException
        return refusal.pop(0)

    def connect(*request):
        requests.append(request)
        return mock.Mock(recv_data=receive)

    monkeypatch.setattr(streams, "_connect", connect)
    assert port_accepts(mock.Mock(), PortAccepts("shop", "web", 80)) is is_open
