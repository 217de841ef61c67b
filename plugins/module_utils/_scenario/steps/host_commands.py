# SPDX-License-Identifier: GPL-3.0-or-later
"""The run step."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import tempfile
import time

from ..._base.errors import SeatrialError
from ..._clients.kube.streams import MAX_OUTPUT, Execution
from ..context import Context
from ..host import Shell, cluster_shell
from ..masking import learn_all_secrets
from ..model import Observation, unmet
from .commands import SHORTEST_TRY, judge_command

_POLL_SECONDS = 0.1


def run_on_host(context: Context) -> Observation:
    run, variables = context.state.run, context.variables
    programs = set(re.findall(r"\b(?:kubectl|helm)\b", " ".join(context.args["command"]))) | {"kubectl"}
    with cluster_shell(run, context.namespace, variables, programs) as shell:

        def attempt() -> Observation:
            done = _execute(context, shell)
            if done is None:
                return unmet("the command did not end in time", "the command ends", "it was stopped")
            if done.stdout or done.stderr:
                learn_all_secrets(run.client, run.redactor, variables)
            return judge_command(context, done, "on the host", run.redactor.text)

        return context.waiter.poll(attempt) if context.args.get("retry") else attempt()


def _execute(context: Context, shell: Shell) -> Execution | None:
    """The output goes to files, as a program left in the background would hold a pipe open."""
    deadline = time.monotonic() + max(context.waiter.remaining, SHORTEST_TRY)
    with tempfile.TemporaryFile(dir=shell.folder) as stdout, tempfile.TemporaryFile(dir=shell.folder) as stderr:
        with shell.started(
            context.args["command"], context.folder or shell.environment["TMPDIR"], stdout, stderr
        ) as process:
            while process.returncode is None:
                context.waiter.check_stop()
                if time.monotonic() > deadline:
                    return None
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
                if any(os.fstat(file.fileno()).st_size > MAX_OUTPUT for file in (stdout, stderr)):
                    raise SeatrialError(f"The command wrote more than {MAX_OUTPUT // 2**20} MiB; filter its output.")
        texts = [os.pread(file.fileno(), MAX_OUTPUT, 0).decode("utf-8", "replace") for file in (stdout, stderr)]
    return Execution(process.returncode, *texts)
