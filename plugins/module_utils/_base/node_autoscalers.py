# SPDX-License-Identifier: GPL-3.0-or-later
"""The signs that a cluster adds nodes when a pod needs one."""

from __future__ import annotations

from collections.abc import Iterable

from .objects import group_of

STATUS_CONFIG_MAP = {"namespace": "kube-system", "name": "cluster-autoscaler-status"}
"""Written by the Cluster Autoscaler, which GKE and AKS run too."""
# Karpenter (also behind EKS Auto Mode and AKS Automatic), and GKE Autopilot.
_API_GROUPS = ("karpenter.sh", "auto.gke.io")


def serves_autoscaler_api(api_versions: Iterable[str]) -> bool:
    return any(group_of(api_version) in _API_GROUPS for api_version in api_versions)
