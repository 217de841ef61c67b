# SPDX-License-Identifier: GPL-3.0-or-later
"""Creating what a cluster lacks of its add-ons, and waiting until they work."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence

from ..._base.durations import format_duration
from ..._base.errors import SeatrialError
from ..._base.objects import Object, each, labels_of, mapping, name_of, namespace_of
from ..._base.progress import progress
from ..._base.selectors import format_selector
from ..._clients.kube.client import KubeClient
from ..._clients.kube.discovery import CRDS, PODS
from ..._clients.kube.errors import ApiError, UnknownKind
from ..._judge.health.assess import assess
from ..._judge.wording import title
from .catalog import API_SERVICES, WEBHOOKS
from .plan import LABEL, Plan

# The API server calls a pod for these, so they come last: an APIService that does not answer would stop the deletion
# of every namespace on the cluster.
_CALLED = (API_SERVICES.kind, WEBHOOKS.kind, "MutatingWebhookConfiguration")
_BACK_OFF_SECONDS = 60  # time for the kubelet's third attempt at a pull or a start


def install(client: KubeClient, plans: Sequence[Plan], timeout: float) -> None:
    started = time.monotonic()
    installs = [_Install(client, plan, started, timeout) for plan in plans if plan.objects]
    for one in installs:
        one.create(obj for obj in one.plan.missing if obj["kind"] not in _CALLED)
    for one in installs:
        one.wait_for(CRDS.kind, "Deployment")
        one.create(obj for obj in one.plan.missing if obj["kind"] in _CALLED)
    for one in installs:
        one.wait_for(API_SERVICES.kind)
        one.wait_for_webhook()


class _Install:
    def __init__(self, client: KubeClient, plan: Plan, started: float, timeout: float) -> None:
        self.plan, self._client, self._started, self._timeout = plan, client, started, timeout
        self._addon = plan.addon

    def create(self, objects: Iterable[Object]) -> None:
        for obj in objects:
            progress(f"add-on {self._addon.name}: creating {title(obj)}")
            obj["metadata"]["labels"] = {**labels_of(obj), LABEL: self._addon.name}
            try:
                self._client.create(obj)
            except ApiError as error:
                if error.reason != "AlreadyExists":  # another run is installing the same add-on
                    raise SeatrialError(f"The add-on {self._addon.name} cannot be installed. {error}") from error

    def wait_for(self, *kinds: str) -> None:
        for obj in self.plan.objects:
            if obj["kind"] in kinds:
                self._wait_until_ready(obj)

    def wait_for_webhook(self) -> None:
        def refusal() -> str:
            try:
                if self._addon.dry_run and not self.plan.crds_only:
                    self._client.create(self._addon.dry_run, dry_run=True)
            except (ApiError, UnknownKind) as error:
                return str(error)
            return ""

        self._wait_while(refusal, lambda: "")

    def _wait_until_ready(self, obj: Object) -> None:
        def unready() -> str:
            live = self._client.get(self._client.resource_of(obj), name_of(obj), namespace_of(obj))
            if not live:
                return f"{title(obj)} has been deleted"
            health = assess(live)
            return "" if health.ready else f"{title(obj)}: {health.message}"

        self._wait_while(unready, lambda: self._back_off(obj) if obj["kind"] == "Deployment" else "")

    def _wait_while(self, trouble: Callable[[], str], back_off: Callable[[], str]) -> None:
        """A pod that goes on backing off ends the wait early."""
        first_back_off = float("inf")
        while reason := trouble():
            progress(f"add-on {self._addon.name}: {reason}")
            now, backing_off = time.monotonic(), back_off()
            if backing_off:
                first_back_off = min(first_back_off, now)
            if now - self._started > self._timeout or (backing_off and now - first_back_off > _BACK_OFF_SECONDS):
                namespace = self._addon.namespace
                raise SeatrialError(
                    f"The add-on {self._addon.name} is not ready after {format_duration(now - self._started)}: "
                    f"{(backing_off or reason).rstrip('.')}."
                    + (f" The playbook seatrial.k8s.diagnose tells more of namespace {namespace}." if namespace else "")
                )
            time.sleep(0.5)

    def _back_off(self, deployment: Object) -> str:
        selector = format_selector(deployment["spec"]["selector"])
        for pod in self._client.list(PODS, namespace_of(deployment), label_selector=selector):
            for status in each(pod, "status", "containerStatuses"):
                waiting = mapping(status, "state", "waiting")
                if str(waiting.get("reason")).endswith("BackOff"):
                    return f"pod {name_of(pod)} is in {waiting['reason']} ({waiting.get('message')})"
        return ""
