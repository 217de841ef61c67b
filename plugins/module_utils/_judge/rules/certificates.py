# SPDX-License-Identifier: GPL-3.0-or-later
"""Certificates that will never be issued, and webhooks and aggregated APIs that the API server will not trust."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..._base.fields import FieldPath
from ..._base.objects import annotations_of, dig, grouped, mapping
from ..._base.redact import MASK
from ..._snapshot.kinds import CERTIFICATE, CRD, Key
from ..._snapshot.questions import Handshake
from ..facts.creators import flag_values
from ..facts.pod_references import references_of
from ..facts.view import View
from ..facts.webhook_clients import ClientConfig, client_configs, likely_patchers, permitted_patchers
from ..rule import BEFORE_INSTALL, Cause, rule
from ..wording import addon_hint, listed

CODES = {
    "issuer-missing": "A cert-manager Certificate names an issuer that does not exist.",
    "webhook-not-trusted": "The API server has no CA that fits the certificate of a webhook or an aggregated API.",
}

_INJECT_FROM = "cert-manager.io/inject-ca-from"


class _Distrust(NamedTuple):
    problem: str
    fix: str
    field: FieldPath
    is_guess: bool = False  # read from a program's flags


@rule(BEFORE_INSTALL)
def missing_issuers(view: View) -> Iterator[Cause]:
    for certificate in view.install.of_kind(CERTIFICATE):
        issuer = mapping(certificate.obj, "spec", "issuerRef")
        kind, name = issuer.get("kind") or "Issuer", str(issuer.get("name") or "")
        if not certificate.plural or name in ("", MASK) or issuer.get("group") not in (None, "", "cert-manager.io"):
            continue
        if view.absent(f"{kind}.cert-manager.io", certificate.namespace if kind == "Issuer" else "", name):
            summary = f"{certificate.title} will never be issued, as {kind} {name} does not exist."
            fix = f"Create {kind} {name}, or correct issuerRef."
            yield Cause("issuer-missing", certificate.obj, summary, fix, field=("spec", "issuerRef", "name"))


@rule(BEFORE_INSTALL)
def untrusted_webhooks(view: View) -> Iterator[Cause]:
    verified = (config for config in client_configs(view.install) if not config.settings.get("insecureSkipTLSVerify"))
    for identity, alike in grouped(((c.item.key, c.service, c.has_ca), c) for c in verified).items():
        config = min(alike, key=lambda config: config.fails_open)
        if found := _injection_fault(view, config) if config.injector else _bundle_fault(view, config):
            effect = "skip" if config.fails_open else "fail to call"
            is_fatal = view.install.get(config.service) and not config.fails_open and not found.is_guess
            yield Cause(
                "webhook-not-trusted",
                config.item.obj,
                f"The API server will {effect} {config.title} of {config.item.title}: {found.problem}.",
                found.fix,
                severity="error" if is_fatal else "warning",
                confidence="proven" if config.has_ca else "likely",
                identity=identity,
                field=found.field,
            )


def _bundle_fault(view: View, config: ClientConfig) -> _Distrust | None:
    field = (*config.field, "caBundle")
    if likely_patchers(view, config):
        return None if config.has_ca else _signed_for_another_host(view, config)
    if not config.has_ca:
        state = "holds no PEM certificate" if config.settings.get("caBundle") else "is empty"
        fix = "Set caBundle to the CA of the serving certificate in base64, or have cert-manager inject it."
        problem = f"its caBundle {state}, and nothing in the release fills it in"
        return _Distrust(problem, fix, field, is_guess=bool(permitted_patchers(view, config)))
    refusals: dict[str, str] = {}
    for secret in _mounted_secrets(view, config):
        answer = view.answer(Handshake(config.item, field, config.host, secret)) if view.get(*secret) else None
        refusals.update(answer or {})
    if not refusals or not all(refusals.values()):
        return None
    name, why = next(iter(refusals.items()))
    fix = f"Sign the certificate for {config.host} with the CA in caBundle; generate both in one template."
    return _Distrust(
        f"the certificate in {name} does not pass for {config.host} under its caBundle ({why})", fix, field
    )


def _mounted_secrets(view: View, config: ClientConfig) -> list[Key]:
    references = (ref for backend in view.rendered_backends(config.service) for ref in references_of(backend.pod_spec))
    return sorted({Key("Secret", config.service.namespace, ref.name) for ref in references if ref.kind == "Secret"})


def _signed_for_another_host(view: View, config: ClientConfig) -> _Distrust | None:
    mounted = {secret.name for secret in _mounted_secrets(view, config)}
    for signer in view.install.workloads:
        hosts = [host.replace("$(POD_NAMESPACE)", signer.namespace) for host in flag_values(signer, "host")]
        is_known = hosts and "$" not in str(hosts)
        if is_known and mounted & {*flag_values(signer, "secret-name")} and config.host not in hosts:
            problem = f"{signer.title} makes its certificate for {listed(hosts)}, not {config.host}"
            fix = f"Add {config.host} to --host in {signer.file}."
            return _Distrust(problem, fix, (*config.field, "service"), is_guess=True)
    return None


def _injection_fault(view: View, config: ClientConfig) -> _Distrust | None:
    install, field = view.install, ("metadata", "annotations", config.injector)
    source = str(annotations_of(config.item.obj).get(_INJECT_FROM) or "")
    key = Key(CERTIFICATE, *source.rpartition("/")[::2])
    is_served = install.apis is None or "cert-manager.io/v1" in (*install.apis, *install.unavailable_apis)
    is_coming = Key(CRD, "", "certificates.cert-manager.io") in view.snapshot.planned
    if config.injector.startswith("cert-manager.io/") and not is_served and not is_coming:
        # A Certificate in the release is reported as a missing API, and a chart may fall back on its own pods.
        if install.get(key) or likely_patchers(view, config) or config.has_ca:
            return None
        fix = "Install cert-manager first, as a prerequisite, or set caBundle." + addon_hint("cert-manager.io")
        return _Distrust("it leaves its caBundle to cert-manager, which is not installed", fix, field)
    if not source or MASK in source:
        return None
    if view.absent(*key):
        others = listed(f"{item.namespace}/{item.name}" for item in install.of_kind(CERTIFICATE))
        problem = f"{_INJECT_FROM} names Certificate {key.namespace}/{key.name}, which does not exist"
        return _Distrust(problem, f"Name a Certificate as namespace/name. The release has: {others}.", field)
    certificate = view.get(*key)
    names = dig(certificate, "spec", "dnsNames")
    accepted = (config.host, f"*.{config.host.partition('.')[2]}")
    if not isinstance(names, list) or dig(certificate, "spec", "isCA") or MASK in str(names):
        return None
    if any(name in accepted for name in names):
        return None
    problem = f"Certificate {key.name} is for {listed(names)}, not {config.host}"
    return _Distrust(problem, f"Add {config.host} to its dnsNames.", field)
