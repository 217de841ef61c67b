# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: brief
type: stdout
short_description: Show progress, findings and the cause of a failure, and nothing else
description:
  - Leaves out task banners, results and the recap. What this collection's tasks print remains, as do messages from
    M(ansible.builtin.debug) and diffs.
  - With C(-v) it prints what the default callback prints.
author: seatrial.k8s contributors
version_added: 1.0.0
extends_documentation_fragment:
  - ansible.builtin.default_callback
  - ansible.builtin.result_format_callback
"""

from collections.abc import Callable
from typing import Any

from ansible.plugins.callback.default import CallbackModule as DefaultCallback

from ..plugin_utils._ansible import CallbackHooks
from ..plugin_utils._progress_view import show


def _only_when_verbose(name: str) -> Callable[..., None]:
    def handle(self: CallbackModule, *args: Any, **kwargs: Any) -> None:
        if self.verbose:
            getattr(DefaultCallback, name)(self, *args, **kwargs)

    return handle


class CallbackModule(CallbackHooks, DefaultCallback):
    CALLBACK_NAME = "seatrial.k8s.brief"

    v2_playbook_on_play_start = _only_when_verbose("v2_playbook_on_play_start")
    v2_playbook_on_task_start = _only_when_verbose("v2_playbook_on_task_start")
    v2_playbook_on_include = _only_when_verbose("v2_playbook_on_include")
    v2_runner_on_skipped = _only_when_verbose("v2_runner_on_skipped")
    v2_runner_item_on_ok = _only_when_verbose("v2_runner_item_on_ok")
    v2_runner_item_on_skipped = _only_when_verbose("v2_runner_item_on_skipped")
    v2_runner_item_on_failed = _only_when_verbose("v2_runner_item_on_failed")

    def __init__(self) -> None:
        super().__init__()
        self._last_failures: dict[str, str] = {}

    def v2_runner_on_ok(self, result: Any) -> None:
        if self.verbose:
            super().v2_runner_on_ok(result)
            return
        _, action, data = self.parts_of(result)
        self.show_warnings(data)
        if action in ("debug", "ansible.builtin.debug") and (message := data.get("msg")):
            show("\n".join(map(str, message)) if isinstance(message, list) else str(message))

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        if self.verbose:
            super().v2_runner_on_failed(result, ignore_errors)
        elif not ignore_errors:
            # Kept for the end: a rescue may follow, and the cause belongs in the last lines.
            host, _, data = self.parts_of(result)
            failed_items = [item for item in data.get("results", ()) if isinstance(item, dict) and item.get("failed")]
            self._last_failures[host] = str([*failed_items, data][0].get("msg") or "A task failed.")

    def v2_playbook_on_stats(self, stats: Any) -> None:
        if self.verbose:
            super().v2_playbook_on_stats(stats)
            return
        failures = {host: message for host, message in self._last_failures.items() if stats.failures.get(host)}
        for message in dict.fromkeys(failures.values()):
            hosts = [host for host, said in failures.items() if said == message]
            where = f" on {', '.join(hosts)}" if len(hosts) < len(stats.processed) else ""
            show(f"FAILED{where}: {message}", "red")
