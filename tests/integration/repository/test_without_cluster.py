"""The charts playbook, where no stage needs a cluster."""

from xml.etree import ElementTree

import pytest

from support.chart_server import LOGIN, serving
from support.charts import MESSAGE, found, write_chart
from support.installs import succeed
from support.interrupts import kill_at_first_request

OFFLINE = {"stages": ["lint", "render"]}


def test_a_shallow_clone_fails_and_says_why(repository, tmp_path):
    repository.chart("charts/web", MESSAGE)
    repository.commit()
    repository.git("checkout", "--quiet", "-b", "feature")
    repository.commit()
    repository.git("clone", "--depth=1", f"file://{repository.folder}", tmp_path / "clone")
    repository.folder = tmp_path / "clone"

    done = repository.run()

    assert done.returncode == 2 and "FAILED: The clone is shallow" in done.stdout, done.stdout
    assert ElementTree.parse(tmp_path / "clone/reports/junit.xml").getroot().get("failures") == "1"


def test_with_no_change_it_passes_and_starts_no_cluster(repository):
    repository.chart("charts/web", MESSAGE)
    repository.write(".github/ct.yaml", {"lint_conf": "x"})
    repository.publish()

    done = repository.run(config=".github/ct.yaml")

    assert done.returncode == 0 and "with origin/main" in done.stdout and ": none." in done.stdout, done.stdout
    assert "lint_conf in ct.yaml is not honoured" in done.stdout
    assert "Cluster" not in done.stdout


def test_what_ct_yaml_asks_for_is_done_or_makes_the_run_incomplete(repository):
    repository.chart("charts/web", MESSAGE)
    repository.chart("charts/shop", MESSAGE, values="a: 1 \n", appVersion=1.5)
    tested = {"additional-commands": ["test {{ .Yaml.Name }} = web"], "validate-maintainers": False}
    repository.write("ct.yaml", {**tested, "helm-lint-extra-args": "--with-subcharts"})

    failed = repository.run(all=True, **OFFLINE)
    assert found(repository.reports()["charts/shop"], "error") == {
        ("additional-command-failed", "shop"),
        ("helm-lint", "shop"),
        ("yaml-style", "values.yaml"),
    }, failed.stdout
    incomplete = repository.run(only=["web"], **OFFLINE)
    assert incomplete.returncode == 2 and "--with-subcharts in helm-lint-extra-args" in incomplete.stdout
    assert (repository.summary()["verdict"], repository.summary()["cases"][0]["verdict"]) == ("incomplete", "passed")


def test_the_repository_declares_waivers_and_skips_once(repository):
    repository.chart("charts/web", MESSAGE, ci={"cloud": {}, "plain": "a: 1 \n"})
    repository.write("ct.yaml", {"validate-maintainers": False})
    skip = {"chart": "w*", "values": "cloud-values.yaml", "reason": "It needs a cloud."}
    repository.write("ci/seatrial.yaml", {"skip": [skip], "waivers": [{"code": "yaml-style", "reason": "Old."}]})

    done = repository.run(all=True, **OFFLINE)

    assert done.returncode == 0 and list(repository.reports()) == ["charts/web (plain-values.yaml)"], done.stdout
    assert repository.summary()["notes"] == ["charts/web (cloud-values.yaml) is skipped: It needs a cloud."]


