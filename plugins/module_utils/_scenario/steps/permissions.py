# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps that ask what the cluster allows: refuse and can_i."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ..._base.errors import SeatrialError
from ..._base.findings import ObjectRef
from ..._base.objects import Object, name_of, namespace_of
from ..._base.suggest import did_you_mean
from ..._clients.kube.discovery import SERVICE_ACCOUNTS
from ..._clients.kube.errors import ApiError
from ..._judge.messages.refusals import UNREADABLE, Reason, parse_refusal
from ..._judge.wording import title
from ..context import Context
from ..matching import in_words, lacking, text_patterns
from ..model import Observation, passed, unmet
from ..parsing import request_of
from ..targets import Target
from ..variables import as_text
from .writes import find_targets, placed, send_apply, send_patch, send_scale

# A new policy, webhook or role takes a moment to reach the API server's caches, and nothing says when it has.
_PROPAGATION_SECONDS = 10
_NOT_ADMISSION = (Reason.FORBIDDEN, Reason.WEBHOOK_FAILED, Reason.NAMESPACE_TERMINATING, Reason.QUOTA_NOT_COUNTED_YET)
_ADMISSION_STATUSES = (400, 403, 413, 422)
_VERBS = ("get", "list", "watch", "create", "update", "patch", "delete", "deletecollection", "*")
_SPECIAL_VERBS = ("use", "bind", "escalate", "impersonate", "approve", "sign", "attest", "proxy")


def refuse(context: Context) -> Observation:
    action = request_of(context.args)
    inner = replace(context, args={"namespace": context.namespace, **context.args[action]})
    if action == "apply":
        objects = [placed(inner, manifest) for manifest in context.manifests]
    else:
        found = find_targets(inner, inner.args.get("count"))
        if not found.holds:
            return found
        objects = found.value
    context.subjects = [ObjectRef.of(obj) for obj in objects]

    def probe() -> Observation:
        observations = [_refusal(context, obj, partial(_DRY_RUNS[action], inner, obj, True)) for obj in objects]
        return next((seen for seen in observations if not seen.holds), observations[0])

    return context.waiter.poll(probe, _patience(context))


def can_i(context: Context) -> Observation:
    args = context.args
    attributes, user, wanted = _attributes(context), _user(context), args.get("allowed", True)
    question = f"{args['verb']} {args['target']}" + (
        f" in {attributes['namespace']}" if "namespace" in attributes else ""
    )

    def probe() -> Observation:
        allowed = context.client.can_i(attributes, user, tuple(args.get("groups", ())))
        observed = f"{user or 'this user'} may {'' if allowed else 'not '}{question}"
        return passed(observed) if allowed == wanted else unmet(observed, {"allowed": wanted}, {"allowed": allowed})

    return context.waiter.poll(probe, _patience(context))


def _patience(context: Context) -> float | None:
    return None if "timeout" in context.args else _PROPAGATION_SECONDS


def _send_delete(context: Context, obj: Object, dry_run: bool) -> Object:
    path = context.resource_of(obj).path(namespace_of(obj), name_of(obj))
    return context.client.request("DELETE", path, body={"dryRun": ["All"] if dry_run else []})


_DRY_RUNS: dict[str, Callable[[Context, Object, bool], Object]] = {
    "apply": send_apply,
    "patch": send_patch,
    "scale": send_scale,
    "delete": _send_delete,
}


def _refusal(context: Context, obj: Object, send: Callable[[], object]) -> Observation:
    patterns, ref = text_patterns(context.args), ObjectRef.of(obj)
    expected = f"refused with {in_words(patterns)}" if patterns else "refused"
    try:
        send()
    except ApiError as error:
        said = error.message
        if not _is_refusal(error, message_given=bool(patterns)):
            return unmet(f"the request failed, but not by a refusal of {title(obj)}: {said}", expected, said, ref)
        if missing := lacking(patterns, said):
            return unmet(f"{title(obj)} was refused, but without {in_words(missing)}: {said}", expected, said, ref)
        return passed(f"refused: {said}", {"message": said, "status": error.status})
    return unmet(f"the request for {title(obj)} was accepted", expected, "accepted", ref)


def _is_refusal(error: ApiError, message_given: bool) -> bool:
    reason = parse_refusal(error.message).reason
    if reason is Reason.WEBHOOK_DENIED:
        return True
    if reason in UNREADABLE:  # most likely a mistake in the scenario, unless it asks for just that
        return message_given
    return error.status in _ADMISSION_STATUSES and reason not in _NOT_ADMISSION


def _attributes(context: Context) -> Object:
    """A verb or kind that does not exist is an error, as nobody may use it and `allowed: false` would pass."""
    args = context.args
    verb, text = args["verb"], args["target"]
    if text.startswith("/"):
        return {"verb": verb, "path": text}
    if verb not in (*_VERBS, *_SPECIAL_VERBS):
        hint = did_you_mean(verb, _VERBS) or f" Use one of {', '.join(_VERBS)}."
        raise SeatrialError(f"Kubernetes has no verb '{verb}'.{hint}")
    kind, _, name = text.partition("/")
    attributes = {"verb": verb, "name": name, "subresource": args.get("subresource", "")}
    place = {} if args.get("all_namespaces") else {"namespace": context.namespace}
    if kind == "*" or (verb in _SPECIAL_VERBS and kind in ("users", "groups", "uids")):
        return {**attributes, **(place if kind == "*" else {}), "group": "*" if kind == "*" else "", "resource": kind}
    resource = context.resource(Target(kind))
    if name in resource.subresources and not attributes["subresource"]:  # pods/log, as RBAC rules spell it
        attributes.update(name="", subresource=name)
    return {
        **attributes,
        **(place if resource.namespaced else {}),
        "group": resource.group,
        "resource": resource.plural,
    }


def _user(context: Context) -> str | None:
    user = context.args.get("as")
    if "service_account" in context.args:
        account = as_text(context.args["service_account"]).removeprefix("system:serviceaccount:").replace("/", ":")
        user = f"system:serviceaccount:{account if ':' in account else f'{context.namespace}:{account}'}"
    if user and user.startswith("system:serviceaccount:"):
        namespace, _, name = user.removeprefix("system:serviceaccount:").partition(":")
        if not (name and context.client.get(SERVICE_ACCOUNTS, name, namespace)):
            raise SeatrialError(f"ServiceAccount {namespace}/{name} does not exist; correct the name.")
    if not user and "groups" in context.args:
        raise SeatrialError("'groups' are those of another user; name one with 'as'.")
    return str(user) if user else None
