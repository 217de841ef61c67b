# SPDX-License-Identifier: GPL-3.0-or-later
"""Running Helm 3 or 4, against one cluster or none."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..._base.errors import SeatrialError
from ..._base.process import run
from ..._base.redact import Redactor
from ..kube.transport import Transport
from .pauses import MOST_ATTEMPTS, HelmInterrupted, lost_server

OLDEST = (3, 13)  # the first with release labels and --dry-run=server

_POLL_SECONDS = 0.1
_SECONDS_TO_STOP = 10
# Each of these would make Helm reach another cluster, or act as another user, than the API client.
_CONNECTION_VARIABLES = (
    "HELM_KUBEAPISERVER",
    "HELM_KUBEASGROUPS",
    "HELM_KUBEASUSER",
    "HELM_KUBECAFILE",
    "HELM_KUBECONTEXT",
    "HELM_KUBEINSECURE_SKIP_TLS_VERIFY",
    "HELM_KUBETLS_SERVER_NAME",
    "HELM_KUBETOKEN",
    "HELM_NAMESPACE",
)
_NOISE = re.compile(r"Use --debug flag|level=(INFO|WARN|DEBUG)|[IW]\d{4} \d\d:|\w+\.go:\d+: |WARNING: ")


@dataclass(frozen=True)
class Outcome:
    ok: bool
    stdout: str
    stderr: str
    stopped: bool = False  # by us, before it ended

    @property
    def error(self) -> str:
        """Helm's complaint, without its log lines and advice."""
        lines = [line for line in self.stderr.splitlines() if line.strip() and not _NOISE.match(line)]
        first = next((index for index, line in enumerate(lines) if line.startswith("Error: ")), 0)
        return "\n".join(lines[first:]).removeprefix("Error: ") or "Helm ended without saying why"

    @property
    def repository_errors(self) -> list[str]:
        """Helm prints why it could not read an index, indented, and then fails with a message that does not say."""
        return [line.strip() for line in self.stdout.splitlines() if line.startswith("\t")]


class Helm:
    """Helm's errors repeat values, so its standard error is masked here. `transport` leads to the same cluster."""

    def __init__(
        self,
        binary: str,
        kubeconfig: str | Path | None = None,
        redactor: Redactor | None = None,
        transport: Transport | None = None,
    ) -> None:
        self.binary = binary
        self.kubeconfig = kubeconfig
        self._redactor = redactor or Redactor()
        self._transport = transport
        self.plugins: Path | None = None  # in place of the user's folder of plugins

    @property
    def version(self) -> str:
        return _version_of(self.binary)

    @property
    def major(self) -> int:
        return int(self.version.lstrip("v").partition(".")[0])

    def run(self, *arguments: str | Path, stdin: str = "") -> Outcome:
        """For a command that changes no cluster. It is repeated if it met a pause of the API server."""
        attempts = 0
        while True:
            done = run([self.binary, *arguments], stdin=stdin, env=self._environment())
            transport, attempts = self._transport, attempts + 1
            if not done.returncode or not transport or not lost_server(done.stderr, transport.connection.server):
                return Outcome(done.returncode == 0, done.stdout, self._redactor.text(done.stderr))
            transport.ride_out_pause()
            if attempts == MOST_ATTEMPTS:
                raise HelmInterrupted(transport.connection.server, self._redactor.text(done.stderr))

    def supervise(
        self,
        arguments: Sequence[str],
        should_stop: Callable[[], bool],
        *,
        stdin: str = "",
        pid_file: int | None = None,
    ) -> Outcome:
        """Runs Helm until it ends or `should_stop`. Helm holds `pid_file` open, and its id is written there."""
        process = subprocess.Popen(
            [self.binary, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, **self._environment()},
            pass_fds=() if pid_file is None else (pid_file,),
        )
        try:
            if pid_file is not None:
                os.pwrite(pid_file, f"{process.pid:<20}".encode(), 0)
            _feed(process, stdin)
            while not should_stop():
                with contextlib.suppress(subprocess.TimeoutExpired):
                    stdout, stderr = process.communicate(timeout=_POLL_SECONDS)
                    return Outcome(process.returncode == 0, stdout, self._redactor.text(stderr))
        finally:
            _stop(process)
        stdout, stderr = process.communicate()
        return Outcome(False, stdout, self._redactor.text(stderr), stopped=True)

    def _environment(self) -> dict[str, str]:
        return {
            **dict.fromkeys(_CONNECTION_VARIABLES, ""),
            "KUBECONFIG": str(self.kubeconfig or os.devnull),
            **({"HELM_PLUGINS": str(self.plugins)} if self.plugins else {}),
            "HELM_DEBUG": "false",  # it would print the values
            "HELM_QPS": os.environ.get("HELM_QPS", "200"),  # at the default, 5, a large chart mostly waits
            "GOGC": os.environ.get("GOGC", "400"),  # saves a quarter of its processor time
        }


@functools.cache
def _version_of(binary: str) -> str:
    said = run([binary, "version", "--template", "{{.Version}}"], env={"HELM_DEBUG": "false"}).stdout.strip()
    found = re.match(r"v?(\d+)\.(\d+)[.\d]*", said)
    if not found:
        raise SeatrialError(f"{binary} does not answer as Helm does: point binary_path at Helm 3 or 4.")
    if (int(found[1]), int(found[2])) < OLDEST:
        raise SeatrialError(f"{binary} is Helm {found[0]}: use Helm {OLDEST[0]}.{OLDEST[1]} or later.")
    return found[0]


def _feed(process: subprocess.Popen[str], text: str) -> None:
    """Apart from `communicate`, which stops sending once it has timed out."""
    pipe, process.stdin = process.stdin, None
    if pipe:
        with contextlib.suppress(BrokenPipeError), pipe:
            pipe.write(text)


def _stop(process: subprocess.Popen[str]) -> None:
    """On SIGTERM Helm marks the release as failed; SIGKILL leaves it pending."""
    deadline = time.monotonic() + _SECONDS_TO_STOP
    process.terminate()
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=_POLL_SECONDS)
    process.kill()
    process.wait()
