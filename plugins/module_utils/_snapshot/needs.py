# SPDX-License-Identifier: GPL-3.0-or-later
"""What a rule may want to know beyond the first pass. The collector fetches it; no rule does."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic, TypeVar, Union

Answer = TypeVar("Answer")


@dataclass(frozen=True, order=True)
class Listing:
    """Every object of a kind in a namespace, or in all when that is empty. With a name, only those so named."""

    kind: str
    namespace: str = ""
    name: str = ""

    def __str__(self) -> str:
        what = f"{self.kind} {self.name}" if self.name else f"{self.kind} objects"
        return f"{what} in namespace {self.namespace}" if self.namespace else what


@dataclass(frozen=True, order=True)
class LogOf:
    namespace: str
    pod: str
    container: str
    previous: bool = False

    def __str__(self) -> str:
        return f"the log of container {self.container} in Pod {self.namespace}/{self.pod}"


@dataclass(frozen=True, order=True)
class Access:
    """Whether a ServiceAccount may make a request. The resource may name a subresource, as in `pods/log`."""

    account_namespace: str
    account: str
    verb: str
    group: str
    resource: str
    namespace: str = ""
    name: str = ""

    @property
    def user(self) -> str:
        return f"system:serviceaccount:{self.account_namespace}:{self.account}"

    def __str__(self) -> str:
        return f"whether ServiceAccount {self.account_namespace}/{self.account} may {self.verb} {self.resource}"


class Question(Generic[Answer]):
    """Something to try, and not only to read. Each sort is a frozen dataclass, whose text names it in a gap."""


Need = Union[Listing, LogOf, Access, Question[Any]]
