# SPDX-License-Identifier: GPL-3.0-or-later
"""The state of a run, and of each scenario in it."""

from __future__ import annotations

import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from .._base.objects import Object
from .._base.redact import Redactor
from .._clients.kube.client import KubeClient
from .._clients.kube.nodes import runs_pods
from .._clients.programs.cache import ProgramSettings
from .._diagnose.health import HealthReader
from .history import History
from .model import Observation, Scenario
from .record import Record
from .stale_status import Changes


@dataclass(frozen=True)
class Throwaway:
    """A release that the trial removes afterwards. What was created in its namespace `since` then is the trial's."""

    namespace: str
    since: float


@dataclass(frozen=True)
class Settings:
    records: Path
    timeout: float = 60
    cleanup_timeout: float = 120
    parallel: int = 10
    keep: bool = False
    fail_fast: bool = True
    throwaway: Throwaway | None = None
    custom_health: tuple[Object, ...] = ()
    programs: ProgramSettings = field(default_factory=ProgramSettings)


@dataclass
class Run:
    client: KubeClient
    redactor: Redactor
    settings: Settings
    stop: threading.Event = field(default_factory=threading.Event)

    @cached_property
    def health(self) -> HealthReader:
        return HealthReader(self.client, self.settings.custom_health)

    @cached_property
    def has_no_nodes(self) -> bool:
        return not runs_pods(self.client)

    @property
    def clock_skew(self) -> float:
        return self.client.transport.clock_skew


@dataclass
class ScenarioState:
    run: Run
    scenario: Scenario
    record: Record
    variables: dict[str, Any]
    began: float = field(default_factory=time.time)
    changes: Changes = field(default_factory=Changes)
    written: list[Object] = field(default_factory=list)  # as the server returned them
    changed_existing: bool = False  # it changed something that clean-up neither removes nor restores
    release_outcome: Observation | None = None  # of the upgrade or rollback that the current step stands for
    histories: dict[Hashable, History] = field(default_factory=dict)  # by Context.history_key
