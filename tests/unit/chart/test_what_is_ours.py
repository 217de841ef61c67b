"""What is ours, and whether a Namespace or a CRD may go."""

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._judge.ownership import (
    Contents,
    Origin,
    why_holder_stays,
    why_not_ours,
)


def thing(kind, name, *owners, api="v1", **metadata):
    links = [{"uid": owner} for owner in owners]
    return {
        "apiVersion": api,
        "kind": kind,
        "metadata": {"name": name, "uid": name, "ownerReferences": links, **metadata},
    }


@pytest.mark.parametrize(
    ("origin", "reason"),
    [
        (Origin(recorded=True), None),
        (Origin(recorded=False), "there is no record that seatrial.k8s created it"),
        (Origin(recorded=True, existed_before=True), "it was there before"),
        (Origin(recorded=True, other_owner="another run"), "it belongs to another run"),
    ],
)
def test_ours_is_what_was_recorded_before_it_was_created(origin, reason):
    assert why_not_ours(origin) == reason


def test_what_kubernetes_adds_by_itself_does_not_keep_a_namespace():
    objects = [
        thing("ConfigMap", "kube-root-ca.crt"),
        thing("ServiceAccount", "default"),
        thing("Event", "web.1", api="events.k8s.io/v1"),
        thing("Secret", "default-token", annotations={"kubernetes.io/service-account.uid": "default"}),
        thing("Secret", "going", deletionTimestamp="2026-01-01T00:00:00Z"),
    ]
    assert why_holder_stays(Contents(objects)) is None


def test_what_the_garbage_collector_will_delete_does_not_keep_a_namespace():
    objects = [
        thing("Job", "mine"),
        thing("Pod", "p", "mine"),
        thing("ReplicaSet", "r", "gone"),
        thing("Pod", "q", "r"),
    ]
    assert why_holder_stays(Contents(objects), ours={"mine"}) is None


def test_the_objects_of_others_are_named_without_their_children():
    objects = [thing("Deployment", "web"), thing("ReplicaSet", "r", "web"), thing("Event", "own", api="x.test/v1")]
    assert why_holder_stays(Contents(objects)).endswith("did not create: Deployment web, Event own")


def test_an_object_stays_while_any_owner_of_it_stays():
    contents = Contents([thing("Secret", "shared", "mine", "tenant")], owners=[thing("Tenant", "tenant")])
    assert why_holder_stays(contents, ours={"mine"}).endswith(": Secret shared")


def test_objects_that_own_each_other_stay():
    contents = Contents([thing("Secret", "a", "b"), thing("Secret", "b", "a")])
    assert why_holder_stays(contents).endswith(": Secret a, Secret b")


def test_in_doubt_it_stays():
    assert "secrets could not be listed" in why_holder_stays(Contents(unreadable=["secrets"]))


def test_a_long_list_is_cut():
    assert why_holder_stays(Contents([thing("Secret", f"s{n}") for n in range(8)])).endswith("Secret s4 and 3 more")
