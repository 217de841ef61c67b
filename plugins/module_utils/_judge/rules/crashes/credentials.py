# SPDX-License-Identifier: GPL-3.0-or-later
"""A refused login: compares where the client and the server get the password, and since when."""

from __future__ import annotations

import re

from ...._base.objects import Object, containers_of, dig, epoch, name_of
from ...._snapshot.trim import ENDS_WITH_NEWLINE
from ...facts.addresses import addresses_in_log, configured_addresses
from ...facts.changes import written_at
from ...facts.pod_references import keys_of, references_of
from ...facts.settings import Setting, environment
from ...facts.view import View
from ...facts.workloads import Workload, created, statuses_of
from ...rule import LONG_WAIT
from ...wording import duration, listed, title
from ..connections import service_for
from .crash import Crash, Hint

CODES = {
    "credentials-rejected": "A server refuses a program's password; the finding says where each side gets its own.",
    "password-newer-than-data": "A Secret has a new password, while the server's volume keeps the earlier one.",
    "secret-newline": "A Secret's value ends with a newline, and the program rejects it.",
}

_IS_REFUSED = (
    r"auth\w*[ _](fail|required|error)|AuthenticationError|(access denied|login (failed|was refused)) (for|using)"
    r"|(invalid|wrong|incorrect|bad) (username.{1,4})?(password|credentials)|WRONGPASS|NOAUTH|no password supplied"
    r"|(unable|failed) to authenticate|ACCESS_REFUSED"
    r"|(password|credentials) (is |are |was |were )?(not allowed|incorrect|wrong|rejected|refused)"
)
_PASSWORD = re.compile(r"pass|pwd|auth|credential|secret|token", re.IGNORECASE)
_SAME_INSTALL_SECONDS = 5
_LATE_SECRET_SECONDS = 120  # an operator may write a Secret some time after the install


def stray_newline(crash: Crash) -> Hint | None:
    if not crash.says(r"auth|password|credential|token|denied|invalid|401|\\n"):
        return None
    for name, setting in crash.settings.items():
        if setting.holder and dig(setting.holder, "data", setting.key) == ENDS_WITH_NEWLINE:
            note = f" The value of {setting.describe(name)} ends with a trailing newline, which `echo | base64` adds."
            fix = "Store the value without the newline (echo -n), then restart the pods."
            return Hint("secret-newline", note, fix, LONG_WAIT, setting.holder, may_be_remote=True)
    return None


def refused_login(crash: Crash) -> Hint | None:
    if not crash.says(_IS_REFUSED):
        return None
    own = _passwords(crash.settings)
    note = f" It takes its credentials from {_places(own)}." if own else " No variable gives it a password."
    servers = servers_of(crash)
    client = crash.container.workload
    if client not in servers and (hint := _not_restarted(client, crash.container.pod, own, note)):
        return hint
    for server in servers:
        settings = (environment(crash.view, server, spec) for spec in containers_of(server.spec))
        theirs = _passwords({name: setting for found in settings for name, setting in found.items()})
        hint = _older_data(crash.view, server, note) or _not_restarted(
            server, next(iter(server.pods), {}), theirs, note
        )
        # A password that is mounted as a file has no variable, so only its Secret can be compared.
        keys = _keys(own), _keys(theirs)
        is_same = keys[0] & keys[1] if all(keys) else _secrets(server) & _secrets(client)
        if theirs and not is_same and server is not client:
            note = f"{hint.note if hint else note} The server, {server.title}, takes its own from {_places(theirs)}."
            fix = "Read the password from the same Secret and key on both sides."
            fix += f" If they are equal: {hint.fix}" if hint else ""
            return Hint("credentials-rejected", note, fix, LONG_WAIT, confidence="likely")
        if hint:
            return hint
    fix = "Give it the user name and password that the server expects."
    return Hint("credentials-rejected", note, fix, 2 * LONG_WAIT)  # a server may create its users as it starts


