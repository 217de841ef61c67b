# SPDX-License-Identifier: GPL-3.0-or-later
"""A step as a reviewer reads it: the command that does the same, and what the step expects.

Both come from the step as it is written, so a captured value, which may be a password, stays `${name}`.
"""

from __future__ import annotations

import shlex
from typing import Any

from .._base.objects import name_of
from .._base.redact import MASK, Redactor
from .._clients.helm.set_syntax import format_path
from .._clients.helm.values import leaves
from .masking import masked_for_result
from .matching import in_words, text_patterns
from .model import Step
from .parsing import Arguments, request_of
from .targets import Target
from .variables import as_text

_KUBECTL_VERBS = {"ready": "get", "expect": "get", "absent": "get", "can_i": "auth can-i"}
_FLAGS = {"container": "--container", "replicas": "--replicas", "subresource": "--subresource", "as": "--as"}
_OUTCOMES = {
    **dict.fromkeys(("apply", "patch", "scale"), "the API server accepts it"),
    **dict.fromkeys(("upgrade", "rollback"), "Helm succeeds, and the release is healthy"),
    "delete": "the objects are deleted",
    "ready": "ready",
    "absent": "absent",
    "refuse": "the API server refuses it",
    "logs": "a log",
    "events": "an event",
}


def command_of(step: Step, namespace: str, redactor: Redactor) -> str:
    """Each word is masked before it is quoted, because quoting would hide a secret from the redactor."""
    words = _words(step, step.action, step.preview, step.preview.get("namespace") or namespace)
    return shlex.join(as_text(masked_for_result(word, redactor)) for word in words)


def expectation_of(step: Step) -> Any:
    """For a step whose observation does not say it."""
    args, texts = step.preview, {key: value for key, value in step.preview.items() if value is not None}
    if step.action == "can_i":
        return "allowed" if args.get("allowed", True) else "denied"
    first = {
        **dict.fromkeys(("exec", "run"), f"exit code {as_text(args.get('exit_code', 0))}"),
        "http": f"status {as_text(args.get('status', '2xx'))}",
        "expect": "a match" if "match" in args or "condition" in args else "exists",
        **_OUTCOMES,
    }.get(step.action, "the step holds")
    patterns = {
        "stdout has" if step.action in ("exec", "run") else "with": [*texts.get("stdout", ()), *text_patterns(texts)],
        "stderr has": texts.get("stderr"),
        "without": texts.get("excludes"),
    }
    parts = [f"{label} {in_words(found)}" for label, found in patterns.items() if found]
    keys = ("json", "reason", "count", *(("type",) if step.action == "events" else ()))
    parts += [f"{key} {as_text(texts[key])}" for key in keys if key in texts]
    return ", ".join([first, *parts, *([f"for {texts['for']:g} s"] if "for" in texts else [])])


def _words(step: Step, action: str, args: Arguments, namespace: str) -> list[Any]:
    if action == "refuse":
        return [*_words(step, request_of(args), args[request_of(args)] or {}, namespace), "--dry-run=server"]
    if action in ("upgrade", "rollback"):
        keys = [format_path(path) for path, _ in leaves(args.get("values") or {})]
        return ["helm", action, *(f"--set={key}=..." for key in keys)]
    if action == "run":
        return list(args.get("command") or ())
    targets = [target for target in args.get("target") or () if isinstance(target, Target)]
    if action == "http":
        port = f":{args['port']}" if args.get("port") else ""
        path = "/" + (args.get("path") or "").removeprefix("/")
        return [
            args.get("method") or "GET",
            f"{args.get('scheme') or 'http'}://{''.join(map(str, targets))}{port}{path}",
        ]
    words: list[Any] = ["kubectl", "-n", next((target.namespace for target in targets if target.namespace), namespace)]
    words += _KUBECTL_VERBS.get(action, action).split()
    if action == "can_i":
        words += [args.get("verb"), args.get("target")]
        if account := args.get("service_account"):
            words.append(f"--as=system:serviceaccount:{account if ':' in account else f'{namespace}:{account}'}")
    if action in ("apply", "expect"):
        words += [f"{manifest['kind'].lower()}/{name_of(manifest)}".rstrip("/") for manifest in step.manifests]
    for target in targets:
        words += _target_words(target, "--for=" if action == "events" else "")
    words += [f"{flag}={args[key]}" for key, flag in _FLAGS.items() if args.get(key) is not None]
    if action == "patch":
        is_secret = not targets or targets[0].kind.lower().startswith("secret")
        words += ["--patch", MASK if is_secret else args.get("patch")]
    return [*words, "--", *(args.get("command") or ())] if action == "exec" else words


def _target_words(target: Target, prefix: str) -> list[str]:
    flags = {"--selector": target.selector, "--field-selector": target.field_selector}
    words = [prefix + (f"{target.kind}/{target.name}" if target.name else target.kind)]
    return (
        words
        + [f"{flag}={value}" for flag, value in flags.items() if value]
        + (["-A"] if target.all_namespaces else [])
    )
