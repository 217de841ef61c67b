# SPDX-License-Identifier: GPL-3.0-or-later
"""The module's side of the boundary to Ansible: arguments go in, and one masked result comes out.

`_QuietModule` holds every private API of Ansible that module code uses.
"""

from __future__ import annotations

import base64
import contextlib
import json
import os
import select
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from ansible.module_utils.basic import AnsibleModule, missing_required_lib

from .ci_commands import escape_ci_commands, map_strings
from .errors import Interrupted, SeatrialError, Unavailable, present
from .files import private_file, removed_unless_finished
from .progress import redact_with
from .redact import Redactor, strings_in

WORKING_DIR_VARIABLE = "SEATRIAL_WORKING_DIR"
TASK_FOLDER_VARIABLE = "SEATRIAL_TASK_FOLDER"
NAMES_CLUSTER_VARIABLE = "SEATRIAL_TASK_NAMES_CLUSTER"
PRIVATE_FILE_PREFIX = "seatrial-private-file:"
Result = dict[str, Any]

_FAILING_SEVERITIES = {"never": (), "error": ("error",), "warning": ("error", "warning")}
_PACKAGES = {"yaml": "PyYAML", "kubernetes": "kubernetes", "urllib3": "kubernetes", "rattler": "py-rattler"}
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# What K8S_AUTH_HOST comes with, after the prefix K8S_AUTH_.
_SERVER_VARIABLES = (
    "HOST API_KEY SSL_CA_CERT CA_CERT CERT_FILE CLIENT_CERT KEY_FILE CLIENT_KEY VERIFY_SSL VALIDATE_CERTS"
)
_STANDARD_OUTPUT = 1
_FRAMES_SHOWN = 3
_LONGEST_CRASH_TEXT = 500


@dataclass
class Request:
    params: dict[str, Any]
    check_mode: bool = False
    diff_mode: bool = False
    redactor: Redactor = field(default_factory=Redactor)
    warnings: list[str] = field(default_factory=list)


def fail_on_option(default: str) -> dict[str, Any]:
    return {"fail_on": {"type": "str", "choices": ["error", "warning", "never"], "default": default}}


class _QuietModule(AnsibleModule):
    """Keeps the arguments out of syslog and of error messages. `no_log` on them would garble every result."""

    def __init__(self, **settings: Any) -> None:
        self._invocation_is_unlogged = False
        if hasattr(AnsibleModule, "_log_invocation"):
            super().__init__(**settings)
            if self._invocation_is_unlogged or self.no_log:
                return
        message = (
            "With this version of ansible-core, seatrial.k8s cannot keep a task's arguments out of the system log. "
            "Nothing was run. Upgrade seatrial.k8s, or use an earlier ansible-core."
        )
        print(json.dumps({"failed": True, "msg": message}))
        sys.exit(1)

    def _log_invocation(self) -> None:
        self._invocation_is_unlogged = True

    def log(self, msg: Any, log_args: Any = None) -> None:
        """Nothing of ours goes to syslog, also where Ansible logs by another route than `_log_invocation`."""

    @property
    def diff_mode(self) -> bool:
        return bool(self._diff)

    def fail_json(self, msg: Any, **result: Any) -> NoReturn:
        """Ansible's own refusal of an argument would echo all of them."""
        redactor = Redactor(strings_in(getattr(self, "params", {}).get("redact")))
        super().fail_json(redactor.data(msg), **{"invocation": {"module_args": {}}, **result})
        raise AssertionError


def run_module(argument_spec: dict[str, Any], action: Callable[[Request], Result], **constraints: Any) -> None:
    """Runs `action`. Its `findings` and `verdict` fail the task as `fail_on` says. The whole result is redacted."""
    folder = _task_folder()
    for payload in folder.glob("AnsiballZ_*") if folder else ():
        with contextlib.suppress(OSError):
            payload.unlink()
    if os.environ.get(WORKING_DIR_VARIABLE):
        os.chdir(os.environ[WORKING_DIR_VARIABLE])
    warnings = _drop_overruled_server()
    module = _QuietModule(argument_spec=argument_spec, supports_check_mode=True, **constraints)
    params = dict(module.params)
    # Ansible's own `no_log` misses the progress lines, and the base64 and URL forms of a value.
    secrets = [params.get(name) for name, option in argument_spec.items() if name == "redact" or option.get("no_log")]
    request = Request(params, module.check_mode, module.diff_mode, Redactor(strings_in(secrets)), warnings)
    redact_with(request.redactor)
    for number in _STOP_SIGNALS:
        signal.signal(number, _interrupt)

    def safe(value: Any) -> Any:
        return escape_ci_commands(request.redactor.data(value))

    result = {"changed": False, **_attempt(action, request)}
    failed = result.pop("failed", False)
    message = result.pop("msg", None) or "The task failed." if failed else _failure(result, params.get("fail_on"))
    result = safe({**result, "invocation": {"module_args": _scrubbed(params, argument_spec)}})
    for warning in request.warnings:
        module.warn(safe(warning))
    if message:
        module.fail_json(**{**result, "msg": safe(message)})
    module.exit_json(**result)


