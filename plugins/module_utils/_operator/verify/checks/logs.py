# SPDX-License-Identifier: GPL-3.0-or-later
"""What the operator's own pods show: panics, crashes, and errors that are logged again and again."""

from __future__ import annotations

import time

from ...._base.findings import Evidence, Finding, Severity
from ...._base.objects import Object, each, name_of, uid_of
from ...._judge.messages.log_lines import Line, fatal_lines
from ...._judge.operators.activity import panic_in, repeated_error
from ...._judge.wording import cut, quoted
from ..controller import Controller
from ..copies import Copy
from ..session import Session

_EARLIER_SECONDS = 600  # an error that was logged before our first copy is not about it


class OperatorLogs:
    """Each call of `findings` covers the time since the last one."""

    def __init__(self, session: Session) -> None:
        self._session, self._copies_seen, self._read_at = session, 0, session.began
        self._restarts = {controller: self._count_restarts(controller) for controller in session.controllers}

    def findings(self, severity: Severity = "error") -> list[Finding]:
        session, found = self._session, []
        copies, self._copies_seen = session.copies[self._copies_seen :] or session.copies, len(session.copies)
        since, self._read_at = self._read_at, time.time()
        for controller in session.controllers:
            own = [copy for copy in copies if copy.sample.controller == controller and copy.original]
            before, self._restarts[controller] = self._restarts[controller], self._count_restarts(controller)
            if not own:
                continue
            whole = session.log_of(controller, since)
            log = [line for line in whole if (line.time or 0) >= since + session.run.clock_skew]
            # Most loggers name the resource in the line of a panic that was recovered.
            copy = next((copy for copy in own if panic_in(log, name_of(copy.original))), own[0])
            said = panic_in(log, name_of(copy.original)) or panic_in(log)
            if any(count > before.get(pod, 0) for pod, count in self._restarts[controller].items()):
                said = said or "".join(fatal_lines(log)[:1])
                summary = f"A container of {controller.ref} ended while it handled {copy.sample.title}: {quoted(said)}"
                found.append(copy.finding("operator-panics", summary, [_no_restart(controller)]))
            elif said:
                summary = f"The operator panics while it handles {copy.sample.title}: {quoted(said)}"
                found.append(
                    copy.finding("operator-panics", summary, [_idle(copy), _not_logged(controller, "panic")], severity)
                )
        return found

    def _count_restarts(self, controller: Controller) -> dict[str, int]:
        return {
            uid_of(pod): sum(status.get("restartCount", 0) for status in each(pod, "status", "containerStatuses"))
            for pod in controller.pods(self._session.client)
        }


def logged_errors(copy: Copy, since: float) -> list[Finding]:
    """For a copy that has been ready and idle since then. An error that does not name it may be about another."""
    session, controller, name = copy.session, copy.sample.controller, name_of(copy.original)
    if not controller:
        return []
    began, since = (moment + session.run.clock_skew for moment in (session.began - 1, since))
    others = [other.token for other in session.copies if other.token and other is not copy]

    def read() -> list[Line]:
        log = session.log_of(controller, session.began - _EARLIER_SECONDS)
        return [line for line in log if not any(token in line.text for token in others)]

    log = read()
    if repeated_error(log, began, began)[0] and not repeated_error(log, began, since)[0]:
        copy.nudge()  # the delay between its retries may have grown past the idle period
        log = read()
    text, count = repeated_error([line for line in log if name in line.text], began, since)
    is_named = bool(text)
    # What began with the later copies may come from the odd values that they have.
    if not is_named and repeated_error([line for line in log if (line.time or 0) < since], began, began)[0]:
        text, count = repeated_error(log, began, since)
    if not text:
        return []
    summary = f"While {copy.sample.title} is ready, the operator keeps logging an error ({count} times): {quoted(text)}"
    fault = "(error|exception|failed)"
    step = _not_logged(controller, {"$regex": f"(?i){fault}.*{name}|{name}.*{fault}" if is_named else f"(?i){fault}"})
    evidence = [Evidence(controller.ref, "log", cut(text, 1000))]
    severity: Severity = "error" if is_named else "warning"
    return [copy.finding("operator-logs-errors", summary, [_idle(copy), step], severity, evidence)]


def _idle(copy: Copy) -> Object:
    return copy.steps.on("expect", copy.original, fresh=False, **{"for": "10s"})


def _pods(controller: Controller) -> Object:
    return {"target": "pods", "selector": controller.selector, "namespace": controller.ref.namespace}


def _not_logged(controller: Controller, pattern: object) -> Object:
    return {"logs": {**_pods(controller), "excludes": pattern, "since": "start"}}


def _no_restart(controller: Controller) -> Object:
    pattern = {"status": {"containerStatuses": {"$all": {"restartCount": 0}}}}
    return {"expect": {**_pods(controller), "match": pattern, "for": "10s"}}