def _not_restarted(workload: Workload, pod: Object, passwords: dict[str, Setting], note: str) -> Hint | None:
    starts = (epoch(dig(status, "state", "running", "startedAt")) for status in statuses_of(pod))
    started = max(filter(None, starts), default=workload.now)
    secret = max((setting.holder for setting in passwords.values() if setting.holder), key=written_at, default=None)
    if not secret or written_at(secret) < started + _SAME_INSTALL_SECONDS:
        return None
    note += (
        f" {title(secret)} was changed {duration(workload.now - written_at(secret))} ago, but {workload.title} has "
        "not been restarted since, so its variables still hold the old password."
    )
    fix = f"Restart the pods of {workload.title}."
    return Hint("credentials-rejected", note, fix, LONG_WAIT, workload.obj, confidence="likely")


def _secrets(workload: Workload) -> set[str]:
    references = references_of(workload.spec)
    return {ref.name for ref in references if ref.kind == "Secret" and ref.field != "imagePullSecrets"}


def _passwords(settings: dict[str, Setting]) -> dict[str, Setting]:
    def is_password(name: str, setting: Setting) -> bool:
        is_secret = setting.holder is not None and setting.holder["kind"] == "Secret"
        is_login_url = re.search("URL|URI|DSN", name) and (is_secret or "@" in setting.value)
        return bool(_PASSWORD.search(f"{name} {setting.key}") or is_login_url)

    return {name: setting for name, setting in settings.items() if is_password(name, setting)}


def _keys(settings: dict[str, Setting]) -> set[tuple[str, str]]:
    return {(name_of(setting.holder), setting.key) for setting in settings.values() if setting.holder}


def _places(settings: dict[str, Setting]) -> str:
    """Names only: a literal value may be the password itself."""
    return listed(f"env {s._replace(value='').describe(name) if s.holder else name}" for name, s in settings.items())


def servers_of(crash: Crash) -> list[Workload]:
    """What the log or the settings name. Otherwise it is the container itself, or one that has the same Secret."""
    view, container = crash.view, crash.container
    own, hosts = _secrets(container.workload), []
    for addresses in (addresses_in_log(crash.text), configured_addresses(crash.command, crash.settings)):
        hosts += [address.host for address in addresses[:6] if address.host not in ("localhost", "127.0.0.1")]
        services = filter(None, (service_for(view, container.namespace, host) for host in hosts))
        if servers := [backend for service in services for backend in view.backends(service)]:
            return sorted(servers, key=lambda server: not own & _secrets(server))
        if hosts:
            return []

    def stateful_users() -> dict[str, Workload]:
        stateful = (workload for workload in view.workloads_in(container.namespace) if workload.kind == "StatefulSet")
        return {name: workload for workload in stateful for name in _secrets(workload)}

    users = view.cached(("stateful users of Secrets", container.namespace), stateful_users)
    is_local = not container.has_crashed or crash.says(r"localhost|127\.0\.0\.1|socket")
    return [users[name] for name in sorted(own) if name in users] or ([container.workload] if is_local else [])


def _older_data(view: View, server: Workload, note: str) -> Hint | None:
    """A database stores its password when it first starts, and ignores the variable from then on."""
    references = references_of(server.pods[0]["spec"] if server.pods else server.spec)
    named = (ref for ref in references if ref.kind in ("PersistentVolumeClaim", "Secret"))
    objects = list(filter(None, (view.get(ref.kind, server.namespace, ref.name) for ref in named)))
    claim = min((obj for obj in objects if obj["kind"] != "Secret"), key=created, default=None)
    secret = max(filter(_holds_password, objects), key=written_at, default=None)
    if not claim or not secret:
        return None
    gap = written_at(secret) - created(claim)
    was_replaced = max(created(server.obj) - created(claim), written_at(secret) - created(secret))
    if gap < (_SAME_INSTALL_SECONDS if was_replaced >= _SAME_INSTALL_SECONDS else _LATE_SECRET_SECONDS):
        return None
    note += (
        f" {title(claim)} of {server.title} is {duration(gap)} older than the password in {title(secret)}. "
        "The server was initialised with an earlier password, and its volume keeps that one."
    )
    fix = (
        f"Put the earlier password back into {title(secret)}, or set the new one inside the server. "
        f"Only if its data is not needed, delete {title(claim)} and start again."
    )
    return Hint("password-newer-than-data", note, fix, LONG_WAIT, secret, confidence="likely")


def _holds_password(obj: Object) -> bool:
    return obj["kind"] == "Secret" and any(map(_PASSWORD.search, keys_of(obj)))
