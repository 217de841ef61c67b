# SPDX-License-Identifier: GPL-3.0-or-later
"""Collect, then judge."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from .._base.findings import Finding, Gap, has_errors, render_findings
from .._base.objects import group_of
from .._base.redact import Redactor
from .._base.selectors import parse_selector
from .._clients.kube.client import KubeClient
from .._judge.engine import Judgement
from .._judge.health.assess import is_built_in_group
from .._judge.rules.table import judge
from .._snapshot.needs import LogOf
from .._snapshot.questions import Connect, LastUpgrade, Listeners, PortAccepts, QuotedKeys
from .._snapshot.scope import Scope
from .._snapshot.snapshot import Snapshot
from .config_maps import keys_quoted
from .connections import Connector, port_accepts
from .reader import Answerers, Reader
from .upgrades import last_upgrade

MOST_PASSES = 10
_DENIAL_CODES = ("permission-denied", "binding-wrong", "wrong-service-account")


@dataclass(frozen=True)
class Diagnosis:
    findings: list[Finding]
    not_checked: list[Gap]
    snapshot: Snapshot = field(repr=False)
    fail_after: dict[Finding, float] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, snapshot: Snapshot, judgement: Judgement) -> Diagnosis:
        return cls(judgement.findings, judgement.gaps, snapshot, judgement.fail_after)

    @property
    def healthy(self) -> bool | None:
        """None when nothing is broken but gaps remain."""
        return False if has_errors(self.findings) else None if self.not_checked else True

    @property
    def text(self) -> str:
        return render_findings(self.findings, self.not_checked)


def diagnose(
    client: KubeClient,
    scope: Scope,
    redactor: Redactor,
    healthy_logs: bool = True,
    connector: Connector | None = None,
    after_wait: bool = False,
) -> Diagnosis:
    """The root causes of whatever is broken in the scope. The values of the Secrets it reads join `redactor`.

    With a `connector`, each port of the scope's Services is tried too. With `after_wait`, programs have had their
    time to start, so the sockets of one that refuses its probe show where it listens.
    """
    parse_selector(scope.label_selector or "")
    client.discovery(refresh=True)
    snapshot = Snapshot(scope)
    connections: Answerers = {Connect: connector} if connector else {}
    answerers: Answerers = {
        PortAccepts: partial(port_accepts, client),
        LastUpgrade: partial(last_upgrade, client, redactor),
        QuotedKeys: partial(keys_quoted, client),
    }
    sockets: Answerers = {Listeners: Connector(client).listeners} if after_wait else {}
    reader = Reader(client, snapshot, redactor, {**answerers, **connections, **sockets})
    with no_garbage_collection():
        listings = reader.first_pass()
        snapshot.taken_at = time.time()
        reader.read(listings)
        snapshot.gaps += snapshot.unanswered(listings)
        snapshot.gaps += [Gap(f"objects of API {api}", "it does not answer") for api in reader.unavailable]
        return Diagnosis.of(snapshot, collect_and_judge(reader, lambda: judge(snapshot, healthy_logs)))


def collect(client: KubeClient, scope: Scope, redactor: Redactor) -> Snapshot:
    """Everything that the rules want to know about the scope."""
    return diagnose(client, scope, redactor).snapshot


def diagnose_snapshot(snapshot: Snapshot) -> Diagnosis:
    with no_garbage_collection():
        return Diagnosis.of(snapshot, judge(snapshot))


def diagnose_ready(client: KubeClient, scope: Scope, redactor: Redactor, connector: Connector) -> Diagnosis:
    """For a scope whose workloads are ready: a denied request is a warning, unless a custom resource suffers for it."""

    def breaks_nothing_yet(finding: Finding) -> bool:
        groups = (group_of(ref.api_version) for ref in finding.affected)
        return finding.code in _DENIAL_CODES and all(map(is_built_in_group, groups))

    whole = diagnose(client, scope, redactor, connector=connector)
    findings = [replace(f, severity="warning") if breaks_nothing_yet(f) else f for f in whole.findings]
    unread = whole.snapshot.unanswered(need for need in whole.snapshot.refused if isinstance(need, LogOf))
    return Diagnosis(findings, list(dict.fromkeys([*whole.not_checked, *unread])), whole.snapshot)


def collect_and_judge(reader: Reader, judge_now: Callable[[], Judgement]) -> Judgement:
    """The collect loop: rules say what else they would like to know, and judge again once it is read."""
    judgement = judge_now()
    for _pass in range(MOST_PASSES):
        if not reader.read(judgement.needs):
            break
        judgement = judge_now()
    return judgement


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """Parsed JSON has no cycles, and searching millions of objects for some takes longer than parsing them."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
