"""Nothing that was there before, or that someone else has added since, is replaced or deleted."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.errors import ApiError
from ansible_collections.seatrial.k8s.plugins.module_utils._trial.stages import test as helm_test
from support.charts import MESSAGE, crd, deployment, found, pod_spec, statuses, thing, write_chart

PVC_SPEC = {"accessModes": ["ReadWriteOnce"], "storageClassName": "", "resources": {"requests": {"storage": "1Mi"}}}
OWN_NAMESPACE = "apiVersion: v1\nkind: Namespace\nmetadata: {name: '{{ .Release.Namespace }}'}\n"


def secret_hook(events, name="db"):
    return thing("Secret", name, annotations={"helm.sh/hook": events}, stringData={"k": "the chart's"})


@pytest.fixture
def create(client, place):
    """Creates an object as its user would, and returns a function that says whether it is still the same."""
    cluster_wide = []

    def make(obj):
        if not client.get(client.resource("v1", "Namespace"), place):
            client.create(thing("Namespace", place))
        resource = client.resource_of(obj)
        where = {"namespace": place} if resource.namespaced else {}
        made = client.create({**obj, "metadata": {**obj["metadata"], **where}})
        if not where:
            cluster_wide.append((resource, obj["metadata"]["name"]))

        def essence(live):
            metadata = live["metadata"]
            return metadata["uid"], metadata.get("deletionTimestamp"), live.get("data"), live.get("spec")

        return lambda: (
            bool(now := client.get(resource, obj["metadata"]["name"], place)) and essence(now) == essence(made)
        )

    yield make
    for resource, name in cluster_wide:
        client.delete(resource, name)


@pytest.fixture
def group(client, place):
    yield f"{place}.example.com"
    client.delete(
        client.resource("apiextensions.k8s.io/v1", "CustomResourceDefinition"), f"widgets.{place}.example.com"
    )


@pytest.mark.parametrize(
    ("event", "stage"), [("post-install", "install"), ("test", "test"), ("pre-delete", "uninstall")]
)
def test_a_trials_hook_never_replaces_an_object(verify, chart, create, names, event, stage):
    intact = create(thing("Secret", "db", stringData={"k": "mine"}))
    write_chart(chart, MESSAGE, secret_hook(event))
    result = verify("install test uninstall")
    assert (found(result), statuses(result)[stage]) == ({("hook-replaces-object", "db")}, "failed")
    assert intact() and names("secrets,configmaps") == {"db"}


@pytest.mark.parametrize("event", ["pre-upgrade", "post-rollback"])
def test_the_hooks_of_the_upgrade_stage_never_replace_an_object(verify, chart, tmp_path, create, event):
    intact = create(thing("Secret", "db", stringData={"k": "mine"}))
    old = write_chart(tmp_path / "old", MESSAGE, secret_hook(event), version="0.9.0")
    write_chart(chart, MESSAGE, secret_hook(event))
    result = verify("upgrade uninstall", upgrade_from=old)
    assert found(result) == {("hook-replaces-object", "db")} and intact()


def test_a_prerequisites_hook_never_replaces_an_object(verify, chart, tmp_path, place, create):
    intact = create(thing("Secret", "db", stringData={"k": "mine"}))
    base = write_chart(tmp_path / "base", secret_hook("pre-install"), name="base")
    write_chart(chart, MESSAGE)
    result = verify("install uninstall", prerequisites=[{"chart_ref": base, "release_namespace": place}])
    assert found(result) == {("hook-replaces-object", "db")} and intact()


def test_helm_4_does_not_overwrite_an_object_with_a_hook_that_has_no_delete_policy(verify, chart, create, helm4_path):
    intact = create(thing("Secret", "db", stringData={"k": "mine"}))
    hook = secret_hook("pre-install")
    hook["metadata"]["annotations"]["helm.sh/hook-delete-policy"] = "hook-succeeded"
    write_chart(chart, hook)
    assert found(verify("install", binary_path=helm4_path)) == {("hook-replaces-object", "db")} and intact()


def test_a_lasting_releases_hook_replaces_an_object_only_with_a_waiver(verify, chart, create):
    intact = create(thing("Secret", "db", stringData={"k": "mine"}))
    write_chart(chart, MESSAGE, secret_hook("pre-install"))
    for check_mode in (True, False):
        assert found(verify("install", check_mode=check_mode)) == {("hook-replaces-object", "db")} and intact()
    waivers = [{"code": "hook-replaces-object", "object": "Secret/db", "reason": "It is a placeholder."}]
    assert verify("install", waivers=waivers)["verdict"] == "passed" and not intact()


def test_a_lasting_release_replaces_its_own_hooks_and_not_those_of_another(verify, chart, each_helm):
    write_chart(chart, secret_hook("pre-install,pre-upgrade"))
    for stages, values in (("install", {}), ("install", {"a": 1}), ("uninstall", {}), ("install", {})):
        result = verify(stages, release_values=values, binary_path=each_helm)
        assert result["verdict"] == "passed", result["text"]
    result = verify("install", release_name="second", binary_path=each_helm)
    assert found(result) == {("hook-replaces-object", "db")} and "/demo" in result["findings"][0]["summary"]


def adoptable(place):
    obj = thing("ConfigMap", "message", data={"text": "hello"})
    obj["metadata"]["labels"] = {"app.kubernetes.io/managed-by": "Helm"}
    obj["metadata"]["annotations"] = {"meta.helm.sh/release-name": "demo", "meta.helm.sh/release-namespace": place}
    return obj


def test_a_trial_adopts_nothing(verify, chart, place, create):
    intact = create(adoptable(place))
    write_chart(chart, MESSAGE)
    assert found(verify("install uninstall")) == {("helm-object-not-owned", "message")} and intact()


def test_the_retry_of_a_failed_install_keeps_what_it_adopted(verify, chart, place, create):
    intact = create(adoptable(place))
    write_chart(chart, MESSAGE, thing("Service", "bad", spec={"ports": [{"port": 99999}]}))
    assert verify("install")["verdict"] == "failed"
    write_chart(chart, MESSAGE)
    assert verify("install")["verdict"] == "passed" and intact()


def test_an_existing_crd_is_not_overwritten_from_the_crds_folder(verify, chart, group, create, each_helm, kubectl):
    intact = create(crd(group, size={"type": "integer"}))
    write_chart(
        chart,
        thing("Widget", "a", f"b.{group}/v1"),
        files={"crds/a.yaml": crd(group), "crds/b.yaml": crd(f"b.{group}")},
    )
    result = verify("install health uninstall", binary_path=each_helm)
    assert result["verdict"] == "passed", result["text"]
    assert intact() and f"b.{group}" not in kubectl("get", "crds", "-o", "name")


def test_a_trials_namespace_stays_for_the_objects_of_others(verify, chart, create, namespace_stands, place, kubectl):
    write_chart(chart, MESSAGE, thing("Secret", "replaced"))
    verify("install", throwaway=True)
    kubectl("delete", "secret", "replaced", "-n", place)
    intact = [create(thing("Secret", name)) for name in ("theirs", "replaced")]
    result = verify("uninstall", throwaway=True)
    assert (result["verdict"], found(result)) == (
        "passed",
        {("left-for-others", place), ("left-for-others", "replaced")},
    )
    assert "Secret replaced, Secret theirs" in " ".join(result["text"].split())
    assert namespace_stands() and all(same() for same in intact)


@pytest.mark.parametrize("throwaway", [True, False])
def test_a_namespace_and_a_crd_in_the_templates_stay_for_the_objects_of_others(
    verify, chart, create, group, place, each_helm, throwaway, names, namespace_stands
):
    write_chart(chart, OWN_NAMESPACE, crd(group), MESSAGE)
    options = {"throwaway": throwaway, "binary_path": each_helm}
    verify("install health", **options)
    intact = create(thing("Widget", "theirs", f"{group}/v1"))
    result = verify("uninstall", **options)
    assert found(result) == {("left-for-others", place), ("left-for-others", f"widgets.{group}")}
    assert intact() and namespace_stands() and not names("configmaps,secrets")
    assert verify("install", **options)["verdict"] == "passed"


def test_a_crd_that_an_upgrade_drops_stays_for_the_objects_of_others(verify, chart, create, group, each_helm):
    write_chart(chart, crd(group), MESSAGE)
    verify("install health", binary_path=each_helm)
    intact = create(thing("Widget", "theirs", f"{group}/v1"))
    write_chart(chart, MESSAGE)
    result = verify("install", binary_path=each_helm)
    assert (result["verdict"], found(result)) == ("passed", {("left-for-others", f"widgets.{group}")}) and intact()


def test_an_upgrade_leaves_an_object_that_has_moved_to_another_release(verify, chart, kubectl, place, names):
    write_chart(chart, MESSAGE, thing("ConfigMap", "moved"), thing("ConfigMap", "dropped"))
    verify("install")
    kubectl("annotate", "configmap/moved", "-n", place, "--overwrite", "meta.helm.sh/release-name=other")
    write_chart(chart, MESSAGE)
    assert found(verify("install")) == {("left-for-others", "moved")} and names("configmaps") == {"message", "moved"}


def test_a_trials_crd_stays_for_a_release_that_has_it_in_crds_too(verify, chart, group, helm, kubectl):
    write_chart(chart, thing("ConfigMap", "{{ .Release.Name }}"), files={"crds/widget.yaml": crd(group)})
    verify("install", throwaway=True, keep=True)
    helm("install", "theirs", chart)
    assert ("left-for-others", f"widgets.{group}") in found(verify("uninstall"))
    assert kubectl("get", "crd", f"widgets.{group}", "-o", "name")


def test_a_list_that_is_a_hook_never_replaces_an_object(verify, chart, create):
    intact = create(thing("Secret", "db", stringData={"k": "mine"}))
    write_chart(chart, {**secret_hook("pre-install"), "kind": "List", "items": [thing("Secret", "db")]})
    assert found(verify("install")) == {("hook-replaces-object", "db")} and intact()


@pytest.mark.parametrize("by", ["chart_install", "helm"])
def test_a_kept_release_that_was_taken_over_is_lasting(
    verify, chart, tmp_path, place, helm, names, namespace_stands, by
):
    base = write_chart(tmp_path / "base", thing("ConfigMap", "base"), name="base")
    write_chart(chart, MESSAGE, secret_hook("pre-install"))
    verify("install", throwaway=True, keep=True, prerequisites=[{"chart_ref": base, "release_namespace": place}])
    if by == "helm":
        helm("upgrade", "demo", chart)
    else:
        assert [verify("install", check_mode=mode)["changed"] for mode in (True, False, False)] == [True, True, False]
    result = verify("install", throwaway=True, keep=True, release_values={"message": "other"})
    assert found(result) == {("release-not-ours", "demo")}
    verify("uninstall"), verify("uninstall")
    assert namespace_stands() and names("configmaps") == {"base"} and "db" in names("secrets")


@pytest.mark.parametrize("stages", ["install uninstall", "uninstall"])
def test_the_data_of_a_kept_release_stays_after_a_plain_uninstall(verify, chart, helm, create, stages):
    template = {"metadata": {"name": "data"}, "spec": PVC_SPEC}
    pods = {"metadata": {"labels": {"app": "db"}}, "spec": pod_spec()}
    spec = {"replicas": 0, "selector": {"matchLabels": {"app": "db"}}, "template": pods}
    write_chart(chart, thing("StatefulSet", "db", "apps/v1", spec={**spec, "volumeClaimTemplates": [template]}))
    verify("install", throwaway=True, keep=True)
    helm("upgrade", "demo", chart)
    is_untouched = create(thing("PersistentVolumeClaim", "data-db-0", spec=PVC_SPEC))
    helm("uninstall", "demo")
    result = verify(stages, throwaway=True)
    assert is_untouched() and "data-db-0" in {name for _, name in found(result)}


@pytest.fixture
def shared_manifest(tmp_path):
    path = tmp_path / "shared.yaml"
    path.write_text("{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}}")
    return [{"chart_ref": path}]


def test_a_trial_does_not_remove_a_prerequisite_under_another(verify, chart, shared_manifest, names, monkeypatch):
    write_chart(chart, thing("ConfigMap", "{{ .Release.Name }}"))
    runs, seen = {}, []

    def start(name):
        runs[name] = pool.submit(verify, "install test uninstall", release_name=name, prerequisites=shared_manifest)

    def overlap(release):
        if release.name == "first":
            start("second")
            time.sleep(3)
        else:
            runs["first"].result()
            seen.extend(names("configmaps"))
        return helm_test.StageReport()

    monkeypatch.setattr(helm_test, "run_tests", overlap)
    verify("install", release_name="lasting")  # so that neither trial removes the namespace
    with ThreadPoolExecutor() as pool:
        start("first")
        assert [runs[name].result()["verdict"] for name in ("first", "second")] == ["passed", "passed"]
    assert "shared" in seen and names("configmaps") == {"lasting"}


def test_a_kept_trials_prerequisite_stays_once_a_lasting_release_needs_it(verify, chart, shared_manifest, names):
    write_chart(chart, thing("ConfigMap", "{{ .Release.Name }}"))
    verify("install", throwaway=True, keep=True, prerequisites=shared_manifest)
    verify("install", release_name="lasting", prerequisites=shared_manifest)
    verify("uninstall")
    assert names("configmaps") == {"lasting", "shared"}


def test_what_cannot_be_removed_of_a_prerequisite_is_reported(verify, chart, tmp_path, place, monkeypatch):
    delete = KubeClient.delete

    def refuse_the_hook(client, resource, name, *more, **options):
        if name == "db":
            raise ApiError("delete it", 403, {"message": "forbidden"})
        return delete(client, resource, name, *more, **options)

    monkeypatch.setattr(KubeClient, "delete", refuse_the_hook)
    base = write_chart(tmp_path / "base", secret_hook("pre-install"), name="base")
    write_chart(chart, MESSAGE)
    result = verify("install uninstall", prerequisites=[{"chart_ref": base, "release_namespace": place}])
    assert [gap["what"] for gap in result["not_checked"]] == [f"the removal of Secret {place}/db"]


def test_a_failed_prerequisite_of_someone_else_fails_the_install(verify, chart, tmp_path, place, helm):
    base = write_chart(tmp_path / "base", thing("Secret", "hook", annotations={"helm.sh/hook": "post-install"}, data=7))
    with pytest.raises(Exception, match="exit status 1"):
        helm("install", "base", base, "--create-namespace")
    write_chart(chart, MESSAGE)
    prerequisite = {"chart_ref": base, "release_name": "base", "release_namespace": place}
    assert found(verify("install uninstall", prerequisites=[prerequisite])) == {("release-not-deployed", "base")}
    assert json.loads(helm("history", "base", "-o", "json"))[-1]["status"] == "failed"


def test_a_trials_pods_that_ignore_sigterm_are_stopped_without_their_grace_period(verify, chart, names, each_helm):
    slow = deployment()
    slow["spec"]["template"]["spec"] = pod_spec("exec sleep 3600", terminationGracePeriodSeconds=3000)
    write_chart(chart, slow)
    result = verify("install uninstall", binary_path=each_helm)
    assert (result["verdict"], result["findings"]) == ("passed", []) and not names("pods")
