# SPDX-License-Identifier: GPL-3.0-or-later
"""Sends one phase's task, and its files, to a host, and keeps the outcome."""

from __future__ import annotations

import hashlib
import shlex
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ..module_utils._base.durations import format_duration
from ..module_utils._base.process import last_lines
from ..module_utils._cluster.hosts.model import SHOWN_AS, Data, HostTask
from ..module_utils._cluster.hosts.node.api import ARGUMENT_SPEC
from ..module_utils._cluster.hosts.phases import task_for
from ..module_utils._cluster.hosts.run import RunFolder
from ..module_utils._cluster.loading import uncompressed
from ..plugin_utils._action import Arguments, SeatrialAction
from ..plugin_utils._ansible import plain
from ..plugin_utils._progress_view import show, showing_progress

_SHARED_CONNECTION = "-o ControlMaster=auto -o ControlPersist=60s"


class ActionModule(SeatrialAction):
    def perform(self, args: Arguments) -> dict[str, Any]:
        args = self.validated(ARGUMENT_SPEC, args)
        phase, host, folder = args["phase"], args["host"], RunFolder(args["run"])
        run = folder.load()
        task = task_for(run, phase, host)
        if not task:
            return {"changed": False, "skipped": True, "skip_reason": "This phase has nothing to do on the host."}
        asked, name = time.time(), SHOWN_AS.get(phase, "reading logs")
        with showing_progress(name, f"{host}: "):
            outcome, learned = self._outcome({**args, "redact": run.secrets}, task)
        folder.add(phase, host, {**outcome, "asked": asked, "answered": time.time()})
        if outcome.get("changed"):
            ending = "failed after" if "error" in outcome else "took"
            show(f"  {host}: {name} {ending} {format_duration(time.time() - asked)}")
        return {"changed": bool(outcome.get("changed")), **learned}

    def _outcome(self, args: Arguments, task: HostTask) -> tuple[Data, Data]:
        """No failure fails the task, or Ansible would go on without the host and nobody would say why."""
        try:
            arguments = {**args, "task": asdict(self._with_copied_files(task))}
            result = self.run_module_quietly("hosts_node", arguments)
        except AnsibleConnectionFailure as error:
            return {"unreachable": last_lines(str(error))}, {}
        except AnsibleError as error:
            return {"error": last_lines(str(error))}, {}
        said = "\n".join(str(result.get(key) or "") for key in ("msg", "module_stdout", "module_stderr"))
        # The interpreter that Ansible found for the host, so that it looks only once.
        learned = (
            {"ansible_facts": result["ansible_facts"]}
            if result.get("ansible_facts") and task.node.host == self.task_vars["inventory_hostname"]
            else {}
        )
        return plain(result["outcome"]) if "outcome" in result else {"error": last_lines(said)}, learned

    def _with_copied_files(self, task: HostTask) -> HostTask:
        """One by one and as they are: packing hundreds of megabytes takes longer than a local network does."""
        if not self.remote or not (task.plan.files or task.plan.archives):
            return task
        self._stop_compressing(task)

        def send(path: Path, name: str) -> str:
            return self.send_file(path, name.replace("/", "-"))

        files = {name: send(Path(path), name) for name, path in task.plan.files.items()}
        archives = {}
        for number, (path, images) in enumerate(task.plan.archives.items()):
            with uncompressed(Path(path)) as archive:
                archives[send(archive, f"images-{number}.tar")] = images
        return replace(task, plan=replace(task.plan, files=files, archives=archives))

    def _stop_compressing(self, task: HostTask) -> None:
        """Ansible's default has SSH compress, which holds a local network to a few megabytes a second."""
        connection = self.connection
        if connection.transport == "ssh" and connection.get_option("ssh_args") == f"-C {_SHARED_CONNECTION}":
            # A shared connection that is open already would go on compressing.
            name = hashlib.sha256(f"{self.task.args['run']} {task.node.host}".encode()).hexdigest()[:10]
            path = Path(connection.get_option("control_path_dir")).expanduser() / name
            connection.set_option("ssh_args", f"{_SHARED_CONNECTION} -o {shlex.quote(f'ControlPath={path}')}")
