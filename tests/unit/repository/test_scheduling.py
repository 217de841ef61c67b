import itertools
import json
import os
import random
import time

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.findings import ObjectRef
from ansible_collections.seatrial.k8s.plugins.module_utils._trial.cases.conflicts import Reservation, reservation_for
from ansible_collections.seatrial.k8s.plugins.module_utils._trial.cases.pool import CaseResult, run_all
from ansible_collections.seatrial.k8s.plugins.module_utils._trial.cases.retry import neighbours_may_cause
from support.charts import crd, deployment, service, thing

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
CLUSTER_SCOPED = ("ClusterRole", "CustomResourceDefinition", "Namespace", "StorageClass", "APIService")


def reservation(namespace, *objects):
    def ref(obj):
        place = "" if obj["kind"] in CLUSTER_SCOPED else obj["metadata"].get("namespace", namespace)
        return ObjectRef(obj["kind"], obj["metadata"]["name"], place, obj["apiVersion"])

    return reservation_for(((ref(obj), obj) for obj in objects), namespace)


def webhook(*groups):
    rules = [{"apiGroups": list(groups)}] if groups else []
    return thing("ValidatingWebhookConfiguration", "check", webhooks=[{"rules": rules}])


IN_SYSTEM = {**thing("ConfigMap", "a"), "metadata": {"name": "a", "namespace": "system"}}
NODE_PORT = thing("Service", "a", spec={"ports": [{"nodePort": 30080}]})
HOST_PORT = deployment(container={"ports": [{"containerPort": 80, "hostPort": 80}]})
DEFAULT_CLASS = thing("StorageClass", "a", annotations={"storageclass.kubernetes.io/is-default-class": "true"})


@pytest.mark.parametrize(
    ("one", "other", "clash"),
    [
        ([deployment(), service()], [deployment(), service()], False),
        ([thing("ClusterRole", "a")], [thing("ClusterRole", "b")], False),
        ([thing("ClusterRole", "a")], [thing("ClusterRole", "a")], True),
        ([crd("a.example")], [thing("Widget", "w", "a.example/v1")], True),
        ([thing("Widget", "w", "a.example/v1")], [thing("Widget", "w", "a.example/v1")], False),
        ([IN_SYSTEM], [IN_SYSTEM], True),
        ([thing("Namespace", "system")], [IN_SYSTEM], True),
        ([NODE_PORT], [NODE_PORT], True),
        ([HOST_PORT], [HOST_PORT], True),
        ([crd("a.example"), webhook("a.example")], [deployment()], False),
        ([crd("a.example"), webhook("a.example", "")], [deployment()], True),
        ([webhook()], [deployment()], True),
        ([thing("APIService", "a")], [deployment()], True),
        ([DEFAULT_CLASS], [deployment()], True),
    ],
)
def test_which_cases_collide(one, other, clash):
    first, second = reservation("first", *one), reservation("second", *other)
    assert first.conflicts_with(second) == second.conflicts_with(first) == clash


def test_in_one_namespace_equal_names_and_selectors_collide():
    assert reservation("all", deployment()).conflicts_with(reservation("all", deployment()))
    assert reservation("all", service("a")).conflicts_with(reservation("all", service("b")))
    assert not reservation("all", service("a", "a")).conflicts_with(reservation("all", service("b", "b")))


@pytest.mark.parametrize("seed", range(4))
def test_all_run_within_the_limit_and_none_beside_one_it_collides_with(seed):
    dice = random.Random(seed)
    wanted = [
        Reservation(
            *(frozenset((name,) for name in dice.sample("abcdef", dice.randint(0, 1))) for _ in "ou"),
            dice.random() < 0.15,
        )
        for _ in range(14)
    ]

    def work(index, reserve):
        started = time.monotonic()  # from here on it may see what others have made
        time.sleep(index % 3 / 200)
        reserve(wanted[index])
        granted = time.monotonic()
        time.sleep(0.02)
        return CaseResult(json.dumps([started, granted, time.monotonic()]))

    ended = list(run_all(len(wanted), work, 3))
    spans = {index: json.loads(done.line) for index, done in ended}
    assert sorted(index for index, _ in ended) == list(range(14))
    for one, other in itertools.permutations(spans, 2):
        if wanted[one].conflicts_with(wanted[other]) and spans[one][1] < spans[other][1]:
            assert spans[one][2] <= spans[other][0]
    assert all(sum(start <= moment < end for start, _, end in spans.values()) <= 3 for moment, _, _ in spans.values())


def test_cases_that_do_not_collide_run_at_once(tmp_path):
    def meet(index, reserve):
        reserve(Reservation())
        (tmp_path / str(index)).touch()
        deadline = time.monotonic() + 60
        while len(os.listdir(tmp_path)) < 3 and time.monotonic() < deadline:
            time.sleep(0.01)
        return CaseResult(str(len(os.listdir(tmp_path))))

    assert [done.line for _, done in run_all(3, meet, 3)] == ["3"] * 3


def test_a_crash_stops_no_other_and_gives_up_its_claims():
    def work(index, reserve):
        reserve(Reservation(frozenset({("same",)})))
        return CaseResult("fine", "result") if index else os._exit(9)

    ended = dict(run_all(3, work, 2))
    assert [bool(ended[index].packed) for index in range(3)] == [False, True, True]
    assert "status 9" in ended[0].line


@pytest.mark.parametrize(
    ("codes", "load", "again"),
    [
        (set(), 9, False),
        ({"insufficient-resources"}, 0, True),
        ({"insufficient-resources", "service-account-missing"}, 9, False),
        ({"probe-kills"}, 0.5, False),
        ({"probe-kills"}, 9, True),
        ({"container-restarted"}, 9, False),
        ({"container-restarted", "probe-failing"}, 9, False),
    ],
)
def test_only_what_the_others_may_have_caused_is_tried_again(codes, load, again):
    assert neighbours_may_cause(codes, load) == again