def describe_error(error: Exception, redactor: Redactor, work: str = "this task") -> str:
    """In place of a traceback, which Ansible would print unmasked."""
    if isinstance(error, SeatrialError):
        return str(error)
    if isinstance(error, OSError):
        subject = f" on {error.filename}" if error.filename else ""
        return redactor.text(f"The system refused an operation{subject}: {error.strerror or error}.")
    frames = reversed(traceback.extract_tb(error.__traceback__)[-_FRAMES_SHOWN:])
    places = ", from ".join(f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno}" for frame in frames)
    said = redactor.text(f"{type(error).__name__}: {error}")[:_LONGEST_CRASH_TEXT]
    return f"seatrial.k8s has a bug, so {work} stopped ({said}). Please report it with this place: {places}."


def stopped_by(error: Exception, redactor: Redactor, work: str = "this task") -> Result:
    """The result of work that an error has ended."""
    result: Result = {"failed": True, "msg": describe_error(error, redactor, work)}
    if isinstance(error, Unavailable):
        result.update(verdict="incomplete", findings=[], not_checked=[{"what": "everything", "reason": str(error)}])
    return result


def _attempt(action: Callable[[Request], Result], request: Request) -> Result:
    try:
        threading.Thread(target=_interrupt_when_controller_leaves, daemon=True).start()
        with contextlib.ExitStack() as files:
            if folder := _task_folder():
                files.enter_context(removed_unless_finished(folder))
            request.params = map_strings(request.params, lambda text: _with_private_file(text, files))
            return action(request)
    except Interrupted:
        return {"failed": True, "msg": "The task was interrupted. The next run repairs whatever is left."}
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name in _PACKAGES:
            return {"failed": True, "msg": missing_required_lib(_PACKAGES[error.name])}
        return stopped_by(error, request.redactor)


def _drop_overruled_server() -> list[str]:
    """K8S_AUTH_HOST would replace the server of the kubeconfig or context that the task names. Returns warnings."""
    if not (os.environ.get(NAMES_CLUSTER_VARIABLE) and os.environ.get("K8S_AUTH_HOST")):
        return []
    for name in _SERVER_VARIABLES.split():
        os.environ.pop(f"K8S_AUTH_{name}", None)
    return ["K8S_AUTH_HOST and its credentials are not used, because the task names a kubeconfig or a context."]


def _with_private_file(text: str, files: contextlib.ExitStack) -> str:
    """A key file of the controller arrives by content, so that it is never on this host's disk."""
    if not text.startswith(PRIVATE_FILE_PREFIX):
        return text
    return str(files.enter_context(private_file(base64.b64decode(text[len(PRIVATE_FILE_PREFIX) :]))))


def _task_folder() -> Path | None:
    """Ansible removes it after the task, but not after an interrupt or a kill. It holds the controller's charts, and
    without pipelining the file that this module was started from, with the arguments."""
    folder = Path(os.environ.get(TASK_FOLDER_VARIABLE, ""))
    return folder if folder.name.startswith("ansible-tmp-") else None


def _interrupt_when_controller_leaves() -> None:
    """A pipelined module has no terminal, so SSH sends it no SIGHUP. Its standard output is closed instead."""
    closed = select.POLLERR | select.POLLHUP
    output = select.poll()
    output.register(_STANDARD_OUTPUT, closed)
    if any(events & closed for _, events in output.poll()):
        signal.pthread_kill(present(threading.main_thread().ident), signal.SIGHUP)


def _interrupt(_number: int, _frame: object) -> NoReturn:
    # Ctrl-C arrives more than once, from the terminal and from Ansible. The later ones must not stop the clean-up.
    # A handler, unlike SIG_IGN, is not inherited by the programs that the clean-up runs.
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    raise Interrupted


def _failure(result: Result, fail_on: str | None) -> str | None:
    severities = _FAILING_SEVERITIES[fail_on or "never"]
    causes = [finding["summary"] for finding in result.get("findings") or () if finding["severity"] in severities]
    if causes:
        return str(causes[0]) + (f" (and {len(causes) - 1} more in findings)" if len(causes) > 1 else "")
    if severities and result.get("verdict") == "failed":
        return str(result.get("text") or "The verdict is failed.")
    return None


def _scrubbed(params: dict[str, Any], argument_spec: dict[str, Any]) -> dict[str, Any]:
    """Structured arguments (values, kubeconfigs, manifests) and credentials are not echoed."""

    def is_plain(value: object) -> bool:
        if isinstance(value, list):
            return all(is_plain(item) for item in value)
        return not isinstance(value, dict) and not any(mark in str(value) for mark in (*"\n@=", PRIVATE_FILE_PREFIX))

    return {
        name: value if is_plain(value) and name != "redact" and not argument_spec[name].get("no_log") else "[not shown]"
        for name, value in params.items()
        if name in argument_spec and value is not None
    }
