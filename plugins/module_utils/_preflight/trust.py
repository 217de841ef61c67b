# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether the API server would trust, and could reach, what it calls: webhooks of every sort and API services."""

from __future__ import annotations

import contextlib
import re
import ssl
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from .._base.fields import value_at
from .._base.files import scratch_folder
from .._base.findings import Finding
from .._base.objects import Object, annotations_of, dig, mapping, secret_text
from .._clients.helm.set_syntax import ValuePath
from .._judge.facts.pod_references import keys_of, references_of
from .._judge.wording import listed
from .._snapshot.kinds import KNOWN, Key
from .grants import holders
from .plan import CERTIFICATE, CRD, WEBHOOK_CONFIGURATIONS, Entry, Plan, flag_values, grouped, numbered

_INJECT_FROM = "cert-manager.io/inject-ca-from"
_INJECTS = re.compile(r"inject-(ca|apiserver-ca)|ca-?bundle|ca-inject", re.I)
_PARTIAL_CHAIN = 0x80000  # as in Go, any certificate of the bundle is an anchor
_HANDSHAKE_ROUNDS = 4


@dataclass(frozen=True)
class Caller:
    entry: Entry
    field: ValuePath  # of the mapping that holds `service` and `caBundle`
    title: str
    fails_open: bool = False

    @property
    def config(self) -> Object:
        return mapping(value_at(self.entry.obj, self.field))

    @property
    def service(self) -> Key:
        return Key("Service", str(dig(self.config, "service", "namespace")), str(dig(self.config, "service", "name")))

    @property
    def host(self) -> str:
        return f"{self.service.name}.{self.service.namespace}.svc"

    @property
    def ca_bundle(self) -> str:
        return secret_text({"data": self.config}, "caBundle")

    @property
    def injector(self) -> str:
        """The annotation that asks a controller for the CA."""
        return next((key for key in annotations_of(self.entry.obj) if _INJECTS.search(key)), "")

    @property
    def certificate(self) -> Key | None:
        source = str(annotations_of(self.entry.obj).get(_INJECT_FROM) or "")
        return Key(CERTIFICATE, *source.rpartition("/")[::2]) if source else None


def callers(plan: Plan) -> Iterator[Caller]:
    """Those that name a Service. One that names a URL may have a certificate from a public CA."""
    found = [
        Caller(
            entry,
            ("webhooks", index, "clientConfig"),
            f"webhook {hook.get('name')}",
            hook.get("failurePolicy") == "Ignore",
        )
        for entry in plan.of_kind(*WEBHOOK_CONFIGURATIONS)
        for index, hook in numbered(entry.obj, "webhooks")
    ]
    found += [Caller(entry, ("spec",), "the aggregated API") for entry in plan.of_kind("APIService")]
    for entry in plan.of_kind(CRD):
        idle = len(numbered(entry.obj, "spec", "versions")) < 2
        if dig(entry.obj, "spec", "conversion", "strategy") == "Webhook" and not idle:
            found.append(Caller(entry, ("spec", "conversion", "webhook", "clientConfig"), "the conversion webhook"))
    return (caller for caller in found if mapping(caller.config, "service"))


def filler_of(plan: Plan, caller: Caller) -> str:
    """Who may write the caBundle at run time."""
    if caller.injector:
        return f"the controller that {caller.injector} calls on"
    return listed((writer.title for writer in writers_of(plan, caller)), "")


def writers_of(plan: Plan, caller: Caller) -> list[Entry]:
    """The release's pods that may change it, less those that are told to patch another, as kube-webhook-certgen is."""
    kind = KNOWN[caller.entry.kind]
    writers = holders(plan, "update patch", kind.api_version.partition("/")[0], kind.plural, name=caller.entry.name)
    told = {"APIService": "apiservice-name", CRD: "crds"}.get(caller.entry.kind, "webhook-name")
    named = {writer: flag_values(writer, told) for writer in writers}
    return [writer for writer, names in named.items() if caller.entry.name in names or not names or "$" in str(names)]


def _lacks_cert_manager(plan: Plan) -> bool:
    definition = Key(CRD, "", "certificates.cert-manager.io")
    served = plan.discovery is None or "cert-manager.io/v1" in plan.discovery.api_versions()
    return not served and plan.eventual(definition) is None


def untrusted_back_ends(plan: Plan) -> Iterator[Finding]:
    alike = grouped(
        ((c.entry, c.service, c.ca_bundle), c) for c in callers(plan) if not c.config.get("insecureSkipTLSVerify")
    )
    for group in alike.values():
        caller = min(group, key=lambda caller: caller.fails_open)
        if fault := _fault_of(plan, caller):
            problem, fix, field = fault
            effect = "skip" if caller.fails_open else "fail to call"
            yield plan.finding(
                "webhook-not-trusted",
                "warning" if caller.fails_open or not plan.planned(caller.service) else "error",
                caller.entry,
                f"The API server will {effect} {caller.title} of {caller.entry.title}: {problem}.",
                fix,
                field=field,
                likely=not caller.ca_bundle,
            )


