"""The roles on a host that is reached by SSH and shares no files with the controller."""

import json
import shutil

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import CONFIG_MAPS, NAMESPACES
from support.charts import MESSAGE
from support.programs import program
from support.repositories import Repository
from support.scenarios import chainsaw_test, kuttl, write_files


def test_the_roles_take_their_files_from_the_controller(
    bastion, inventory, repo, shop, run_playbook, client, namespace
):
    assert bastion.run("test", "-e", repo).returncode == 1
    roles = [f"seatrial.k8s.{name}" for name in ("cluster_setup", "chart_install", "scenario_verify")]
    ran = {"ansible.builtin.assert": {"that": "scenario_verify_result.scenarios[0].status == 'passed'"}}
    play = {"hosts": "all", "gather_facts": False, "roles": roles, "vars": shop, "tasks": [ran]}
    done = run_playbook([play], inventory({"gate": bastion.variables}), cwd=repo)
    assert done.returncode == 0, done.stdout
    assert client.get(CONFIG_MAPS, "page", namespace)["data"]["index.html"] == "Ahoy, sailor"
    assert not list(bastion.root.rglob("Chart.yaml")), "the chart's copy is gone"
    assert not (repo / "charts/shop/charts").exists(), "dependencies are built in a copy"


@pytest.mark.slow
def test_each_host_gets_a_report_on_the_controller(bastion, inventory, repo, shop, run_playbook, client, namespace):
    (repo / "values/broken.yaml").write_text("script: echo sunk; exit 3")
    common = {**bastion.variables, **shop}
    broken = {"chart_install_values_files": ["values/broken.yaml"], "chart_install_release_namespace": f"{namespace}-b"}
    hosts = inventory({"north": common, "south": {**common, **broken}})
    done = run_playbook("seatrial.k8s.trial", hosts, variables={"trial_hosts": "all"}, cwd=repo)
    client.delete(NAMESPACES, f"{namespace}-b")
    reports = {path.parent.name: json.loads(path.read_text()) for path in repo.glob("reports/*/report.json")}
    assert {host: one["verdict"] for host, one in reports.items()} == {"north": "passed", "south": "failed"}, (
        done.stdout
    )
    assert done.returncode == 2
    assert client.get(CONFIG_MAPS, "page", namespace) is None
    assert not list(bastion.root.rglob("report.json"))


@pytest.mark.slow
def test_suites_run_there_with_the_files_that_they_name(bastion, inventory, repo, shop, run_playbook):
    note = "../../scenarios/note/note.yaml"
    is_there = {"script": {"content": f"test ! -e {repo}"}}
    files = {
        "e2e/one/chainsaw-test.yaml": chainsaw_test("one", {"apply": {"file": note}}, is_there),
        "kuttl-test.yaml": kuttl("TestSuite", testDirs=["kuttl"], timeout=180),
        "kuttl/two/00-note.yaml": kuttl("TestStep", apply=[note], **{"assert": [note]}),
    }
    write_files(repo, files)
    for name in ("chainsaw", "kuttl"):
        shutil.copy(program(name), bastion.path("opt/bin"))
    variables = {**shop, "trial_hosts": "all", "scenario_verify_scenarios": ["e2e", "kuttl-test.yaml"]}

    done = run_playbook("seatrial.k8s.trial", inventory({"gate": bastion.variables}), variables=variables, cwd=repo)

    assert done.returncode == 0 and "2 of 2 passed" in done.stdout, done.stdout
    junit = next(repo.glob("reports/**/*.xml")).read_text()
    assert "Chainsaw e2e: one" in junit and "kuttl infra: two" in junit
    assert not list(bastion.root.rglob("note.yaml"))


def test_auto_starts_no_embedded_cluster_there(bastion, inventory, repo, run_playbook):
    variables = {"cluster_hosts": "all", "cluster_setup_provider": "auto"}
    gate = {name: value for name, value in bastion.variables.items() if name != "cluster_setup_kubeconfig"}
    done = run_playbook("seatrial.k8s.cluster", inventory({"gate": gate}), variables=variables, cwd=repo)
    assert done.returncode == 2 and "auto does not start it on a remote host" in done.stdout, done.stdout
    assert not list(bastion.root.rglob("record.json"))


@pytest.mark.slow
def test_a_repositorys_cases_run_there_and_their_reports_come_back(bastion, inventory, repo):
    repository = Repository(repo)
    repository.chart("apps/common", type="library")
    steps = [{"expect": {"target": "configmap/message", "match": {"data": {"text": "aye"}}}}]
    scenario = {"name": "Says aye", "namespace": "${release_namespace}", "steps": steps}
    files = {"ci/scenarios/says.yaml": scenario}
    repository.chart("apps/note", MESSAGE, ci={"aye": {"message": "aye"}}, needs=["apps/common"], files=files)
    gone = {**bastion.variables, "ansible_user": "nobody-here", "ansible_control_path": "none"}
    hosts = inventory({"gate": bastion.variables, "gone": gone})

    done = repository.run(hosts, only=["apps/note"])

    rows = {row["host"]: row for row in repository.summary()["cases"]}
    assert {host: row["verdict"] for host, row in rows.items()} == {"gate": "passed", "gone": "incomplete"}, done.stdout
    assert repository.summary(f"reports/{rows['gate']['report']}")["scenarios"][0]["status"] == "passed"
    assert done.returncode == 2 and "FAILED on gate: gone: " in done.stdout
    assert not list(bastion.root.rglob("Chart.yaml"))
