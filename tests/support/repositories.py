"""Chart repositories made on the spot, with real git, and the charts playbook on them."""

import json
import os
from pathlib import Path

import yaml

from support.ansible_runs import run_playbook
from support.charts import deployment, hook, service, write_chart
from support.installs import succeed
from support.programs import program

GIT_IDENTITY = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")


class Repository:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *words):
        return succeed("git", *GIT_IDENTITY, *words, cwd=self.folder)

    def write(self, path, content):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(content if isinstance(content, str) else yaml.safe_dump(content))

    def chart(self, path, *templates, ci=(), needs=(), files=None, **metadata):
        """`ci` maps the names of values files to their values, and `needs` lists file:// dependencies."""
        if needs:
            metadata["dependencies"] = [
                {"name": Path(other).name, "version": "*", "repository": f"file://{os.path.relpath(other, path)}"}
                for other in needs
            ]
        files = {**{f"ci/{name}-values.yaml": values for name, values in dict(ci).items()}, **(files or {})}
        return write_chart(self.folder / path, *templates, name=Path(path).name, files=files, **metadata)

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message=change")

    def publish(self):
        """What is there now becomes origin/main."""
        self.commit()
        self.git("update-ref", "refs/remotes/origin/main", "HEAD")

    def run(self, *argv, kubeconfig=None, env=None, **variables):
        """The finished playbook. Plain names get `charts_` in front."""
        roles = ("cluster_setup_", "chart_install_", "scenario_verify_")
        given = {name if name.startswith(roles) else f"charts_{name}": value for name, value in variables.items()}
        if kubeconfig:
            given.update(cluster_setup_provider="existing", cluster_setup_kubeconfig=kubeconfig)
        ours = {"ANSIBLE_STDOUT_CALLBACK": "seatrial.k8s.brief", "GITHUB_ACTIONS": None, "GITHUB_STEP_SUMMARY": None}
        return run_playbook("seatrial.k8s.charts", *argv, variables=given, env={**ours, **(env or {})}, cwd=self.folder)

    def summary(self, folder="reports"):
        return json.loads((self.folder / folder / "report.json").read_text())

    def reports(self, folder="reports"):
        """Of the cases, by name."""
        rows = (row for row in self.summary(folder)["cases"] if row["report"])
        return {row["name"]: self.summary(f"{folder}/{row['report']}") for row in rows}


def web_templates(**pod):
    """Two pods behind a Service, with a test that asks it for a page."""
    serve = "echo up > /tmp/index.html; trap exit TERM; httpd -f -p 8080 -h /tmp & wait"
    probe = {"readinessProbe": {"httpGet": {"port": 8080}, "periodSeconds": 1, "timeoutSeconds": 10}}
    web = deployment(replicas=2, **{"script": serve, "container": probe, "terminationGracePeriodSeconds": 30, **pod})
    ask = "for try in $(seq 60); do timeout 2 wget -qO- http://web:8080 && exit; sleep 0.2; done; exit 1"
    return web, service(), hook("test", "web-test", ask)


def ct_environment(kubeconfig=None, helm="helm3"):
    """chart-testing finds Helm, kubectl and its linters on PATH."""
    folders = [str(Path(program(name)).parent) for name in (helm, "kubectl", "ct")]
    return {"PATH": os.pathsep.join([*folders, os.environ["PATH"]]), "KUBECONFIG": str(kubeconfig or os.devnull)}
