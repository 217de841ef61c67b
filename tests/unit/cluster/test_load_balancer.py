"""The script that gives LoadBalancer Services their addresses, fed with what two watches in a row would print."""

import subprocess

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.load_balancer import SCRIPT

PENDING, ADDRESSED, NODE_PORT = "LoadBalancer||", 'LoadBalancer||[{"ip":"10.96.0.9"}]', "NodePort||"
NEW_WATCH = "new-watch"


@pytest.mark.parametrize(
    ("events", "patches"),
    [
        ([PENDING, ADDRESSED, NEW_WATCH, ADDRESSED], 1),
        ([PENDING, ADDRESSED, NODE_PORT, PENDING], 2),
        ([PENDING, ADDRESSED, NEW_WATCH, PENDING], 2),  # the type changed and changed back, unseen
        ([PENDING, ADDRESSED, PENDING, NEW_WATCH, PENDING], 1),  # another controller took the address away
        ([PENDING, NEW_WATCH, PENDING], 2),  # the first patch failed
        (["LoadBalancer|example.com/own|", NODE_PORT], 0),
    ],
)
def test_a_service_is_patched_until_it_has_an_address_or_another_controller(events, patches):
    loop = 'kubectl() { echo "$1"; }\n' + SCRIPT.partition("done | ")[2]
    lines = "".join(f"{event}\n" if event == NEW_WATCH else f"{event}|shop|web|uid|1|10.96.0.9\n" for event in events)

    assert subprocess.check_output(["sh", "-c", loop], input=lines, text=True).split() == ["patch"] * patches
