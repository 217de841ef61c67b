"""What a snapshot keeps, and its file."""

import base64
import json

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot import store
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.scrub import (
    scrub_objects,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.trim import trim
from support.faults import recorded

VALUE = "made-up-finch-9911"


def cleaned(*objects):
    redactor = Redactor()
    redactor.learn(objects)
    scrub_objects([trim(obj) for obj in objects], redactor)
    return json.dumps(objects)


def secret(**values):
    data = {key: base64.b64encode(value.encode()).decode() for key, value in values.items()}
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "s", "annotations": {"copy": VALUE}},
        "data": data,
    }


def pod(**container):
    metadata = {"name": "app-1", "labels": {"app": "app"}}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [container]}}


@pytest.mark.parametrize(
    "repeater",
    [
        pod(env=[{"name": "DSN", "value": f"db?key={VALUE}"}]),
        pod(args=[f"--auth={VALUE}"]),
        {"apiVersion": "a.invalid/v1", "kind": "Db", "metadata": {"name": "d"}, "spec": {"login": [VALUE]}},
        {"apiVersion": "v1", "kind": "Event", "metadata": {"name": "e"}, "message": f"probe said {VALUE}"},
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": {"HOST": VALUE}},
    ],
)
def test_a_secret_is_masked_wherever_it_is_repeated(repeater):
    text = cleaned(secret(password=VALUE), repeater)
    assert VALUE not in text
    assert '"password": ""' in text


def test_a_password_inside_a_secret_value_or_written_inline_is_masked():
    assert VALUE not in cleaned(secret(url=f"postgres://me:{VALUE}@db/x"), pod(args=[VALUE]))
    assert VALUE not in cleaned(pod(env=[{"name": "DB_PASSWORD", "value": VALUE}]))


def test_a_short_value_does_not_garble_names():
    text = cleaned(secret(user="app"), pod(name="app", args=["/app/run", "app-config", "application"]))
    assert "redacted" not in text


def test_a_config_map_keeps_only_its_addresses():
    data = {"DB_HOST": "db.shop", "greeting": "hello", "DB_URL": "postgres://me:pw@db"}
    trimmed = trim({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": data})
    assert trimmed["data"] == {"DB_HOST": "db.shop", "greeting": "", "DB_URL": ""}


def test_a_saved_snapshot_is_private_and_reads_back_the_same(tmp_path):
    _, snapshot = recorded("operator-cannot-lease")
    store.save_snapshot(snapshot, str(tmp_path / "s.json"))
    assert (tmp_path / "s.json").stat().st_mode & 0o777 == 0o600
    assert store.load_snapshot(str(tmp_path / "s.json")) == snapshot


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text[:500], "is damaged or is not a snapshot"),
        (lambda text: "[]", "is damaged or is not a snapshot"),
        (lambda text: text.replace('"metadata"', '"meta"'), "is damaged or is not a snapshot"),
        (lambda text: text.replace('"format":1', '"format":2'), "format 2"),
    ],
)
def test_a_damaged_file_is_refused(damage, said):
    with pytest.raises(SeatrialError, match=said):
        store.parse_snapshot(damage(store.dump_snapshot(recorded("go-panic")[1])), "s.json")


def test_an_oversized_file_is_refused_unread(tmp_path):
    with open(tmp_path / "s.json", "wb") as file:
        file.truncate(store.LARGEST_FILE + 2**20)
    with pytest.raises(SeatrialError, match="over the limit"):
        store.load_snapshot(str(tmp_path / "s.json"))
