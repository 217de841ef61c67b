# SPDX-License-Identifier: GPL-3.0-or-later
"""The boundary between Ansible and our logic: arguments in, one result or one sentence out."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NoReturn

from ansible.module_utils.basic import AnsibleModule, missing_required_lib

from .errors import Interrupted, SeatrialError
from .progress import redact_with
from .redact import Redactor, strings_in

WORKING_DIR_VARIABLE = "SEATRIAL_WORKING_DIR"
Result = dict[str, Any]

_FAILING_SEVERITIES = {"never": (), "error": ("error",), "warning": ("error", "warning")}
_PACKAGES = {"yaml": "PyYAML", "kubernetes": "kubernetes", "urllib3": "kubernetes", "rattler": "py-rattler"}
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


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
    def _log_invocation(self) -> None:
        """Values and kubeconfigs would reach syslog, and `no_log` on them would garble every result."""

    def fail_json(self, msg: Any, **result: Any) -> NoReturn:
        """Ansible's own refusal of an argument would echo all of them."""
        secrets = getattr(self, "params", {}).get("redact")
        redactor = Redactor(strings_in(secrets))
        super().fail_json(redactor.data(msg), **{"invocation": {"module_args": {}}, **result})
        raise AssertionError


def run_module(argument_spec: dict[str, Any], action: Callable[[Request], Result], **constraints: Any) -> None:
    """Runs `action`. Its `findings` and `verdict` fail the task as `fail_on` says; the whole result is redacted."""
    if os.environ.get(WORKING_DIR_VARIABLE):
        os.chdir(os.environ[WORKING_DIR_VARIABLE])
    module = _QuietModule(argument_spec=argument_spec, supports_check_mode=True, **constraints)
    params = dict(module.params)
    request = Request(params, module.check_mode, module._diff, Redactor(params.get("redact") or ()))
    redact_with(request.redactor)
    for number in _STOP_SIGNALS:
        signal.signal(number, _interrupt)

    result = {"changed": False, **_attempt(action, request)}
    message = result.pop("msg", None) if result.pop("failed", False) else _failure(result, params.get("fail_on"))
    result["invocation"] = {"module_args": _scrubbed(params, argument_spec)}
    result = request.redactor.data(result)
    for warning in request.warnings:
        module.warn(request.redactor.data(warning))
    if message:
        module.fail_json(**{**result, "msg": request.redactor.data(message)})
    module.exit_json(**result)


def _attempt(action: Callable[[Request], Result], request: Request) -> Result:
    try:
        return action(request)
    except SeatrialError as error:
        return {"failed": True, "msg": str(error)}
    except Interrupted:
        return {"failed": True, "msg": "Interrupted; the next run repairs whatever is left."}
    except ModuleNotFoundError as error:
        if error.name not in _PACKAGES:
            raise
        return {"failed": True, "msg": missing_required_lib(_PACKAGES[error.name])}
    except OSError as error:
        subject = f" on {error.filename}" if error.filename else ""
        return {"failed": True, "msg": f"The system refused an operation{subject}: {error.strerror or error}."}


def _interrupt(_number: int, _frame: object) -> NoReturn:
    # Ctrl-C arrives more than once, from the terminal and from Ansible: only the first may stop the clean-up's caller.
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
        return not isinstance(value, dict) and not any(mark in str(value) for mark in "\n@=")

    return {
        name: value if is_plain(value) and name != "redact" and not argument_spec[name].get("no_log") else "[not shown]"
        for name, value in params.items()
        if name in argument_spec and value is not None
    }
