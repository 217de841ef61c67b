# SPDX-License-Identifier: GPL-3.0-or-later
"""The verdict of a registered result, and the worst verdict of a role over all hosts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ..module_utils._base.codes import RUN_STOPPED
from ._ansible import run_folder

WORST_FIRST = ("failed", "incomplete", "passed")


def results_in(registered: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """A task with a loop registers one result for each item. Items that `when` skipped are left out."""
    items = registered.get("results") if "verdict" not in registered else None
    if not isinstance(items, list):
        return [registered]
    ran = [item for item in items if isinstance(item, Mapping) and not item.get("skipped")]
    return ran or [registered]


def verdict_in(result: Mapping[str, Any]) -> str:
    """A failed task has not passed, whatever else its result says. A result with no verdict shows nothing to work."""
    if was_cut_short(result):
        return "incomplete"
    if result.get("failed") or result.get("unreachable") or result.get("failed_when_result") is True:
        return "failed"
    return str(result["verdict"]) if result.get("verdict") in WORST_FIRST else "failed"


def was_cut_short(result: Mapping[str, Any]) -> bool:
    """By an outage, which `allow_incomplete` does not forgive. `failed_when: false` wipes `failed`, and not `msg`."""
    return result.get("verdict") == "incomplete" and bool(result.get("msg"))


def did_not_answer(cluster: Mapping[str, Any]) -> bool:
    """For a result of k8s_cluster. A run on an existing cluster that is away has checked nothing."""
    return cluster.get("provider") == "existing" and bool(cluster.get("not_checked"))


def failure_message(registered: Mapping[str, Any], fail_on: str, allow_incomplete: bool) -> str | None:
    """The sentence with which a result fails the play, or None if it passes."""
    if fail_on == "never":
        return None
    for result in sorted(results_in(registered), key=lambda result: WORST_FIRST.index(verdict_in(result))):
        warned = any(finding["severity"] == "warning" for finding in result.get("findings") or ())
        if verdict_in(result) == "failed" or was_cut_short(result) or (warned and fail_on == "warning"):
            return _cause(result)
        if verdict_in(result) == "incomplete" and not allow_incomplete:
            return _gaps(result)
    return None


def worst_verdicts(roles: Iterable[str], variables: Mapping[str, Any]) -> dict[str, str]:
    """For `set_stats`, which keeps only the value that is set last.

    Each verdict is noted in the run's folder, so that earlier plays, batches and uses of the role count too. A host
    that left the play before the role ran counts as incomplete, because nothing was checked there.
    """
    hosts = {host: variables["hostvars"][host] for host in variables["ansible_play_hosts_all"]}
    hosts[variables["inventory_hostname"]] = variables
    gone = set(hosts) - set(variables["ansible_play_hosts"])
    worst = {}
    for role in roles:
        results = {host: host_variables.get(f"{role}_result") for host, host_variables in hosts.items()}
        verdicts = {verdict_in(result) for result in results.values() if result and not result.get("skipped")}
        if not verdicts:
            continue
        if any(not results[host] for host in gone):
            verdicts.add("incomplete")
        for verdict in verdicts:
            (run_folder() / f"seatrial-{role}.{verdict}").touch()
        noted = [verdict for verdict in WORST_FIRST if (run_folder() / f"seatrial-{role}.{verdict}").exists()]
        worst[f"{role}_verdict"] = noted[0]
    return worst


def _gaps(result: Mapping[str, Any]) -> str:
    gaps = "; ".join(f"{gap['what']} ({gap['reason'].rstrip('.')})" for gap in result.get("not_checked", [])[:3])
    return (
        f"Nothing failed, but this was not checked: {gaps}. To pass anyway, set the role's allow_incomplete variable."
    )


def _cause(result: Mapping[str, Any]) -> str:
    if result.get("skipped"):
        return "The task was skipped, so it has no verdict. Give conclude the same `when` as that task."
    if result.get("failed_when_result") is True and not result.get("msg"):
        return "The task failed on its `failed_when`."
    if result.get("verdict") not in WORST_FIRST and not result.get("msg"):
        return "The result has no verdict. Give conclude the registered result of a module of seatrial.k8s."
    findings = result.get("findings") or []
    errors = [finding for finding in findings if finding["severity"] == "error"]
    errors = errors or ([] if result.get("msg") else findings)
    if not errors:
        return str(result.get("msg") or "The verdict is failed.")
    more = f" ({len(errors) - 1} more above.)" if len(errors) > 1 else ""
    fix = "" if errors[0]["code"] == RUN_STOPPED else f" Fix: {errors[0]['fix']['description']}"
    return f"{errors[0]['summary']}{fix}{more}"