def _fault_of(plan: Plan, caller: Caller) -> tuple[str, str, ValuePath] | None:
    bundle = (*caller.field, "caBundle")
    if caller.injector:
        fault = _injection_fault(plan, caller)
        return (*fault, ("metadata", "annotations", caller.injector)) if fault else None
    if "CERTIFICATE" not in caller.ca_bundle:
        state = "holds no PEM certificate" if caller.ca_bundle.strip() else "is empty"
        fix = "Set caBundle to the CA of the serving certificate in base64, or have cert-manager inject it."
        problem = f"its caBundle {state}, and nothing in the release may fill it in"
        return _signed_for_another(plan, caller) if filler_of(plan, caller) else (problem, fix, bundle)
    verdicts = {name: refusal(caller.ca_bundle, caller.host, *pair) for name, pair in _serving_pairs(plan, caller)}
    if verdicts and all(verdicts.values()) and not filler_of(plan, caller):
        name, why = next(iter(verdicts.items()))
        fix = f"Sign the certificate for {caller.host} with the CA in caBundle; generate both in one template."
        return f"the certificate in {name} does not pass for {caller.host} under its caBundle ({why})", fix, bundle
    return None


def _signed_for_another(plan: Plan, caller: Caller) -> tuple[str, str, ValuePath] | None:
    backends = plan.backends(plan.eventual(caller.service))
    mounted = {ref.name for workload in backends for ref in references_of(workload.pod_spec)}
    for signer in plan.workloads:
        hosts = [host.replace("$(POD_NAMESPACE)", signer.namespace) for host in flag_values(signer, "host")]
        if (
            hosts
            and mounted & {*flag_values(signer, "secret-name")}
            and caller.host not in hosts
            and "$" not in str(hosts)
        ):
            problem = f"{signer.title} makes its certificate for {listed(hosts)}, not {caller.host}"
            return problem, f"Add {caller.host} to --host in {signer.item.template}.", (*caller.field, "service")
    return None


def _injection_fault(plan: Plan, caller: Caller) -> tuple[str, str] | None:
    key = caller.certificate
    if caller.injector.startswith("cert-manager.io/") and _lacks_cert_manager(plan):
        # A Certificate in the release is reported as a missing API, and a chart may fall back on its own pods.
        spared = (key and plan.planned(key)) or writers_of(plan, caller) or "CERTIFICATE" in caller.ca_bundle
        fix = "Install cert-manager first, as a prerequisite, or set caBundle."
        return None if spared else ("it leaves its caBundle to cert-manager, which is not installed", fix)
    if key and plan.never_exists(key):
        others = listed(f"{entry.namespace}/{entry.name}" for entry in plan.of_kind(CERTIFICATE))
        problem = f"{_INJECT_FROM} names Certificate {key.namespace}/{key.name}, which does not exist"
        return problem, f"Name a Certificate as namespace/name. The release has: {others}."
    certificate = key and plan.eventual(key)
    names = dig(certificate, "spec", "dnsNames")
    accepted = (caller.host, f"*.{caller.host.partition('.')[2]}")
    if (
        key
        and isinstance(names, list)
        and not dig(certificate, "spec", "isCA")
        and not any(n in accepted for n in names)
    ):
        return (
            f"Certificate {key.name} is for {listed(names)}, not {caller.host}",
            f"Add {caller.host} to its dnsNames.",
        )
    return None


def _serving_pairs(plan: Plan, caller: Caller) -> Iterator[tuple[str, tuple[str, str]]]:
    for workload in plan.backends(plan.eventual(caller.service)):
        for name in {ref.name for ref in references_of(workload.pod_spec) if ref.kind == "Secret"}:
            secret = plan.eventual(Key("Secret", workload.namespace, name)) or {}
            texts = {key: secret_text(secret, key) for key in keys_of(secret)}
            certificates = sorted(
                (key for key in texts if "BEGIN CERTIFICATE" in texts[key]), key=lambda key: "ca" in key
            )
            for certificate, key in product(certificates, (key for key in texts if "PRIVATE KEY" in texts[key])):
                yield f"Secret {name} ({certificate}, {key})", (texts[certificate], texts[key])


def refusal(ca_bundle: str, host: str, certificate: str, key: str) -> str:
    """Why a client with this bundle would refuse a server with this pair; empty if it would not. No network is used."""
    client, server = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    client.hostname_checks_common_name = False
    client.verify_flags |= _PARTIAL_CHAIN
    upward, downward = ssl.MemoryBIO(), ssl.MemoryBIO()
    try:
        client.load_verify_locations(cadata=ca_bundle)
        with scratch_folder() as folder:
            (folder / "pair.pem").write_text(f"{certificate}\n{key}")
            server.load_cert_chain(folder / "pair.pem", password="")
        ends = client.wrap_bio(downward, upward, server_hostname=host), server.wrap_bio(upward, downward, True)
        for end in ends * _HANDSHAKE_ROUNDS:
            with contextlib.suppress(ssl.SSLWantReadError):
                end.do_handshake()
    except ssl.SSLCertVerificationError as error:
        return error.verify_message.rstrip(".")
    except (ssl.SSLError, TypeError, ValueError):
        return "the key does not fit the certificate, or one of them is malformed"
    return ""
