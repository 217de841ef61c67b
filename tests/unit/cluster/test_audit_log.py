"""Reading an audit log that grows and is rotated."""

import json
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.audit import AuditLog


class Node:
    """Its kubelet serves the files of the log, and the API server keeps one rotated file."""

    def __init__(self):
        self.files, self.written, self.served = {"audit.log": b""}, 0, 0

    def write(self):
        self.written += 1
        self.files["audit.log"] += json.dumps({"user": {"username": "me"}, "auditID": self.written}).encode() + b"\n"

    def rotate(self):
        self.write()
        self.files = {f"audit-{self.written:04}.log": self.files["audit.log"], "audit.log": b""}

    def send(self, _method, path, headers, **_options):
        file, start = path.rpartition("/")[2], int(headers["Range"][6:-1])
        if not file:
            return SimpleNamespace(status=200, data="".join(f'href="{name}"' for name in self.files).encode())
        data = self.files[file][start:]
        self.served += data.count(b"\n")
        return SimpleNamespace(status=206 if data else 416, data=data)


@given(st.lists(st.lists(st.sampled_from([Node.write, Node.write, Node.rotate]), max_size=6), max_size=8))
def test_each_event_on_disk_is_given_once_and_hardly_any_is_downloaded_twice(rounds):
    node, on_disk = Node(), set()
    log = AuditLog(SimpleNamespace(transport=node, list=lambda *_, **__: [{"metadata": {"name": "node"}}]))
    for actions in rounds:
        for action in actions:
            action(node)
        on_disk.update(json.loads(line)["auditID"] for text in node.files.values() for line in text.splitlines())
        assert [event["auditID"] for event in log.requests_of("me")] == sorted(on_disk)
    if all(actions.count(Node.rotate) < 2 for actions in rounds):
        assert node.served <= node.written + len(rounds)
