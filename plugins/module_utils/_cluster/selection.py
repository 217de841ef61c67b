# SPDX-License-Identifier: GPL-3.0-or-later
"""Which provider makes a cluster, and why."""

from __future__ import annotations

from .._base.errors import SeatrialError
from .._clients.programs.api import ProgramSettings
from .embedded.provider import EmbeddedProvider
from .kind.provider import KindProvider
from .provider import ClusterSpec, Provider
from .result import ASKED_FOR

PROVIDERS: dict[str, type[Provider]] = {"kind": KindProvider, "embedded": EmbeddedProvider}
"""In the order in which `auto` tries them."""


def choose(asked: str, spec: ClusterSpec, programs: ProgramSettings, on_remote_host: bool) -> tuple[Provider, str]:
    """`auto` never takes a cluster that it happens to find, and never starts a node's daemons on a remote host."""
    if asked != "auto":
        return PROVIDERS[asked](programs), ASKED_FOR
    passed_over: list[str] = []
    for name, make in PROVIDERS.items():
        provider = make(programs)
        refused = "auto does not start it on a remote host" if on_remote_host and name == "embedded" else None
        reason = refused or provider.unavailable_reason(spec)
        if not reason:
            return provider, "; ".join(passed_over) or "it is the first choice, and can run here"
        passed_over.append(f"not {name}, as {reason}")
    raise SeatrialError(
        f"No provider fits ({'; '.join(passed_over)}). Start Docker or Podman, or use the cluster of your kubeconfig "
        "with the provider existing. The playbook seatrial.k8s.explore (`make explore CHART=path`) needs no cluster."
    )
