# SPDX-License-Identifier: GPL-3.0-or-later
"""The cluster as a control-plane host sees it, which needs neither a Python client nor a route from the controller."""

from __future__ import annotations

import json

from ...._base.objects import Object
from ...._base.process import run

ADMIN_CONFIG = "/etc/kubernetes/admin.conf"
KUBECTL = ("kubectl", f"--kubeconfig={ADMIN_CONFIG}", "--cache-dir=/run/seatrial/kubectl", "--request-timeout=30s")


def kubectl(*arguments: str, stdin: str = "") -> str:
    return run([*KUBECTL, *arguments], stdin=stdin, doing=f"kubectl {arguments[0]}", timeout=120).stdout


def listed(path: str) -> list[Object]:
    return list(json.loads(kubectl("get", "--raw", path))["items"])
