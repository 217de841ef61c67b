"""Scenarios across an upgrade, and what the upgrade stage says without them."""

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from support.charts import MESSAGE, deployment, found, stage, statuses, thing, write_chart

CLAIM = thing(
    "PersistentVolumeClaim",
    "data",
    spec={"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}},
)
UPGRADE, ROLLBACK = {"upgrade": {}}, {"rollback": None}


def scenario(name, *steps):
    return {"name": name, "namespace": "${release_namespace}", "steps": list(steps)}


def says(text):
    return {"expect": {"target": "cm/message", "match": {"data": {"text": text}}, "timeout": 1}}


def store(sub_path):
    mount = {"volumeMounts": [{"name": "data", "mountPath": "/data", "subPath": sub_path}]}
    return deployment(container=mount, volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}])


@pytest.fixture
def across(verify, chart, tmp_path):
    write_chart(chart, MESSAGE, version="2.0.0", values={"message": "new"})
    old = write_chart(tmp_path / "old", MESSAGE, values={"message": "old"})
    return lambda *scenarios, stages="install uninstall": verify(stages, upgrade_from=old, scenarios=scenarios)


def test_scenarios_share_an_upgrade_unless_their_values_differ(across):
    result = across(
        scenario("back", says("old"), UPGRADE, says("new"), ROLLBACK, says("old")),
        scenario("plain", says("new")),
        scenario("forth", UPGRADE, says("new")),
        scenario("own", {"upgrade": {"values": {"message": "mine"}}}, says("mine")),
    )
    assert result["verdict"] == "passed", result["text"]
    assert [(each["name"], each["status"]) for each in result["scenarios"]] == [
        (name, "passed") for name in ("back", "plain", "forth", "own")
    ]
    assert [row[0] for row in stage(result, "upgrade")["details"][-1]["rows"]] == [
        *("install of 1.0.0", "upgrade to 2.0.0", "rollback to 1.0.0"),
        *("install of 1.0.0", "upgrade to 2.0.0 with a scenario's values"),
    ]
    assert (statuses(result)["scenarios"], stage(result, "scenarios")["summary"]) == ("passed", "4 of 4 passed")
    assert "data outlives" not in str(result["not_covered"])


def test_a_failed_upgrade_fails_its_step(across, chart):
    write_chart(chart, MESSAGE, '{{ if .Values.bad }}{{ fail "not so" }}{{ end }}', version="2.0.0")
    result = across(scenario("bad", {"upgrade": {"values": {"bad": True}}}, says("x")), stages="upgrade uninstall")
    assert [step["status"] for step in result["scenarios"][0]["steps"]] == ["failed", "skipped"]
    assert "not so" in result["scenarios"][0]["steps"][0]["observed"]


def test_a_scenario_is_not_checked_if_the_earlier_chart_does_not_install(across, tmp_path):
    write_chart(tmp_path / "old", thing("ConfigMap", "Bad_Name"))
    result = across(scenario("late", UPGRADE), stages="upgrade uninstall")
    assert (statuses(result)["scenarios"], statuses(result)["upgrade"]) == ("incomplete", "failed")


def test_without_a_scenario_the_data_is_listed_as_not_tried(across):
    assert "data outlives the upgrade" in str(across(stages="upgrade uninstall")["not_covered"])


def test_an_upgrade_step_is_refused_where_it_cannot_work(across, verify, namespace_stands):
    with pytest.raises(SeatrialError, match="set upgrade_from"):
        verify("install uninstall", scenarios=[scenario("a", UPGRADE)])
    with pytest.raises(SeatrialError, match="a release that stays"):
        across(scenario("a", UPGRADE), stages="install")
    assert not namespace_stands()


def test_the_earlier_charts_images_are_checked(verify, chart, tmp_path):
    write_chart(chart, deployment())
    old = write_chart(
        tmp_path / "old", deployment(container={"image": "seatrial.local/gone:1", "imagePullPolicy": "Never"})
    )
    result = verify("images", upgrade_from=old)
    assert len(result["images"]) == 2
    assert "the upgrade starts from" in result["findings"][0]["summary"] and result["verdict"] == "failed"


@pytest.mark.slow
def test_data_in_a_moved_folder_fails_the_scenario(verify, chart, tmp_path):
    write_chart(chart, CLAIM, store("new"), version="2.0.0")
    write = {"exec": {"target": "deploy/web", "command": "echo 42 > /data/order"}}
    read = {"exec": {"target": "deploy/web", "command": "cat /data/order", "stdout": "42"}}
    old = write_chart(tmp_path / "old", CLAIM, store("old"))
    result = verify("upgrade uninstall", upgrade_from=old, scenarios=[scenario("data", write, UPGRADE, read)])
    assert [step["status"] for step in result["scenarios"][0]["steps"]] == ["passed", "passed", "failed"]
    assert ("upgrade-moves-volume", "web") in found(result, "warning")
