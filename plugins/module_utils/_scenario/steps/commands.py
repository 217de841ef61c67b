# SPDX-License-Identifier: GPL-3.0-or-later
"""The exec step."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace

from ..._base.findings import ObjectRef
from ..._base.objects import Object, dig, name_of, namespace_of
from ..._clients.kube.errors import ApiError
from ..._clients.kube.streams import Execution, StreamError, execute
from ..._judge.facts.workloads import is_ready
from ..._judge.wording import title
from ..context import Context
from ..matching import in_words, lacking, matches, text_patterns
from ..model import Observation, passed, unmet
from ..variables import as_text
from .pods import chosen_container, container_statuses, pod_target, pods_behind

# So that the last try, or one after a long wait for the pod, has time to give its own answer.
SHORTEST_TRY = 2.0


def run_command(context: Context) -> Observation:
    def attempt() -> Observation:
        found = context.waiter.until(lambda: _running_pod(context))
        return _run_in(context, found.value) if found.holds else found

    return context.waiter.poll(attempt) if context.args.get("retry") else attempt()


def _running_pod(context: Context) -> Observation:
    pods = pods_behind(context)
    # The newest of the ready ones: in a rollout, the others are about to go.
    for pod in sorted(pods, key=lambda pod: (is_ready(pod), pod["metadata"]["creationTimestamp"]), reverse=True):
        container = chosen_container(pod, context.args.get("container"))
        if dig(container_statuses(pod), container, "state", "running"):
            return passed("running", pod)
    actual = f"{title(pods[0])} is not running" if pods else "no pod"
    nearest = ObjectRef.of(pods[0]) if pods else None
    return unmet(f"{pod_target(context)} has no running pod", "a running pod", actual, nearest)


def _run_in(context: Context, pod: Object) -> Observation:
    args, waiter, ref = context.args, context.waiter, ObjectRef.of(pod)
    container = chosen_container(pod, args.get("container"))
    seconds = max(waiter.remaining, SHORTEST_TRY)
    try:
        done = execute(
            context.client, namespace_of(pod), name_of(pod), container, args["command"], seconds, waiter.check_stop
        )
    except (StreamError, ApiError) as error:
        forbidden = isinstance(error, ApiError) and error.status == 403
        return unmet(str(error), "the command runs", str(error), ref, final=forbidden)
    seen = judge_command(context, done, f"in {title(pod)}", lambda text: context.client.quotable(text, pod))
    return replace(seen, nearest=ref)


def judge_command(context: Context, done: Execution, place: str, quotable: Callable[[str], str]) -> Observation:
    args = context.args
    code, output = args.get("exit_code", 0), {"stdout": text_patterns(args, "stdout"), "stderr": args.get("stderr", [])}
    problems = [] if matches(code, done.exit_code) else [f"exit code {done.exit_code}, expected {as_text(code)}"]
    for name, patterns in output.items():
        if missing := lacking(patterns, getattr(done, name)):
            problems.append(f"{name} lacks {in_words(missing)}")
    result = {**asdict(done), "stdout": done.stdout.rstrip("\n"), "stderr": done.stderr.rstrip("\n")}
    shown = {**result, **{name: quotable(result[name]) for name in output}}
    said = "\n".join(shown[name] for name in output).strip()
    if not problems:
        return passed(f"exit code {done.exit_code} {place}" + (f": {said}" if said else ""), result)
    expected = {"exit_code": code, **{name: in_words(patterns) for name, patterns in output.items() if patterns}}
    return unmet(f"{place}, {'; '.join(problems)}", expected, shown)
