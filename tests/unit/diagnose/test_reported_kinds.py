"""The kinds of fault in the cases from public reports, in other forms, and beside what only resembles them."""

import random
import string

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.api import diagnose_snapshot
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.engine import RULE_FAILED
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.health.assess import assess
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.messages.quotes import quoted_keys
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.store import dump_snapshot
from support.faults import outline, recorded


def judged(snapshot):
    diagnosis = diagnose_snapshot(snapshot)
    assert not [gap for gap in diagnosis.not_checked if RULE_FAILED in gap.reason]
    return outline(diagnosis.findings), " ".join(f"{f.summary} {f.fix.description}" for f in diagnosis.findings)


def variation(case, log=None, workload="", group="containers", **fields):
    """A recorded case with another log, and other fields in the first container."""
    _, snapshot = recorded(case)
    if log is not None:
        snapshot.logs = {need: log if workload in need.pod else text for need, text in snapshot.logs.items()}
    for pod in (pod for pod in snapshot.of_kind("Pod") if workload in pod["metadata"]["name"]):
        pod["spec"][group][0].update(fields)
    return snapshot


@pytest.mark.parametrize(
    ("log", "folder", "is_hidden"),
    [
        ("python: can't open file '/app/main.py': [Errno 2] No such file or directory", None, True),
        ("Error: Unable to access jarfile /app/ledger.jar", None, True),
        ("sh: exec: line 1: /app/bin/server: not found", None, True),
        ("ModuleNotFoundError: No module named 'shop'", "/app", True),
        ("ModuleNotFoundError: No module named 'shop'", "/srv", False),
        ("Error: Cannot find module '/srv/server.js'", None, False),
        ("Error: Cannot find package 'pg' imported from /app/server.js", None, False),
        ("exec /app/start.sh: no such file or directory", None, False),
        ("/app/start.sh: line 3: curl: not found", None, False),
    ],
)
def test_a_volume_is_blamed_only_for_code_that_it_covers(log, folder, is_hidden):
    _, text = judged(variation("mount-hides-the-program", log, workingDir=folder))
    assert ("It hides whatever" in text) == is_hidden, text


@pytest.mark.parametrize(
    ("value", "message", "line"),
    [
        ("1.000000012e+09", "Invalid value 1.000000012e+09 for configuration message.max.bytes", 0),
        ("verbose", 'unknown level "verbose"', 0),
        ("port 1\n# maxmem 5\nmaxmem 5\n", ">>> 'maxmem 5'", 3),
        ("a: 1\ntimeout: 5min\n", 'time: unknown unit in duration "5min"', 2),
        ("error", "error: no such table", None),
        ("80", "failed after 80 ms", None),
        ("5432", "id 154321 is unknown", None),
        ("a: fast\nb: fast\n", 'bad mode "fast"', None),
        ("", 'bad value ""', None),
    ],
)
def test_where_a_config_map_holds_what_a_message_repeats(value, message, line):
    assert dict(quoted_keys({"key": value}, message)).get("key") == line


def test_any_line_that_is_quoted_is_found():
    rng = random.Random(17)
    for _ in range(200):
        lines = [f"{''.join(rng.choices(string.ascii_lowercase, k=9))} {rng.randrange(999)}" for _ in range(8)]
        index = rng.randrange(len(lines))
        data = {"a.conf": rng.choice(["\n", "\r\n", "\n  "]).join(lines), "b": "".join(rng.choices("(*[\\\n ", k=9))}
        assert list(quoted_keys(data, f"bad directive '{lines[index]}'")) == [("a.conf", index + 1)]


def test_the_rest_of_a_quoted_config_map_is_not_kept():
    _, snapshot = recorded("bad-directive-in-config-map")
    assert "line 3 of key redis.conf of ConfigMap cache-tuning" in judged(snapshot)[1]
    assert "appendonly" not in dump_snapshot(snapshot)


@pytest.mark.parametrize(
    ("names", "url", "log", "code"),
    [
        ("URL KEY", "x/$(KEY)", "fatal: status 400", "variable-not-expanded"),
        ("URL", "x/$(KEY)", "fatal: status 400", "variable-not-expanded"),
        ("KEY URL", "x/$(KEY)", "fatal: status 400", "container-crashes"),
        ("URL KEY", "x/$$(KEY)", "fatal: status 400", "container-crashes"),
        ("URL", "x/$(DB_SERVICE_HOST)/$(hostname)", "fatal: status 400", "container-crashes"),
        ("URL KEY", "x/$(KEY)", "fatal: write /tmp/x: no space left on device", "volume-full"),
    ],
)
def test_an_unresolved_reference_explains_a_crash_that_nothing_else_does(names, url, log, code):
    env = [{"name": name, "value": url if name == "URL" else "k"} for name in names.split()]
    snapshot = variation("variable-used-before-defined", log, "engine", env=env)
    assert judged(snapshot)[0] == [f"error {code} Deployment/engine"]


