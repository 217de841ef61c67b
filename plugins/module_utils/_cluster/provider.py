# SPDX-License-Identifier: GPL-3.0-or-later
"""What a cluster is asked to be, and what a provider of throwaway clusters must do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

from .._base.errors import SeatrialError
from .._clients.programs.api import ProgramSettings
from .packaged_images import BASE_IMAGE, busybox_archive
from .records import Record

Condition = Literal["running", "partly running", "stopped", "gone"]
"""A cluster is `gone` when someone else has removed all of it, data included."""


class NoSuchImage(SeatrialError):
    """The container engine does not have an image that is to be loaded."""


@dataclass(frozen=True)
class ClusterSpec:
    name: str
    timeout: float = 300
    options: Mapping[str, Any] = field(default_factory=dict)
    """The module's options, of which each provider reads its own."""


class Provider(ABC):
    """Creates, starts and removes clusters. The caller holds the cluster's lock, keeps its record, and cleans up."""

    name: ClassVar[str]
    defaults: ClassVar[Mapping[str, Any]] = {}
    """The settings of a cluster for which the user asked nothing."""
    serves_loaded_images: ClassVar[bool] = False
    """Whether a loaded image also satisfies `imagePullPolicy: Always`."""

    def __init__(self, programs: ProgramSettings) -> None:
        self.programs = programs

    @abstractmethod
    def settings(self, spec: ClusterSpec) -> dict[str, Any]:
        """The checked options that shape the cluster, as JSON data; a cluster with others is a different one.

        Leave out what the user did not ask for. Raises SeatrialError for bad options; changes and downloads nothing.
        """

    @abstractmethod
    def create(self, record: Record, spec: ClusterSpec) -> None:
        """Return when the cluster is Ready, with `record.kubeconfig` written. `record` is already saved."""

    @abstractmethod
    def start(self, record: Record, spec: ClusterSpec) -> None:
        """Start the parts of a cluster that have stopped, and return when it is Ready. Never removes data."""

    @abstractmethod
    def condition(self, record: Record) -> Condition:
        """Downloads nothing."""

    @abstractmethod
    def delete(self, record: Record) -> None:
        """Remove whatever exists of the cluster, however little. The caller removes `record.folder`."""

    @abstractmethod
    def removal_commands(self, record: Record) -> list[list[str]]:
        """`delete` as commands, which the reaper runs once the owning run has ended. Also asked before `create`."""

    @abstractmethod
    def load_archive(self, record: Record, archive: Path) -> None:
        """Put the images of an uncompressed archive on every node."""

    def unavailable_reason(self, spec: ClusterSpec) -> str | None:
        """Why `auto` should pass this provider over, as a clause; None if it can be used. Downloads nothing."""
        return None

    def no_pods_reason(self, spec: ClusterSpec) -> str | None:
        """Why a cluster made now would have no node, as a sentence."""
        return None

    def is_foreign(self, name: str) -> bool:
        """Whether a cluster of this name exists that we have no record of. Such a one is never changed."""
        return False

    def engine_image_id(self, reference: str) -> str:
        """The ID of an image in the container engine. Raises NoSuchImage."""
        raise self._no_engine(reference)

    def load_engine_image(self, record: Record, reference: str) -> None:
        raise self._no_engine(reference)

    def load_base_image(self, record: Record) -> None:
        """Load BASE_IMAGE, which every cluster has, so that examples need no registry."""
        self.load_archive(record, busybox_archive([BASE_IMAGE], self.programs))

    def _no_engine(self, reference: str) -> SeatrialError:
        return SeatrialError(
            f"The {self.name} provider has no container engine to take {reference} from; "
            "save the image to a file and name that in image_archives."
        )
