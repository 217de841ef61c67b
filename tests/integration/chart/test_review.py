"""What a reviewer needs to check a result."""

import subprocess

from support.charts import deployment, stage, write_chart
from support.reports import report_of, texts_of


def git(folder, *words):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *words]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def pods_in(result, name):
    return next(table["rows"] for table in stage(result, name)["details"] if table["title"] == "Pods")


def test_the_commit_is_given_only_for_a_chart_that_git_tracks(verify, chart):
    write_chart(chart, deployment())
    git(chart.parent, "init")
    assert verify("render")["chart"]["commit"] is None
    git(chart.parent, "add", ".")
    git(chart.parent, "commit", "-m", "Add the chart")
    commit = git(chart.parent, "rev-parse", "HEAD")
    assert commit in texts_of(report_of([verify("render")]))["markdown"]
    write_chart(chart, deployment(replicas=2))
    assert verify("render")["chart"]["commit"] == f"{commit}-dirty"


def test_the_health_stage_lists_the_pods(verify, chart):
    write_chart(chart, deployment(replicas=2))
    rows = pods_in(verify("install health uninstall", throwaway=True), "health")
    assert [row[1:4] for row in rows] == [["1/1", "ready", "0"]] * 2


def test_a_crash_shows_its_template_line_its_pods_and_the_end_of_its_log(verify, chart):
    script = "echo 'line 3: maxmemorry 1gb'; echo 'FATAL: Bad directive'; exit 1"
    write_chart(chart, deployment(script=script, container={"readinessProbe": {"tcpSocket": {"port": 8080}}}))
    result = verify("install uninstall", throwaway=True)
    source = result["findings"][0]["source"]
    assert (chart / source["file"]).read_text().splitlines()[source["line"] - 1].strip() == "- command:"
    assert [row[1] for row in pods_in(result, "install")] == ["0/1"]
    report = report_of([result], notes="Seen with <b>care</b>")
    assert "<dt>Log</dt><dd><pre>line 3: maxmemorry 1gb" in texts_of(report)["html"]
    assert "Seen with &lt;b&gt;care" in texts_of(report)["html"]
    assert "Log:      line 3: maxmemorry 1gb" in result["text"]
