# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading what a Helm release's last upgrade changed. Only the paths of values are kept, as any may be secret."""

from __future__ import annotations

from .._base.errors import SeatrialError
from .._base.fields import differences, format_field
from .._base.objects import Object
from .._base.redact import Redactor
from .._clients.helm.history import last_deployed, read_history
from .._clients.kube.client import KubeClient
from .._snapshot.questions import LastUpgrade
from .reader import NotAnswered


def last_upgrade(client: KubeClient, redactor: Redactor, question: LastUpgrade) -> Object:
    """Empty for a release that was never upgraded."""
    try:
        history = read_history(client, question.release, question.namespace)
        if (old := last_deployed(history[:-1])) is None:
            return {}
        new = history[-1]
        versions = [str(revision.content.chart.get("version")) for revision in (old, new)]
        paths = [redactor.text(format_field(path)) for path in differences(old.content.values, new.content.values)]
    except SeatrialError as error:
        raise NotAnswered(str(error)) from error
    charts = versions if versions[0] != versions[1] else []
    return {"revision": new.number, "earlier": old.number, "time": new.created, "charts": charts, "values": paths}
