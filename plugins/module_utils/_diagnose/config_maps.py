# SPDX-License-Identifier: GPL-3.0-or-later
"""Looking for what a log quotes in a ConfigMap. Only the places are kept, as any value may be secret."""

from __future__ import annotations

from .._base.objects import mapping
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import CONFIG_MAPS
from .._judge.messages.quotes import quoted_keys
from .._snapshot.questions import QuotedKeys


def keys_quoted(client: KubeClient, question: QuotedKeys) -> dict[str, int]:
    config_map = client.get(CONFIG_MAPS, question.config_map, question.namespace)
    return dict(quoted_keys(mapping(config_map, "data"), question.message))
