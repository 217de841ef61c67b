"""The charts playbook on a real cluster."""

import itertools
import re
import uuid
from xml.etree import ElementTree

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import NAMESPACES, PODS
from support.charts import MESSAGE, crd, deployment, found, hook, service, stage, statuses, thing
from support.repositories import web_templates


def span(report):
    return stage(report, "preflight")["started"], stage(report, "uninstall")["started"] + stage(report, "uninstall")[
        "seconds"
    ]


def overlap(one, other):
    return span(one)[0] < span(other)[1] and span(other)[0] < span(one)[1]


def cluster_role():
    return thing("ClusterRole", f"fixed-{uuid.uuid4().hex[:8]}", "rbac.authorization.k8s.io/v1")


def test_failures_are_named_and_spoil_no_other_case(repository, kubeconfig, client, tmp_path):
    asks = {
        "name": "Answers",
        "namespace": "${release_namespace}",
        "steps": [{"http": {"target": "service/web", "port": 8080}}],
    }
    repository.chart("charts/web", *web_templates(), files={"ci/scenarios/answers.yaml": asks})
    repository.chart("charts/nowhere", deployment(), service(app="other"))
    repository.chart("charts/crashes", deployment(script="echo no database; exit 3"))
    repository.chart("charts/typo", MESSAGE, files={"ci/scenarios/bad.yaml": {"name": "Bad", "steps": [{"redy": "x"}]}})
    repository.chart("charts/fixed", cluster_role(), ci={"a": {}, "b": {}, "c": {}})
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": tmp_path / "job.md"}

    done = repository.run(all=True, kubeconfig=kubeconfig, env=github, parallel=5)

    reports = repository.reports()
    failed = {
        name: {code for code, _ in found(one, "error")} for name, one in reports.items() if one["verdict"] != "passed"
    }
    assert failed.keys() == {"charts/nowhere", "charts/crashes", "charts/typo"}, done.stdout
    assert failed["charts/nowhere"] == {"service-selects-nothing"} and failed["charts/typo"] == {"run-stopped"}
    assert done.returncode == 2 and "no database" in done.stdout
    assert done.stdout.count("The existing cluster is up") == 1
    assert statuses(reports["charts/web"])["scenarios"] == statuses(reports["charts/web"])["test"] == "passed"
    fixed = [report for name, report in reports.items() if "fixed" in name]
    assert not any(overlap(*pair) for pair in itertools.combinations(fixed, 2))
    assert overlap(reports["charts/web"], reports["charts/crashes"])
    for report in reports.values():
        assert not report["release"] or client.list(PODS, report["release"]["namespace"]) == []

    folder = repository.folder / "reports"
    links = re.findall(r'href="(cases/[^"]+)"', (folder / "report.html").read_text())
    assert len(links) == 7 and all((folder / link).is_file() for link in links)
    assert list(folder.rglob("*.xml")) == [folder / "junit.xml"]
    suites = ElementTree.parse(folder / "junit.xml").getroot()
    assert len(suites) == 7 and {suite.get("name") for suite in suites if suite.get("failures") != "0"} == set(failed)
    assert re.search(r"^::error file=charts/nowhere/templates/1.yaml,line=\d+,", done.stdout, re.MULTILINE)
    assert "| charts/nowhere |" in (tmp_path / "job.md").read_text()