@pytest.mark.parametrize(
    ("command", "log", "missing"),
    [
        ("kubectl wait --for=condition=complete job/schema", "", "Job schema"),
        ("wait_for.sh job-wr schema", "", "Job schema"),
        ("kubectl rollout status statefulset db", "", "StatefulSet db"),
        ("poll", 'secrets "licence" not found', "Secret licence"),
        ("sh -c echo waiting for job to end; poll", "waiting for job to end", None),
        ("kubectl wait --for=condition=complete job -l app=schema", "", None),
    ],
)
def test_an_init_container_waits_for_an_object_that_does_not_exist(command, log, missing):
    snapshot = variation("waits-for-job-that-never-comes", log, "authz", "initContainers", command=[command], args=[])
    text = judged(snapshot)[1]
    assert f"names {missing} in" in text if missing else "does not exist" not in text, text


def test_a_crash_on_an_object_that_does_not_exist_names_it():
    snapshot = variation("number-rendered-as-float", 'fatal: configmaps "crawler-envs" not found')
    findings, text = judged(snapshot)
    assert findings == ["error config-map-missing ConfigMap/crawler-envs"]
    assert "nearest ConfigMap is crawler-env" in text


@pytest.mark.parametrize(
    ("ref", "expected"),
    [
        ({"name": "vault-login", "key": "token"}, "error key-missing SecretStore/vault"),
        ({"name": "other", "key": "token"}, "error secret-missing Secret/other"),
        ({"name": "vault-login", "key": "root-token"}, "error custom-resource-failing SecretStore/vault"),
        ({"name": "other", "key": "token", "optional": True}, "error custom-resource-failing SecretStore/vault"),
    ],
)
def test_the_key_that_a_failed_resource_reads_must_exist(ref, expected):
    _, snapshot = recorded("store-token-has-another-key")
    (store,) = snapshot.of_kind("SecretStore.external-secrets.io")
    store["spec"]["provider"]["vault"]["auth"]["tokenSecretRef"] = ref
    assert judged(snapshot)[0] == [expected]


@pytest.mark.parametrize(
    ("theirs", "own", "code"),
    [
        ({"shard": "a"}, {"shard": "b"}, "resource-not-selected"),
        ({"shard": "a"}, {"shard": "a"}, "unexplained"),
        ({"app.kubernetes.io/managed-by": "Helm"}, {}, "unexplained"),
    ],
)
def test_an_ignored_resource_is_compared_with_its_neighbours(theirs, own, code):
    _, snapshot = recorded("topic-lacks-cluster-label")
    for topic in snapshot.of_kind("KafkaTopic.kafka.strimzi.io"):
        topic["metadata"]["labels"] = theirs if topic.get("status") else own
    assert judged(snapshot)[0] == [f"error {code} KafkaTopic/refunds"]


def test_a_silent_provisioner_is_reported_once_the_source_is_ready():
    _, snapshot = recorded("restore-waits-for-snapshot-class")
    snapshot.of_kind("VolumeSnapshot.snapshot.storage.k8s.io")[0]["status"] = {"readyToUse": True}
    assert [finding.split()[1] for finding in judged(snapshot)[0]] == ["provisioner-absent"]


@pytest.mark.parametrize("age", [0, 86400])
@pytest.mark.parametrize("name", ["ok-revision-without-traffic", "sealed-for-another-namespace"])
def test_the_answer_does_not_depend_on_age(name, age):
    case, snapshot = recorded(name)
    snapshot.taken_at += age
    assert judged(snapshot)[0] == case.header["findings"]


@pytest.mark.parametrize(
    ("reason", "message", "state"),
    [
        ("ScaledToZero", "", "suspended"),
        ("Idle", "", "suspended"),
        ("IdleTimeout", "", "failed"),
        ("NoWorkers", "", "progressing"),
        ("", "could not fetch the index", "failed"),
        ("", "no signing key can verify it", "failed"),
    ],
)
def test_idle_is_no_fault_and_could_not_is_one(reason, message, state):
    status = {"conditions": [{"type": "Ready", "status": "False", "reason": reason, "message": message}]}
    assert assess({"apiVersion": "example.com/v1", "kind": "Pool", "status": status}).state == state


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("context deadline exceeded", "error helm-waits-for-standby Deployment/artifact-server"),
        ("pre-install hook failed", "error helm-release-failed HelmRelease/artifact-server"),
    ],
)
def test_helm_times_out_on_a_standby(description, expected):
    case, snapshot = recorded("ok-standby-is-not-ready")
    labels = {"owner": "helm", "name": "artifact-server", "status": "failed", "version": "1"}
    metadata = {"name": "sh.helm.release.v1.artifact-server.v1", "namespace": case.namespace, "labels": labels}
    record = {"apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1", "metadata": metadata}
    snapshot.add([{**record, "release": {"description": description}}])
    snapshot.of_kind("Deployment")[0]["metadata"]["annotations"]["meta.helm.sh/release-name"] = "artifact-server"
    assert judged(snapshot)[0] == [expected]
