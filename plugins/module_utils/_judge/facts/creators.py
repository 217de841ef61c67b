# SPDX-License-Identifier: GPL-3.0-or-later
"""What may create an object that does not exist yet: a controller, an operator, or a pod of the release."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..._base.objects import Object, annotations_of, containers_of, dig, each, group_of, grouped, labels_of, name_of
from ..._base.redact import strings_in
from ..._base.selectors import selects
from ..._snapshot.install import Rendered
from ..._snapshot.kinds import CERTIFICATE, KNOWN, Key, is_custom, kind_name
from ..._snapshot.needs import Access
from .pod_references import references_of
from .rbac import Grant, role_of
from .view import View
from .workloads import Workload

# Custom resources that only read the objects that they name.
_ONLY_READ = re.compile(
    r"(ServiceMonitor|PodMonitor|Probe|PrometheusRule|ScrapeConfig|AlertmanagerConfig|Issuer|ClusterIssuer|\w+Route"
    r"|VerticalPodAutoscaler|ScaledObject|TriggerAuthentication|SecretStore|ClusterSecretStore|\w+Policy)\..*"
    r"|.*\.(istio\.io|traefik\.io|containo\.us|gke\.io|cloud\.google\.com)"
)
# Custom resources that give the name of everything that they create.
_NAME_WHAT_THEY_CREATE = ("Certificate.", "ExternalSecret.", "SealedSecret.", "SecretProviderClass.", "Bundle.")
_ASKS_FOR_CERTIFICATE = ("cert-manager.io/", "kubernetes.io/tls-acme")
_POD_OWNERS = (("", "pods"), ("apps", "deployments"), ("apps", "statefulsets"), ("apps", "daemonsets"))


class Creator(NamedTuple):
    obj: Object
    is_told: bool  # it is given the object's name, or it is a Job that may write such objects; else it merely could


def writer_of(view: View, namespace: str, name: str, reader: Workload | None = None) -> Object | None:
    """The custom resource, the Job or the annotated Service that names an object, and so is likely to create it."""
    for kind in filter(_may_create_objects, view.snapshot.kinds()):
        for resource in view.loaded(kind, namespace):
            if reader and any(owner is resource for owner in (reader.obj, *view.owners(reader.obj))):
                continue
            if declares(resource, name):
                return resource
    for job in view.workloads_in(namespace):
        if job.kind == "Job" and job is not reader and job.desired_replicas:
            reads = any(reference.name == name for reference in references_of(job.spec))
            if not reads and any(name in text for text in strings_in(job.spec.get("containers"))):
                return job.obj
    for service in view.loaded("Service", namespace):
        if any(value == name and "secret" in key for key, value in annotations_of(service).items()):
            return service
    return None


def declares(resource: Object, name: str) -> bool:
    """Whether an object is a custom resource that asks its controller for an object of this name."""
    kind = kind_name(str(resource.get("apiVersion")), str(resource.get("kind")))
    if kind == CERTIFICATE:
        return bool(name == dig(resource, "spec", "secretName"))
    return _may_create_objects(kind) and (name == name_of(resource) or name in strings_in(resource.get("spec")))


def stateful_set_of_pvc(view: View, namespace: str, name: str) -> Object | None:
    """The StatefulSet that creates this PersistentVolumeClaim for one of its pods."""
    for stateful_set in view.loaded("StatefulSet", namespace):
        for template in each(stateful_set, "spec", "volumeClaimTemplates"):
            prefix = f"{name_of(template)}-"
            if name.startswith(prefix) and ordinal_of(stateful_set, name.removeprefix(prefix)) is not None:
                return stateful_set
    return None


def ordinal_of(stateful_set: Object, pod_name: str) -> int | None:
    """None unless the StatefulSet will have a pod of this name."""
    owner, _, ordinal = pod_name.rpartition("-")
    first, replicas = dig(stateful_set, "spec", "ordinals", "start") or 0, dig(stateful_set, "spec", "replicas")
    if owner != name_of(stateful_set) or not ordinal.isdecimal():
        return None
    return int(ordinal) if first <= int(ordinal) < first + (1 if replicas is None else replicas) else None


def creator_of(view: View, key: Key, users: list[Rendered]) -> Creator | None:
    """Before an install: what may write an object in time for the objects of the release that need it."""
    exists = view.snapshot.get(key) is not None  # then only a key is missing from it
    named = writer_of(view, key.namespace, key.name) or _declared_creator(view, key)
    if named and named["kind"] != "Job":
        return Creator(named, True)
    kind = KNOWN[key.kind]
    verbs = ("update", "patch") if exists else ("create",)
    able = permitted_workloads(view, verbs, group_of(kind.api_version), kind.plural, key.namespace, key.name)
    job = view.install.rendered_as(named) if named else None
    if named and job is None:
        return Creator(named, True)
    if job and job.account != "default" and not view.install.get(Key("ServiceAccount", job.namespace, job.account)):
        able.append(job)  # the permissions of its ServiceAccount are granted outside the release
    in_time = [writer for writer in able if _runs_first(view, writer, users, key)]
    is_configuration = key.kind in ("Secret", "ConfigMap")
    for writer in sorted(in_time, key=lambda writer: writer.kind != "Job"):
        is_job = writer.kind == "Job"
        if (is_job or is_configuration) and (_is_told_of(view, writer, key) or (is_job and is_configuration)):
            return Creator(writer.obj, True)
    possible = in_time if is_configuration or key.kind == "Service" else []
    if key.namespace and not exists:
        possible = [*operator_resources(view, key.namespace), *possible]
    return Creator(possible[0].obj, False) if possible else None


def operator_resources(view: View, namespace: str) -> list[Rendered]:
    """The custom resources of the release from which an operator may make objects with names of its own choice."""
    return [
        item
        for item in view.install.objects
        if item.namespace in ("", namespace)
        and _may_create_objects(item.kind)
        and not item.kind.startswith(_NAME_WHAT_THEY_CREATE)
    ]


def may_get_other_pods(view: View, namespace: str) -> bool:
    """Whether the release may lead to pods that it does not render."""
    owners = (permitted_workloads(view, ("create",), group, resource, namespace) for group, resource in _POD_OWNERS)
    return bool(operator_resources(view, namespace)) or any(owners)


def bindings_by_account(view: View) -> dict[tuple[str, str], list[Rendered]]:
    bindings = view.install.of_kind("RoleBinding", "ClusterRoleBinding")
    pairs = ((account, binding) for binding in bindings for account in Grant(binding.obj, None).accounts)
    return view.cached("bindings by account", lambda: grouped(pairs))


def permitted_workloads(
    view: View, verbs: tuple[str, ...], group: str, resource: str, namespace: str = "", name: str = ""
) -> list[Rendered]:
    """The workloads of the release to which its own bindings give one of the verbs."""
    requests = [Access("", "", verb, group, resource, namespace, name) for verb in verbs]

    def permits(binding: Rendered) -> bool:
        grants = [Grant(binding.obj, role) for role in _roles_of(view, binding)]
        return any(grant.reaches(request) and grant.permits(request) for grant in grants for request in requests)

    bindings = bindings_by_account(view)
    return [w for w in view.install.workloads if any(map(permits, bindings.get((w.namespace, w.account), ())))]


def flag_values(workload: Rendered, flag: str) -> list[str]:
    """What the arguments of its containers give for `--flag`, split at commas."""
    words = strings_in([[item.get("command"), item.get("args")] for item in containers_of(workload.pod_spec)])
    return [value for found in re.findall(rf"(?<!\S)--{flag}[= ](\S+)", " ".join(words)) for value in found.split(",")]


def _may_create_objects(kind: str) -> bool:
    return is_custom(kind) and not _ONLY_READ.fullmatch(kind)


def _declared_creator(view: View, key: Key) -> Object | None:
    """An Ingress that asks cert-manager for this Secret, or a cluster-wide custom resource of the same name."""
    for ingress in view.loaded("Ingress", key.namespace) if key.kind == "Secret" else ():
        names_it = any(entry.get("secretName") == key.name for entry in each(ingress, "spec", "tls"))
        if names_it and any(name.startswith(_ASKS_FOR_CERTIFICATE) for name in annotations_of(ingress)):
            return ingress
    namesakes = (item for item in view.install.objects if item.key[1:] == ("", key.name))
    return next((item.obj for item in namesakes if _may_create_objects(item.kind)), None)


def _roles_of(view: View, binding: Rendered) -> list[Object]:
    """The role that a binding names, and the roles of the release that are aggregated into it."""
    kind, namespace, name = role_of(binding.obj)
    role = view.get(kind, namespace, name)
    if role is None and name in ("cluster-admin", "admin", "edit"):  # there is no cluster to read it from
        return [
            {"rules": [{"apiGroups": ["*" if name == "cluster-admin" else ""], "resources": ["*"], "verbs": ["*"]}]}
        ]
    selectors = each(role, "aggregationRule", "clusterRoleSelectors")
    parts = (item.obj for item in view.install.of_kind("ClusterRole"))
    return [role or {}, *(part for part in parts if any(selects(selector, labels_of(part)) for selector in selectors))]


def _runs_first(view: View, writer: Rendered, users: list[Rendered], key: Key) -> bool:
    """A post-install hook waits for the ordinary pods. An init container can write its own pod's environment."""
    if writer in users:
        uses = [ref.field for ref in references_of(writer.pod_spec) if (ref.kind, ref.name) == (key.kind, key.name)]
        commands = [[init.get("command"), init.get("args")] for init in each(writer.pod_spec, "initContainers")]
        return all(use.startswith("env") for use in uses) and any(key.name in text for text in strings_in(commands))
    is_early = not writer.hooks or view.install.hook_phases[0] in writer.hooks
    return is_early or all(user.hooks or not user.pod_template for user in users)


def _is_told_of(view: View, writer: Rendered, key: Key) -> bool:
    settings = (view.install.get(Key(ref.kind, writer.namespace, ref.name)) for ref in references_of(writer.pod_spec))
    in_spec = any(key.name in text for text in strings_in(writer.pod_spec))
    return in_spec or any(key.name in item.mentions for item in settings if item)