@pytest.mark.slow
def test_each_chart_is_upgraded_from_the_target_branch(repository, kubeconfig):
    def idle(label):
        return deployment(labels={"app": label}, replicas=0)

    repository.write("ct.yaml", {"upgrade": True, "validate-maintainers": False})
    repository.write(".gitattributes", "ci export-ignore")
    repository.chart("charts/sound", MESSAGE, ci={"old": {"message": "old"}})
    repository.chart("charts/breaks", idle("a"))
    repository.chart("charts/major", idle("a"))
    repository.chart("charts/mended", "{{ fail `broken` }}")
    repository.chart("charts/tested", MESSAGE)
    repository.publish()
    across = {"name": "Across", "steps": [{"upgrade": {}}, {"rollback": {}}]}
    repository.chart("charts/sound", MESSAGE, version="1.1.0", ci={"added": {}}, files={"ci/scenarios/a.yaml": across})
    repository.chart("charts/breaks", idle("b"), version="1.0.1")
    repository.chart("charts/major", idle("b"), version="2.0.0")
    repository.chart("charts/mended", MESSAGE, version="1.0.1")
    repository.chart("charts/new", MESSAGE, hook("pre-upgrade", "migrate", "exit 1"))
    repository.chart("charts/tested", MESSAGE, hook("test", "fresh", "{{ .Release.IsInstall }}"), version="1.0.1")
    repository.commit()

    done = repository.run(kubeconfig=kubeconfig)

    reports = {name.removeprefix("charts/"): report for name, report in repository.reports().items()}
    assert {name: (report["verdict"], statuses(report)["upgrade"]) for name, report in reports.items()} == {
        "sound (old-values.yaml)": ("passed", "passed"),
        "sound (added-values.yaml)": ("passed", "passed"),
        "breaks": ("failed", "failed"),
        "major": ("passed", "skipped"),
        "mended": ("incomplete", "incomplete"),
        "new": ("failed", "failed"),
        "tested": ("failed", "failed"),
    }, done.stdout
    assert stage(reports["sound (old-values.yaml)"], "upgrade")["summary"] == "1.0.0 to 1.1.0 and back"
    assert statuses(reports["sound (old-values.yaml)"])["scenarios"] == "passed"
    assert (
        found(reports["breaks"], "error") == found(reports["major"], "warning") == {("upgrade-immutable-field", "web")}
    )
    assert found(reports["tested"], "error") == {("test-failed", "fresh")}
    assert reports["tested"]["release"]["status"] == "deployed"
    assert repository.git("status", "--porcelain") == "?? reports/\n"


@pytest.mark.slow
def test_prerequisites_and_one_namespace_for_all(repository, kubeconfig, client):
    group, namespace = f"g{uuid.uuid4().hex[:8]}.example.com", f"all-{uuid.uuid4().hex[:8]}"
    repository.write("ct.yaml", {"namespace": namespace, "all": True, "helm-extra-set-args": "--set=message=from-ct"})
    expects = {"expect": {"target": "configmap/message", "match": {"data": {"text": "from-ct"}}}}
    files = {
        "ci/prerequisites/widgets.yaml": crd(group),
        "ci/b-scenarios/message.yaml": {"name": "Is set", "namespace": "${release_namespace}", "steps": [expects]},
    }
    repository.chart("charts/uses", thing("Widget", "w", f"{group}/v1"), MESSAGE, ci={"a": {}, "b": {}}, files=files)
    repository.chart("charts/same-name", MESSAGE, files={"ci/scenarios/.gitkeep": ""})

    done = repository.run(kubeconfig=kubeconfig)

    assert done.returncode == 0, done.stdout
    reports = repository.reports()
    assert [name for name, report in reports.items() if report["scenarios"]] == ["charts/uses (b-values.yaml)"]
    assert {report["release"]["namespace"] for report in reports.values()} == {namespace}
    assert (client.get(NAMESPACES, namespace) or {"status": {"phase": "Terminating"}})["status"][
        "phase"
    ] == "Terminating"
    assert not client.discovery(refresh=True).by_kind(f"{group}/v1", "Widget")


@pytest.mark.slow
def test_a_case_that_lacked_room_beside_others_is_tried_again_alone(repository, kubeconfig, kubectl, namespace):
    kubectl("-n", namespace, "create", "quota", "one", "--hard=pods=1")
    kubectl("-n", namespace, "wait", "quota/one", "--for=jsonpath={.status.used.pods}=0")
    for name in ("a", "b"):
        repository.chart(f"charts/{name}", deployment(name))

    # The first case must hold the quota until the second has given up.
    done = repository.run(all=True, namespace=namespace, kubeconfig=kubeconfig, chart_install_settle=15)

    assert done.returncode == 0, done.stdout
    notes = [finding for report in repository.reports().values() for finding in report["findings"]]
    assert any("tried again alone" in finding["summary"] for finding in notes)
    assert kubectl("get", "namespace", namespace, "-o=jsonpath={.status.phase}") == "Active"


@pytest.mark.slow
def test_what_was_kept_stays_and_check_mode_changes_nothing(repository, kubeconfig, kubectl):
    repository.chart("charts/note", MESSAGE)
    checked = repository.run("--check", all=True, kubeconfig=kubeconfig)
    assert checked.returncode == 0 and not (repository.folder / "reports").exists(), checked.stdout
    assert repository.run(all=True, keep=True, kubeconfig=kubeconfig).returncode == 0
    namespace = repository.reports()["charts/note"]["release"]["namespace"]

    again = repository.run(all=True, kubeconfig=kubeconfig)

    assert again.returncode == 0, again.stdout
    assert "message" in kubectl("-n", namespace, "get", "configmaps")
    kubectl("delete", "namespace", namespace, "--wait=false")
