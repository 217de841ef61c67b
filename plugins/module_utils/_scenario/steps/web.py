# SPDX-License-Identifier: GPL-3.0-or-later
"""The http step."""

from __future__ import annotations

import contextlib
from functools import partial
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.findings import ObjectRef
from ..._base.objects import Object, containers_of, dig, each, name_of, namespace_of
from ..._clients.kube.discovery import PODS, SERVICES, Resource
from ..._clients.kube.errors import ApiError
from ..._clients.kube.streams import StreamError
from ..._diagnose.connections import Connector
from ..._judge.facts.service_ports import state_of
from ..._judge.facts.workloads import is_ready
from ..._judge.wording import title
from ..._snapshot.questions import Connect
from ..context import Context
from ..matching import differences, in_words, lacking, matches, text_patterns
from ..model import Observation, passed, unmet
from ..variables import as_text
from .commands import SHORTEST_TRY
from .http_transport import Backend, NotHttp, exchange
from .pods import pod_target, pods_behind, service_backends

_SUCCESS = {"$gte": 200, "$lt": 300}
_LONGEST_REPEATED_TRY = 15.0
_NETWORK_POLICIES = Resource("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies")


def send_request(context: Context) -> Observation:
    repeats = context.args.get("retry", context.args.get("method", "GET") in ("GET", "HEAD"))

    def attempt() -> Observation:
        found = context.waiter.until(lambda: _backend(context))
        if not found.holds:
            return found
        backend, seconds = found.value, max(context.waiter.remaining, SHORTEST_TRY)
        try:
            if backend.behind_service and (why := _why_unreachable(context, backend)):
                return unmet(why, "a connection through the Service", "refused", backend.ref)
            answer = exchange(context, backend, min(seconds, _LONGEST_REPEATED_TRY) if repeats else seconds)
        except (StreamError, ApiError) as error:
            final = isinstance(error, NotHttp) or (isinstance(error, ApiError) and error.status == 403)
            return unmet(str(error), "an HTTP answer", str(error), backend.ref, final=final)
        return _judge(context, answer, backend)

    return context.waiter.poll(attempt) if repeats else attempt()


def _backend(context: Context) -> Observation:
    context.require_nodes()
    target, wanted = pod_target(context), context.args.get("port")
    if context.resource(target) == SERVICES:
        services = context.live(target)
        context.waits_on(target, services, needs_health=True)
        return _behind_service(context, services[0]) if services else unmet(f"no {target}", "a Service", "not found")
    pod = next(filter(is_ready, pods_behind(context)), None)
    if pod is None:
        return unmet(f"{target} has no ready pod", "a ready pod", "none")
    if wanted and wanted.isdecimal():
        port = int(wanted)
    else:
        declared = [port for container in containers_of(pod["spec"]) for port in each(container, "ports")]
        port = _chosen_port(pod, declared, "containerPort", wanted)["containerPort"]
    return passed("found", Backend(ObjectRef.of(pod), port, f"localhost:{port}"))


def _behind_service(context: Context, service: Object) -> Observation:
    chosen = _chosen_port(service, each(service, "spec", "ports"), "port", context.args.get("port"))
    host = f"{name_of(service)}.{namespace_of(service)}.svc:{chosen['port']}"
    for endpoint, ports in service_backends(context, service):
        number = next((port.get("port") for port in ports if port.get("name", "") == chosen.get("name", "")), None)
        if number and dig(endpoint, "targetRef", "kind") == "Pod":
            pod = ObjectRef("Pod", endpoint["targetRef"]["name"], namespace_of(service), "v1")
            return passed("found", Backend(pod, number, host, behind_service=True))
    observed = f"{title(service)} has no ready pod for port {chosen['port']}"
    return unmet(observed, "a ready endpoint", "none", ObjectRef.of(service))


def _why_unreachable(context: Context, backend: Backend) -> str | None:
    """A port-forward also reaches a program that listens only on loopback, which no client of the Service does."""
    pod = context.client.get(PODS, backend.ref.name, backend.ref.namespace)
    if not pod:
        return None
    answer = Connector(context.client, SHORTEST_TRY)(Connect.to(pod, backend.port))
    has_policy = True
    if answer.outcome == "refused":
        with contextlib.suppress(ApiError):
            has_policy = bool(context.client.list(_NETWORK_POLICIES, backend.ref.namespace))
    if state_of(answer, backend.port, has_policy) != "loopback":
        return None
    return f"Pod {backend.ref.name} listens on port {backend.port} only on loopback, which the Service cannot reach"


def _chosen_port(obj: Object, ports: list[Object], number_key: str, wanted: str | None) -> Object:
    """Without `wanted`: the only port, or the one that is plainly HTTP's."""
    for choice in [wanted] if wanted else ["http", "80"]:
        for port in ports:
            if choice in (port.get("name"), str(port[number_key])):
                return port
    if not wanted and len(ports) == 1:
        return ports[0]
    listed = ", ".join(str(port[number_key]) + (f" ({port['name']})" if "name" in port else "") for port in ports)
    problem = f"has no port {wanted}" if wanted else "has no one obvious port"
    raise SeatrialError(f"{title(obj)} {problem}; set `port` (it declares {listed or 'none'}).")


def _judge(context: Context, answer: dict[str, Any], backend: Backend) -> Observation:
    args, quotable = context.args, partial(_quotable, context, backend)
    patterns, status = text_patterns(args), args.get("status", _SUCCESS)
    expected = {"status": args.get("status", "2xx"), **({"body": in_words(patterns)} if patterns else {})}
    problems = [] if matches(status, answer["status"]) else [f"expected status {as_text(expected['status'])}"]
    if missing := lacking(patterns, answer["body"]):
        problems.append(f"the body lacks {in_words(missing)}")
    if "json" in args:
        expected["json"] = args["json"]
        misses = differences(args["json"], answer.get("json"), ("json",))
        said = [
            f"{miss.field} is {quotable(as_text(miss.actual))}, expected {as_text(miss.expected)}{miss.note}"
            for miss in misses[:3]
        ]
        problems += said if "json" in answer else ["the body is not JSON"]
    observed = (
        f"{args.get('method', 'GET')} {args.get('path', '/')} gave {answer['status']} from Pod {backend.ref.name}"
    )
    if problems:
        actual = {"status": answer["status"], "body": quotable(answer["body"])}
        return unmet(f"{observed}; {'; '.join(problems)}", expected, actual, backend.ref)
    return passed(observed + (f", with {in_words(patterns)}" if patterns else ""), answer)


def _quotable(context: Context, backend: Backend, text: str) -> str:
    with contextlib.suppress(ApiError):
        if pod := context.client.get(PODS, backend.ref.name, backend.ref.namespace):
            return context.client.quotable(text, pod)
    return context.client.redactor.strictly(text, {})
