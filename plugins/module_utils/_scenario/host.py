# SPDX-License-Identifier: GPL-3.0-or-later
"""Running the user's own commands on the task's host, so that they find the cluster under trial and no other."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from .._base.errors import SeatrialError
from .._base.files import private_file
from .._clients.programs.api import find_program
from .state import Run
from .variables import variable_text

_OTHER_CLUSTERS = ("K8S_AUTH_", "HELM_KUBE", "HELM_NAMESPACE", "KUBERNETES_SERVICE_", "KUBERNETES_MASTER")
# The subshell's input ends when we close it or die. It then ends the command, with all that the command started.
_GUARD = 'exec 3<&0 </dev/null; (read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-'


@dataclass(frozen=True)
class Shell:
    folder: Path  # private, and removed even after a kill
    environment: dict[str, str]

    @contextlib.contextmanager
    def started(
        self, command: Sequence[str], cwd: str | Path, stdout: int | IO[bytes], stderr: int | IO[bytes]
    ) -> Iterator[subprocess.Popen[bytes]]:
        try:
            process = subprocess.Popen(
                ["/bin/sh", "-c", _GUARD, "sh", *command],
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=stderr,
                cwd=cwd,
                env=self.environment,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise SeatrialError(f"{command[0]} cannot be run in {cwd}: {error}.") from error
        with process:
            yield process


@contextlib.contextmanager
def cluster_shell(run: Run, namespace: str, variables: Mapping[str, Any], programs: Collection[str]) -> Iterator[Shell]:
    """`programs` are added to PATH if the host lacks them. The home folder is the user's, but for ~/.kube."""
    kubeconfig = json.dumps(replace(run.client.connection, namespace=namespace).as_kubeconfig())
    with private_file(kubeconfig, needs_folder=True) as file:
        home, temporary, tools = (file.parent / name for name in ("home", "tmp", "bin"))
        for folder in (home / ".kube", temporary, tools):
            folder.mkdir(parents=True)
        (home / ".kube/config").symlink_to(file)
        link_contents(Path(os.path.expanduser("~")), home)
        if os.path.isdir(cache := os.path.expanduser("~/.kube/cache")):  # credential plugins keep their tokens there
            (home / ".kube/cache").symlink_to(cache)
        for name in programs:
            with contextlib.suppress(SeatrialError):  # a command that needs it will say that it is missing
                program = Path(find_program(name, run.settings.programs))
                (tools / program.name).symlink_to(program)
        environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(_OTHER_CLUSTERS)},
            **{name: variable_text(value) for name, value in variables.items()},
            "KUBECONFIG": str(file),
            "NAMESPACE": namespace,
            "HOME": str(home),
            "TMPDIR": str(temporary),
            "PATH": f"{os.environ.get('PATH', os.defpath)}{os.pathsep}{tools}",
        }
        yield Shell(file.parent, environment)


def link_contents(source: Path, target: Path) -> None:
    """Gives `target` a link to each entry of `source` that it does not have itself."""
    with contextlib.suppress(OSError):  # a folder may be closed to us
        for name in os.listdir(source):
            if not os.path.lexists(target / name):
                (target / name).symlink_to(source / name)
