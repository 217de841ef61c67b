"""A scratch project, in which an example runs as it is written, apart from every other test."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import uuid

import yaml

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import NAMESPACES
from integration.docs.commands import command_for
from support.ansible_runs import BIN, ROOT, ansible_environment
from support.cluster import stop_cluster
from support.programs import program

# With the first, a pytest inside an example would stop the shared cluster as it ends.
_NOT_INHERITED = ("SEATRIAL_TEST_CLUSTER", "PYTEST_", "MAKE", "MFLAGS", "ARGS", "GITHUB_", "CT_", "ANSIBLE_STDOUT")
_LAST_COMMAND = "echo reached the last command"


class Project:
    def __init__(self, folder, kubeconfig, client):
        self.folder, self.outside, self.client = folder / "project", folder, client
        self.name = f"shop{uuid.uuid4().hex[:5]}"
        self.stand_ins = {}
        self.variables = {"cluster_setup_provider": "existing", "cluster_setup_name": self.name}
        self.arguments = []
        self.play = {"hosts": "localhost", "gather_facts": False}
        self.env = {
            **{name: None for name in os.environ if name.startswith(_NOT_INHERITED)},
            "KUBECONFIG": _with_staging_context(kubeconfig, folder / "kubeconfig"),
            "DOCKER_HOST": f"unix://{folder}/no-engine",
            "ANSIBLE_SSH_EXECUTABLE": "false",  # the addresses in a page are not ours
            "PATH": os.pathsep.join(map(str, (self.folder / ".venv/bin", BIN, os.environ["PATH"]))),
        }
        self.copy_chart("charts/shop")
        self.write("values/staging.yml", {"replicas": 1})
        self.write("values/production.yaml", {"greeting": "Hello, customer"})

    def own(self, text):
        """With this project's name for `shop`, so that its releases and namespaces are its own."""
        for shown, real in self.stand_ins.items():
            text = text.replace(shown, real)
        return re.sub(r"\bshop\b", self.name, text)

    def path(self, name):
        path = self.folder / self.own(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name, content):
        self.path(name).write_text(self.own(content if isinstance(content, str) else yaml.safe_dump(content)))

    def edit(self, name, old, new):
        text = self.path(name).read_text()
        assert text.count(old) == 1, f"{name} has {text.count(old)} places with {old!r}"
        self.path(name).write_text(text.replace(old, new))

    def copy_chart(self, name):
        shutil.copytree(ROOT / "examples/web/chart", self.path(name))
        self.edit(f"{name}/Chart.yaml", "name: web", f"name: {self.name}")

    def take(self, block):
        """Writes the file that a block shows, or applies its diff."""
        if block.file:
            self.write(block.file, block.text)
        for part in re.split(r"(?m)^--- ", block.text)[1:] if block.language == "diff" else ():
            name, _, hunks = part.partition("\n")
            for hunk in hunks.split("@@\n"):
                old, new = ("\n".join(line[1:] for line in hunk.splitlines() if line[0] != gone) for gone in "+-")
                self.edit(name, old, new)

    def run(self, block):
        """Returns what it printed. It must succeed, or fail at its last command if its marker says so."""
        command, files, play = command_for(block)
        for name, content in {**files, **({"example.yml": [{**self.play, **play}]} if play else {})}.items():
            self.write(name, content)
        self.arguments += ["--check"] if block.marker.check else []
        *earlier, last = command.replace("\\\n", "").strip().splitlines()
        done = self.shell("\n".join([*earlier, _LAST_COMMAND, last]) if block.marker.fails else command)
        printed = done.stdout.replace(self.name, "shop")
        assert bool(done.returncode) == block.marker.fails, printed
        assert not block.marker.fails or _LAST_COMMAND.removeprefix("echo ") in printed, printed
        return printed

    def shell(self, script):
        self._write_programs()
        return subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", self.own(script)],
            cwd=self.folder,
            env=ansible_environment(self.env),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
            check=False,
        )

    def prepare(self, script):
        done = self.shell(script)
        assert done.returncode == 0, done.stdout

    def remove(self):
        stop_cluster(self.name)
        for namespace in self.client.list(NAMESPACES, metadata_only=True):
            if namespace["metadata"]["name"].startswith(self.name):
                self.client.delete(NAMESPACES, namespace["metadata"]["name"])

    def _write_programs(self):
        """The tests' own programs, where the Makefile looks too. Every playbook gets `variables`, which win."""
        commands = {
            **{name: [BIN / name] for name in ("ansible-galaxy", "pytest")},
            **{name: [program(name)] for name in ("helm", "kubectl")},
            "python": [sys.executable],
            "ansible-playbook": [BIN / "ansible-playbook"],
        }
        for name, words in commands.items():
            last = ["-e", json.dumps(self.variables), *self.arguments] if name == "ansible-playbook" else []
            path = self.path(f".venv/bin/{name}")
            path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@" {shlex.join(last)}\n')
            path.chmod(0o755)
        for stamp in (".runtime", ".dev"):
            self.path(f".venv/{stamp}").touch()


def _with_staging_context(kubeconfig, path):
    with open(kubeconfig) as file:
        config = yaml.safe_load(file)
    config["contexts"].append({**config["contexts"][0], "name": "staging"})
    path.touch(0o600)
    path.write_text(yaml.safe_dump(config))
    return path
