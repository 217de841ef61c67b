# SPDX-License-Identifier: GPL-3.0-or-later
"""A replacement, built from packages, for the load balancer that kind puts in front of several control planes."""

from __future__ import annotations

from pathlib import Path

from ...._base.files import scratch_folder
from ...._clients.programs.api import ProgramSettings
from ...archives import File, Image, layer
from ...packaged_images import SEARCH_PATH, cached_archive
from .layers import debian_layer

REFERENCE = "seatrial.local/kind-haproxy:1"

_CONFIG_PATH = "/usr/local/etc/haproxy/haproxy.cfg"
_IDLE_CONFIG = b"defaults\n  mode tcp\n  timeout client 1s\nfrontend control-plane\n  bind *:6443\n"


def name_in_kind(kind_version: tuple[int, ...]) -> str | None:
    """kind has no option for this image. From 0.32 it runs Envoy, for which there is no replacement."""
    if kind_version < (0, 31):
        return "docker.io/kindest/haproxy:v20230606-42a2262b"
    return "docker.io/kindest/haproxy:v20251211-v0.29.0-alpha-100-g82a92c5d" if kind_version < (0, 32) else None


def archive(settings: ProgramSettings) -> Path:
    def build() -> Image:
        with scratch_folder() as scratch:
            packages = ["haproxy", "dash", "coreutils", "procps"]
            system = debian_layer(packages, settings, scratch / "haproxy.tar").read_bytes()
        # -n overrides kind's 100,000 connections, which need more open files than some engines allow.
        config = {"Entrypoint": ["haproxy", "-W", "-db", "-n", "2000", "-f", _CONFIG_PATH], "Env": [SEARCH_PATH]}
        return Image([REFERENCE], [system, layer({_CONFIG_PATH: File(_IDLE_CONFIG)})], config)

    return cached_archive([REFERENCE], settings, build)
