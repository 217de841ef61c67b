"""The steps upgrade and rollback before they run, moved volumes, and how a step is shown."""

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._base.module import Request
from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import MASK, Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.mounts import moved_data_folders, moved_mounts
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.loading import load_scenarios
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.summaries import command_of, expectation_of
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.task import verify_scenarios
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.upgrades import plan_rounds
from support.charts import stateful_set, thing

UP, BACK, SCALE = {"upgrade": {}}, {"rollback": {}}, {"scale": "deploy/web --replicas=2"}
CAPTURE = {"exec": "pod/a -- id", "capture": {"word": "stdout"}}


def load(*step_lists):
    return load_scenarios([{"namespace": "shop", "steps": steps} for steps in step_lists])


@pytest.mark.parametrize(
    ("scenarios", "sizes"),
    [
        ([[UP], [UP, BACK], [UP, BACK, UP]], [3]),
        ([[UP, UP], [UP, BACK]], [1, 1]),
        ([[{"upgrade": {"values": {"a": 1}}}]] * 2, [0, 2]),
        ([[CAPTURE, {"upgrade": {"values": {"a": "${word}"}}}]] * 2, [0, 1, 1]),
        ([[SCALE, UP], [UP, SCALE], [UP]], [2, 1]),
    ],
)
def test_which_scenarios_share_a_release(scenarios, sizes):
    assert [len(shared.scenarios) for shared in plan_rounds(load(*scenarios))] == sizes


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([UP, BACK, BACK], "step 3: this rollback has no upgrade"),
        ([{"upgrade": "2.0"}], "takes a map"),
        ([{"upgrade": {"values": "a=1"}}], "a map of the chart's values"),
        ([{**UP, "timeout": 5}], "no 'timeout'"),
        ([UP], "k8s_scenario has no chart to upgrade"),
    ],
)
def test_mistakes_are_named(steps, message):
    with pytest.raises(SeatrialError, match=message):
        verify_scenarios(Request({"scenarios": [{"steps": steps}]}))


@pytest.mark.parametrize(
    ("before", "after", "is_moved"),
    [
        (("/data", ""), ("/data/", ""), False),
        (("/data/db", "db"), ("/data", ""), False),
        (("/data", ""), ("/var/data", ""), True),
        (("/data", "old"), ("/data", "new"), True),
        (("/data", ""), ("/data", "db"), True),
    ],
)
def test_a_volume_has_moved_if_its_files_have_other_paths(before, after, is_moved):
    charts = [stateful_set(), stateful_set()]
    for workload, (path, sub_path) in zip(charts, (before, after)):
        workload["spec"]["template"]["spec"]["containers"][0]["volumeMounts"][0].update(
            mountPath=path, subPath=sub_path
        )
    codes = [finding.code for finding in moved_mounts(charts[:1], charts[1:], "shop")]
    assert codes == (["upgrade-moves-volume"] if is_moved else [])


def chart_with_setting(place, text):
    workload = stateful_set()
    container = workload["spec"]["template"]["spec"]["containers"][0]
    if place == "env":
        container["env"] = [dict(zip(("name", "value"), text.split("=")))]
    elif place == "args":
        container["args"] = text.split()
    elif place == "file":
        container["envFrom"] = [{"configMapRef": {"name": "settings"}}]
    return [workload, thing("ConfigMap", "settings", data={"db.conf": text})]


@pytest.mark.parametrize(
    ("place", "before", "after", "change"),
    [
        ("env", "DB_HOME=/data/a", "DB_HOME=/data/b", "DB_HOME of StatefulSet db from /data/a to /data/b"),
        ("args", "--store /data", "--store=/var/db", "--store of StatefulSet db from /data to /var/db"),
        ("file", '{"dbPath": "/data"}', '{"dbPath": "/data/2"}', "dbPath of StatefulSet db from /data to /data/2"),
        ("file", "dir /data", "dir /data\ndir /data/2", "dir of StatefulSet db from /data to /data/2"),
        ("env", "DB_HOME=/data/a", "DB_HOME=/data/a/", None),
        ("env", "DB_HOME=/database/a", "DB_HOME=/database/b", None),
        ("env", "LOG_DIR=/data/a", "LOG_DIR=/data/b", None),
        ("file", "mkdir /data/a", "mkdir /data/b", None),
        ("file", "dir /data", "dir /data\n# dir /data/2", None),
        ("file", "dir /data/a\ndir /data/b", "dir /data/a\ndir /data/b\ndir /data/c", None),
        ("unused file", "dir /data", "dir /data/2", None),
    ],
)
def test_a_setting_that_names_another_data_folder_is_found(place, before, after, change):
    found = moved_data_folders(chart_with_setting(place, before), chart_with_setting(place, after), "shop")
    expected = [f"The upgrade changes {change}"] if change else []
    assert [finding.summary.split(". ")[0] for finding in found] == expected


@pytest.mark.parametrize(
    ("step", "command", "expected"),
    [
        (
            {"exec": {"target": "pod/a", "command": ["login", "it's-s3cret-9", "${word}"], "stdout": "OK"}},
            f"kubectl -n shop exec pod/a -- login '{MASK}' '${{word}}'",
            "exit code 0, stdout has 'OK'",
        ),
        (
            {"http": {"target": "svc/web", "port": 80, "contains": "Hi"}},
            "GET http://svc/web:80/",
            "status 2xx, with 'Hi'",
        ),
        ({"ready": "pods -l app=web"}, "kubectl -n shop get pods --selector=app=web", "ready"),
        ({"can_i": "get pods --as=jane"}, "kubectl -n shop auth can-i get pods --as=jane", "allowed"),
        (
            {"refuse": {"patch": {"target": "secret/a", "patch": {"stringData": {"a": "b"}}}}},
            f"kubectl -n shop patch secret/a --patch '{MASK}' --dry-run=server",
            "the API server refuses it",
        ),
        (
            {"upgrade": {"values": {"a": {"b": "c"}}}},
            "helm upgrade --set=a.b=...",
            "Helm succeeds, and the release is healthy",
        ),
    ],
)
def test_a_step_shows_its_command_and_what_it_expects(step, command, expected):
    loaded = load([CAPTURE, step])[0].steps[1]
    assert (command_of(loaded, "shop", Redactor(["it's-s3cret-9"])), expectation_of(loaded)) == (command, expected)
