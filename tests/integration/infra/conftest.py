"""A small infra repo, and a bastion to run it on."""

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.sandbox.plan import Service
from support.hosts import HOME, Host, wait_until
from support.programs import program
from support.scenarios import write_files

USER_ID = 54321

WEB = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: page}
data:
  index.html: {{ include "common.greeting" . | quote }}
  private: {{ .Values.private | toJson | quote }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: web
          image: seatrial.local/busybox:1
          command: [sh, -c, {{ .Values.script | quote }}]
          volumeMounts: [{name: page, mountPath: /var/www}]
      volumes: [{name: page, configMap: {name: page}}]
"""
HOOK = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: hook-{{ .Release.Revision }}
  annotations: {helm.sh/hook: "pre-install,pre-upgrade,test"}
"""
SCENARIO = """\
name: Leaves a note
steps:
  - include: ../shared.yaml
  - expect: note.yaml
  - run: {command: ./read.sh, stdout: "from: the controller"}
"""
FILES = {
    "charts/common/Chart.yaml": "{apiVersion: v2, name: common, version: 1.0.0, type: library}",
    "charts/common/templates/_greeting.tpl": '{{- define "common.greeting" }}{{ .Values.greeting }}, sailor{{ end }}',
    "charts/shop/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n"
    "dependencies: [{name: common, version: 1.0.0, repository: 'file://../common'}]",
    "charts/shop/values.yaml": "{greeting: '', private: {}, script: httpd -f -h /var/www}",
    "charts/shop/templates/web.yaml": WEB,
    "charts/shop/templates/hook.yaml": HOOK,
    "values/shop values.yaml": "greeting: Ahoy",
    "scenarios/note/scenario.yaml": SCENARIO,
    "scenarios/shared.yaml": "shared_steps: [apply: note/note.yaml]",
    "scenarios/note/read.sh": '#!/bin/sh\nkubectl get -o yaml -f "$(dirname "$0")/note.yaml"',
    "scenarios/note/note.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: note}\ndata: {from: the controller}",
}


@pytest.fixture
def repo(tmp_path):
    return write_files(tmp_path / "infra", FILES)


@pytest.fixture
def shop(namespace):
    """The roles' variables for the repo's chart and scenario, without a cluster."""
    return {
        "chart_install_chart_ref": "charts/shop",
        "chart_install_values_files": ["values/shop values.yaml"],
        "chart_install_release_name": "shop",
        "chart_install_release_namespace": namespace,
        "scenario_verify_scenarios": ["scenarios/note/scenario.yaml"],
    }


@pytest.fixture
def make_host(tmp_path, client):
    """A host that reaches the shared cluster's API server and nothing else."""
    if os.geteuid():
        pytest.skip("making a host needs root")
    return lambda **options: Host(tmp_path, reaches=[urlsplit(client.connection.server).port], **options)


@pytest.fixture
def bastion(make_host, tmp_path, kubeconfig):
    """Reached by SSH as a user without root. `bastion.variables` go in an inventory."""
    key = tmp_path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    sshd = Service("sshd", [program("sshd"), "-D", "-e", "-f", "/etc/sshd_config"])
    host = make_host(services=[sshd], serves=22, programs=["sshd"], users={"sshd": 101, "sailor": USER_ID})
    host.write("etc/sshd_config", sshd_settings(host))
    host.write("etc/host_key", key.read_text())
    host.path("etc/host_key").chmod(0o600)
    host.write("etc/authorized_keys", key.with_suffix(".pub").read_text())
    host.write("etc/kubeconfig", Path(kubeconfig).read_text())
    host.path("run/sshd").mkdir()
    for folder in (HOME, f"{HOME}/.cache"):
        os.chown(host.path(folder), USER_ID, USER_ID)
    (tmp_path / "known_hosts").write_text(f"bastion {key.with_suffix('.pub').read_text()}")
    with host:
        wait_until(lambda: "Server listening" in (host.folder / "logs/sshd.log").read_text())
        host.variables = {
            "ansible_host": "127.0.0.1",
            "ansible_port": host.port,
            "ansible_user": "sailor",
            "ansible_ssh_private_key_file": str(key),
            "ansible_ssh_common_args": f"-F none -o HostKeyAlias=bastion -o UserKnownHostsFile={tmp_path}/known_hosts",
            "ansible_control_path": f"/tmp/ssh-{uuid.uuid4().hex[:8]}",
            "ansible_python_interpreter": sys.executable,
            "cluster_setup_provider": "existing",
            "cluster_setup_kubeconfig": "/etc/kubeconfig",
        }
        yield host


@pytest.fixture
def inventory(repo):
    def write(hosts):
        (repo / "inventory.json").write_text(json.dumps({"all": {"hosts": hosts}}))
        return "--inventory=inventory.json"

    return write


def sshd_settings(host):
    lines = [
        "ListenAddress 127.0.0.1",
        "HostKey /etc/host_key",
        "AuthorizedKeysFile /etc/authorized_keys",
        "PasswordAuthentication no",
        "StrictModes no",
        "Subsystem sftp internal-sftp",
        f"SetEnv PATH={host.search_path} SEATRIAL_ALLOW_DOWNLOADS=false",
    ]
    # From OpenSSH 9.8 the server is several programs, and an unpacked one must be told where the others are.
    for setting, name in (("SshdSessionPath", "sshd-session"), ("SshdAuthPath", "sshd-auth")):
        found = [path for up in Path(program("sshd")).parents[:3] if (path := up / "usr/lib/openssh" / name).exists()]
        lines += [f"{setting} {path}" for path in found[:1]]
    return "\n".join(lines) + "\n"