def test_dependencies_come_fresh_from_folders_and_the_configured_repositories(repository, tmp_path, helm_path):
    served = tmp_path / "served/private"
    succeed(helm_path, "package", write_chart(tmp_path / "remote", MESSAGE, name="remote"), "-d", served)
    succeed(helm_path, "repo", "index", served)
    library = repository.chart("charts/common", type="library", files={"templates/_a.tpl": '{{ define "a" }}{{ end }}'})
    web = repository.chart("charts/web", '{{ include "a" . }}', needs=["charts/common"])
    succeed(helm_path, "package", library, "-d", web / "charts")
    remote = [{"name": "remote", "version": "1.0.0", "repository": "@ours"}]
    repository.chart("charts/shop", dependencies=remote, ci={"a": {}, "b": {}})
    with serving(served.parent) as server:
        repository.write("ct.yaml", {"chart-repos": [f"ours={server.url}/private"]})
        repository.publish()
        repository.write("charts/common/templates/_a.tpl", '{{ define "renamed" }}{{ end }}')
        repository.write(
            "charts/shop/Chart.yaml",
            (repository.folder / "charts/shop/Chart.yaml").read_text().replace("\nversion: 1.0.0", "\nversion: 1.0.1"),
        )
        before = repository.git("status", "--porcelain", "--ignored")
        login = "ours=--username {chart_username} --password {chart_password}".format(**LOGIN)
        env = {"CT_HELM_REPO_EXTRA_ARGS": login, "HELM_CONFIG_HOME": tmp_path / "helm"}
        done = repository.run("-vvvv", env=env, report_dir=tmp_path / "reports", **OFFLINE)

    reports = repository.reports(tmp_path / "reports")
    assert {name: found(report, "error") for name, report in reports.items()} == {
        "charts/common": {("chart-version-not-raised", "common")},
        "charts/web": {("template-error", "web")},
        "charts/shop (a-values.yaml)": set(),
        "charts/shop (b-values.yaml)": set(),
    }, done.stdout
    assert [stage["name"] for stage in reports["charts/common"]["stages"]] == ["lint"]
    assert server.paths.count("/private/remote-1.0.0.tgz") == 1
    assert repository.git("status", "--porcelain", "--ignored") == before and not (tmp_path / "helm").exists()
    written = "".join(path.read_text() for path in (tmp_path / "reports").rglob("*.*"))
    assert LOGIN["chart_password"] not in done.stdout + written


@pytest.mark.slow
def test_shards_split_the_cases_and_merge_again(repository):
    for name in "abc":
        repository.chart(f"charts/{name}", MESSAGE)
    assert repository.run(all=True, report_dir="out/1", **OFFLINE).returncode == 0
    for number in (1, 2):
        repository.run(all=True, shard_number=number, shard_count=2, report_dir=f"out/{number}", **OFFLINE)
    assert list(repository.reports("out/1")) == ["charts/a", "charts/c"]
    assert len(list(repository.folder.glob("out/1/cases/*"))) == 2, "the earlier run's report of b is gone"

    done = repository.run(merge=["out/1", "out/2"])

    assert done.returncode == 0, done.stdout
    assert list(repository.reports()) == ["charts/a", "charts/b", "charts/c"]
    assert len(ElementTree.parse(repository.folder / "reports/junit.xml").getroot()) == 3


def test_a_broken_values_file_fails_its_own_case_and_is_annotated(repository):
    repository.chart("charts/web", MESSAGE, ci={"bad": "message: a\n  b: c\n", "good": {}})
    repository.write("ct.yaml", {"helm-extra-args": "--kube-context lab"})

    done = repository.run(all=True, chart_install_stages="lint,render", env={"GITHUB_ACTIONS": "true"})

    assert [row["verdict"] for row in repository.summary()["cases"]] == ["failed", "passed"], done.stdout
    assert "::error file=charts/web/ci/bad-values.yaml,line=2," in done.stdout
    assert "Cluster" not in done.stdout


def test_the_cases_can_be_listed(repository):
    repository.chart("charts/web", MESSAGE, ci={"tls": {}})
    done = repository.run(all=True, list_only=True)
    assert done.returncode == 0 and "charts/web (tls-values.yaml): all" in done.stdout, done.stdout
    assert not (repository.folder / "reports").exists()
    refused = repository.run(only=["wbe"], list_only=True)
    assert refused.returncode == 2 and "FAILED: The listed chart wbe" in refused.stdout, refused.stdout


def test_a_killed_run_leaves_no_report_of_the_run_before(repository):
    repository.chart("charts/web", MESSAGE)
    assert repository.run(all=True, **OFFLINE).returncode == 0

    kill_at_first_request("seatrial.k8s.charts", {"charts_all": True}, repository.folder)

    summary = repository.summary()
    assert summary["verdict"] == "incomplete" and "interrupted" in summary["not_checked"][0]["reason"]
    assert not list(repository.folder.glob("reports/cases/*"))
    assert ElementTree.parse(repository.folder / "reports/junit.xml").getroot().get("errors") == "1"
    assert "interrupted" in repository.run(merge=["reports"], report_dir="merged").stdout


def test_the_findings_are_printed_when_a_cases_report_cannot_be_written(repository):
    repository.chart("charts/web", "{{ fail `the real cause` }}")
    repository.write("reports/cases", "a file")
    done = repository.run(all=True, **OFFLINE)
    assert done.returncode == 2 and "cannot be written" in done.stdout, done.stdout
    assert "the real cause" in done.stdout.partition("== charts/web")[2]
