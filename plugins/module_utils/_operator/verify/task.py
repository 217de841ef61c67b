# SPDX-License-Identifier: GPL-3.0-or-later
"""The entry point, for the module operator_verify and for the pipeline."""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from ..._base.durations import parse_duration
from ..._base.errors import SeatrialError
from ..._base.findings import Gap
from ..._base.module import Request, Result, fail_on_option
from ..._base.objects import Object
from ..._clients.kube.client import KubeClient
from ..._clients.kube.connection import CONNECTION_SPEC
from ..._clients.kube.errors import UnknownKind
from ..._judge.operators.samples import is_custom
from ..._judge.operators.variants import credentials_of
from ..._judge.wording import title
from ..._scenario import task as scenarios
from ..._scenario.sources import CarriedFiles, DiskFiles
from .audit import compare_roles
from .checks.upgrade import upgrades
from .inputs import load_resources
from .results import CHECK_NAMES, Check, Verification
from .schedule import Schedule
from .session import Session
from .teardown import tear_down

_SHARED = ("custom_health", "remote_src", "cache_dir", "carried_files")
ARGUMENT_SPEC: dict[str, Any] = {
    **CONNECTION_SPEC,
    **fail_on_option("error"),
    **{name: scenarios.ARGUMENT_SPEC[name] for name in _SHARED},
    "resources": {"type": "list", "elements": "raw", "required": True},
    "namespace": {"type": "str"},
    "operator": {"type": "str"},
    "checks": {"type": "list", "elements": "str", "choices": list(CHECK_NAMES)},
    "timeout": {"type": "str", "default": "60s"},
    "parallel": {"type": "int", "default": 4},
}


def verify_operator(request: Request) -> Result:
    return verify(request).to_dict()


def verify(request: Request) -> Verification:
    result, objects = Verification(), resources_of(request)
    wanted = {"converges", *(request.params["checks"] or CHECK_NAMES)}
    for name, check in result.checks.items():
        check.skipped += [] if name in wanted else ["it was not asked for"]
    result.checks["upgrades"].skipped.append("it needs a trial with upgrade_from")
    if request.check_mode:
        result.gaps.append(Gap("the operator", "check mode only reads the samples"))
        return result
    with open_session(request, objects, result) as session:
        Schedule(session, result, wanted).run()
        if (
            all(check.status in ("passed", "skipped") for check in result.checks.values())
            and not request.params["checks"]
        ):
            compare_roles(session, result)  # after fewer checks, more would seem unused
    return result


def verify_upgrade(request: Request, upgrade: Callable[[], bool]) -> Verification:
    """The earlier operator is running. `upgrade` replaces it, and returns whether that worked."""
    check, client = Check("upgrades"), KubeClient.from_params(request.params, request.redactor)
    result, objects = Verification({check.name: check}), []
    client.discovery(refresh=True)
    for obj in resources_of(request):
        try:
            client.resource_of(obj)
            objects.append(obj)
        except UnknownKind:
            reason = f"the earlier operator has no {obj['kind']} in {obj['apiVersion']}"
            check.not_covered.append(Gap(f"upgrades for {title(obj)}", reason))
    check.moments.append(time.monotonic())
    if any(map(is_custom, objects)):
        with open_session(request, objects, result) as session:
            upgrades(session, check, upgrade)
    else:
        check.cannot_check("the samples", "the earlier operator serves none of them; add one in a version that it has")
        upgrade()
    check.moments.append(time.monotonic())
    return result


def resources_of(request: Request) -> list[Object]:
    """Raises `SeatrialError` for a mistake in the options or the samples. It needs no cluster."""
    params = request.params
    if not parse_duration(params["timeout"]):
        raise SeatrialError("timeout is 0, which leaves no time for anything: give seconds (60) or 2m.")
    if params["namespace"] and not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", params["namespace"]):
        raise SeatrialError(f"namespace '{params['namespace']}' is not valid: use lower-case letters, digits and '-'.")
    files = CarriedFiles(params["carried_files"]) if params.get("carried_files") else DiskFiles()
    objects = load_resources(params["resources"], files)
    request.redactor.learn(objects)
    request.redactor.add(*(value for obj in objects for value in credentials_of(obj)))
    return objects


@contextlib.contextmanager
def open_session(request: Request, objects: list[Object], result: Verification) -> Iterator[Session]:
    """All that the session created is removed at the end, also after an error or an interrupt."""
    defaults = {name: option.get("default") for name, option in scenarios.ARGUMENT_SPEC.items()}
    run = scenarios.new_run(replace(request, params={**defaults, **request.params}))
    result.findings += scenarios.run_scenarios(run, []).findings  # it removes what a killed run has left
    session = Session(run, objects, request.params["namespace"] or "", request.params["operator"] or "")
    try:
        session.prepare()
        yield session
    except BaseException:
        run.stop.set()
        raise
    finally:
        result.findings += tear_down(session)
        check = result.checks.get("cleans_up") or result.checks["upgrades"]
        if not any(finding.code == "operator-finalizer-stuck" for finding in check.findings):
            check.findings += session.late_findings[:1]
        if check.name == "cleans_up" and check.shown:
            check.findings += session.stray_findings
        result.gaps += [
            Gap(f"children of kind {kind}", "they may not be watched") for kind in session.observer.unreadable
        ]
