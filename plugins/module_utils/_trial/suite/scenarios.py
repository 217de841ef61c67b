# SPDX-License-Identifier: GPL-3.0-or-later
"""The scenarios of one case."""

from __future__ import annotations

from ..._base.errors import SeatrialError
from ..._base.module import Request, Result
from ..._clients.kube.client import KubeClient
from .claims import Claims
from .order import Order
from .settings import Suite, request_for


class CaseScenarios:
    """`_scenario` is imported late: it takes a tenth of a second, and most cases have none."""

    def __init__(self, request: Request, suite: Suite, order: Order) -> None:
        self._request, self._order = request, order
        release = {"release_name": order.release, "release_namespace": order.namespace}
        variables = {**release, **suite.scenario_options.get("variables", {})}
        self._options = {"keep": suite.keep, **suite.scenario_options, **order.scenarios, "variables": variables}

    def claims(self, client: KubeClient) -> Claims:
        claims = Claims()
        if not self._order.scenarios:
            return claims
        from ..._scenario.loading import load_scenarios
        from ..._scenario.scheduling import footprint_of
        from ..._scenario.sources import CarriedFiles

        options = self._options
        for scenario in load_scenarios(
            options["scenarios"], options["variables"], CarriedFiles(options["carried_files"])
        ):
            footprint = footprint_of(scenario, client.discovery())
            claims |= Claims(footprint.changes, footprint.uses, footprint.alone)
        return claims

    def run(self) -> Result:
        from ..._scenario.task import ARGUMENT_SPEC, verify_scenarios

        try:
            return verify_scenarios(request_for(ARGUMENT_SPEC, self._request, self._options))
        except SeatrialError as error:
            return {"failed": True, "msg": str(error)}
