# SPDX-License-Identifier: GPL-3.0-or-later
"""PersistentVolumeClaims that cannot be bound, and volumes that no node can use."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.objects import (
    Object,
    annotations_of,
    dig,
    each,
    is_terminating,
    labels_of,
    mapping,
    name_of,
    namespace_of,
)
from ..._base.quantities import parse_quantity
from ..._base.selectors import format_selector, selects
from ..._snapshot.kinds import Key, key_of, stub
from ..facts.links import Link, follow, spec_links
from ..facts.node_fit import nodes_for, unmet_terms
from ..facts.pod_references import references_of
from ..facts.view import View
from ..facts.workloads import Workload
from ..rule import BEFORE_INSTALL, LONG_WAIT, ON_CLUSTER, SHORT_WAIT, STARTING, Cause, rule, still_starting
from ..wording import event_evidence, evidence_of, listed, quoted, title
from .references import near_misses
from .resource_links import is_absent, missing_target
from .scheduling import unscheduled

CODES = {
    "storage-class-missing": "A PersistentVolumeClaim names a StorageClass that does not exist.",
    "claim-unbound": "No PersistentVolume fits a PersistentVolumeClaim, and nothing provisions one.",
    "provisioner-absent": "The provisioner of a StorageClass is not installed or not running.",
    "provisioning-failed": "The provisioner cannot create the volume for a PersistentVolumeClaim.",
    "volume-node-conflict": "A volume's node affinity excludes every node that its pods may use.",
}

PVC = "PersistentVolumeClaim"
_NO_PROVISIONER = "kubernetes.io/no-provisioner"
SELECTED_NODE = "volume.kubernetes.io/selected-node"
_PROVISIONING_SECONDS = 30


@rule(BEFORE_INSTALL, ON_CLUSTER)
def unbound_pvcs(view: View) -> Iterator[Cause]:
    for pvc in view.judged(PVC):
        if is_unbound(pvc) and not is_terminating(pvc):
            yield from _judge_pvc(view, pvc, users_of(view, pvc))
    for workload in view.active:
        for template in each(workload.obj, "spec", "volumeClaimTemplates") if workload.kind == "StatefulSet" else ():
            pvc = {
                **stub(PVC, workload.namespace, f"{name_of(template)}-{workload.name}-0"),
                "spec": template["spec"],
            }
            if view.absent(PVC, workload.namespace, name_of(pvc)):
                yield from _judge_pvc(view, pvc, [workload])


def is_unbound(pvc: Object) -> bool:
    return bool(dig(pvc, "status", "phase") != "Bound")


def source_of(view: View, pvc: Object) -> Object | None:
    """The snapshot or the volume that an unbound PersistentVolumeClaim is to be filled from."""
    link = _source_link(view, pvc)
    return follow(view, link) if link else None


def _source_link(view: View, pvc: Object) -> Link | None:
    links = spec_links(view, pvc) if is_unbound(pvc) and not view.before_install else ()
    return next((link for link in links if link.field.startswith("spec.dataSource")), None)


def users_of(view: View, pvc: Object) -> list[Workload]:
    return [w for w in view.workloads_in(namespace_of(pvc)) if w.desired_replicas and name_of(pvc) in _pvcs_of(w)]


def _pvcs_of(workload: Workload) -> set[str]:
    specs = [workload.spec, *(mapping(pod, "spec") for pod in workload.pods if workload.kind == "StatefulSet")]
    names = {ref.name for spec in specs for ref in references_of(spec) if ref.kind == PVC}
    generic = [volume.get("name") for volume in each(workload.spec, "volumes") if "ephemeral" in volume]
    return names | {f"{name_of(pod)}-{name}" for name in generic for pod in workload.pods}


def _judge_pvc(view: View, pvc: Object, users: list[Workload]) -> Iterator[Cause]:
    cause = _why_unbound(view, pvc, users) if view.covers("StorageClass") else None
    # No provisioner can act before the source is ready, so until then neither its errors nor its silence count.
    waits = cause and cause.code in ("provisioning-failed", "provisioner-absent", STARTING)
    if cause and waits and (link := _source_link(view, pvc)):
        source = follow(view, link)
        cause.caused_by = [*cause.caused_by, *([key_of(source)] if source else [])]
        cause = missing_target(view, pvc, link) if is_absent(view, link) else cause
    if cause:
        cause.affected = [pvc, *(obj for user in users for obj in (user.obj, *user.unready_pods))]
        cause.evidence = [event_evidence(pvc, event) for event in view.events(pvc)[:1]]
        cause.summary += f" {listed(user.title for user in users)} waits for it." if users else ""
        yield cause


def _why_unbound(view: View, pvc: Object, users: list[Workload]) -> Cause | None:
    if dig(pvc, "status", "phase") == "Lost":
        summary = f"{title(pvc)} has lost its PersistentVolume {dig(pvc, 'spec', 'volumeName')}."
        return Cause(
            "claim-unbound", pvc, summary, "Restore the volume, or create the PVC again.", fail_after=SHORT_WAIT
        )
    name = dig(pvc, "spec", "storageClassName")
    storage_class = _default_class(view) if name is None else view.get("StorageClass", "", name)
    name = name_of(storage_class) if storage_class else name or ""
    if dig(storage_class, "volumeBindingMode") == "WaitForFirstConsumer":
        if not users:
            return None
        if all(user.spec.get("nodeName") for user in users) and not dig(pvc, "spec", "volumeName"):
            return _bypasses_scheduler(pvc, name, users[0])
    if storage_class and storage_class.get("provisioner") != _NO_PROVISIONER and not dig(pvc, "spec", "volumeName"):
        return _not_provisioned(view, pvc, storage_class)
    return _without_provisioner(view, pvc, name, storage_class) if view.covers("PersistentVolume") else None


def _bypasses_scheduler(pvc: Object, class_name: str, user: Workload) -> Cause:
    return Cause(
        "claim-unbound",
        user.obj,
        f"{title(pvc)} is never bound: StorageClass {class_name} has WaitForFirstConsumer, which waits for the "
        f"scheduler, and nodeName: {user.spec['nodeName']} in the pod template bypasses the scheduler.",
        "Replace nodeName with a nodeSelector on kubernetes.io/hostname.",
        fail_after=SHORT_WAIT,
    )


def _default_class(view: View) -> Object | None:
    mark = "storageclass.kubernetes.io/is-default-class"
    return next((item for item in view.all("StorageClass") if annotations_of(item).get(mark) == "true"), None)


def _not_provisioned(view: View, pvc: Object, storage_class: Object) -> Cause | None:
    provisioner, name = storage_class.get("provisioner"), name_of(storage_class)
    asked = view.events(pvc, "ExternalProvisioning")
    modes = listed(dig(pvc, "spec", "accessModes") or ())
    for event in view.events(pvc, "ProvisioningFailed")[:1]:
        if "storageclass.storage.k8s.io" not in str(event.get("message")):  # from before the class was created
            return Cause(
                "provisioning-failed",
                pvc,
                f"{title(pvc)} ({modes}, {_size(pvc)}) is Pending because provisioner {provisioner} of "
                f"StorageClass {name} fails: {quoted(event.get('message'))}.",
                "Ask only for what this class offers, use another StorageClass, or fix the error that it reports.",
                fail_after=2 * LONG_WAIT,
            )
    # Events expire, so a PersistentVolumeClaim that is Pending and waits for no consumer counts without one.
    binds_at_once = storage_class.get("volumeBindingMode") != "WaitForFirstConsumer"
    is_due = binds_at_once or SELECTED_NODE in annotations_of(pvc)
    if not asked and not (is_due and dig(pvc, "status", "phase") == "Pending"):
        return None
    if view.events(pvc, "Provisioning") or view.age(pvc) < _PROVISIONING_SECONDS:
        return still_starting(pvc, "its volume is still being provisioned")
    return Cause(
        "provisioner-absent",
        storage_class,
        f"{title(pvc)} is Pending because provisioner {provisioner} of StorageClass {name} does not respond: "
        "that CSI driver or provisioner is not installed, or not running.",
        f"Install or start {provisioner}, or use a StorageClass whose provisioner runs.",
        confidence="likely",
        fail_after=2 * LONG_WAIT,
        caused_by=view.cached(("provisioner", provisioner), lambda: _broken_provisioners(view, str(provisioner))),
    )


def _broken_provisioners(view: View, provisioner: str) -> list[Key]:
    """In any namespace: workloads whose spec has the driver's name, or named as ebs-csi is after ebs.csi.aws.com."""
    brand = provisioner.rpartition("/")[2].partition(".")[0]

    def is_driver(obj: Object) -> bool:
        is_named_so = brand in name_of(obj) and ("csi" in name_of(obj) or "provisioner" in name_of(obj))
        return is_named_so or provisioner in str(mapping(obj, "spec", "template", "spec"))

    drivers = [obj for kind in ("Deployment", "StatefulSet", "DaemonSet") for obj in view.all(kind) if is_driver(obj)]
    broken = [obj for obj in drivers if not view.health(obj).ready]
    return [key_of(obj) for obj in broken if view.load_namespace(namespace_of(obj))]


def _without_provisioner(view: View, pvc: Object, name: str, storage_class: Object | None) -> Cause | None:
    wanted = dig(pvc, "spec", "volumeName")
    volumes = [volume for volume in view.all("PersistentVolume") if wanted in (None, "", name_of(volume))]
    mismatches = {name_of(volume): _mismatches(pvc, name, volume) for volume in volumes}
    if not all(mismatches.values()):
        return _on_no_node(view, pvc, [volume for volume in volumes if not mismatches[name_of(volume)]])
    candidates = [v for v in volumes if wanted or (_class_of(v) == name and dig(v, "status", "phase") != "Bound")]
    if candidates:
        volume = min(candidates, key=lambda item: len(mismatches[name_of(item)]))
        return _mismatched(pvc, volume, mismatches[name_of(volume)])
    available = [
        f"{name_of(v)} (class {_class_of(v) or 'none'})" for v in volumes if dig(v, "status", "phase") == "Available"
    ]
    hint = f" Available PersistentVolumes: {listed(available)}." if available else ""
    if name and not storage_class and not wanted:
        return Cause(
            "storage-class-missing",
            stub("StorageClass", "", name),
            f"{title(pvc)} cannot be bound because StorageClass {name} does not exist."
            + near_misses(view, "StorageClass", "", name)
            + hint,
            f"Create StorageClass {name}, or set storageClassName to one that exists and create the PVC again.",
            fail_after=SHORT_WAIT,
        )
    if wanted:
        problem = f"its volumeName {wanted} names a PersistentVolume that does not exist"
    elif storage_class:
        problem = f"StorageClass {name} provisions nothing ({_NO_PROVISIONER}) and has no available PersistentVolume"
    elif dig(pvc, "spec", "storageClassName") == "":
        problem = 'storageClassName: "" turns provisioning off, and no PersistentVolume without a class is available'
    else:
        problem = "it sets no storageClassName, the cluster has no default StorageClass, and no PersistentVolume fits"
    return Cause(
        "claim-unbound",
        pvc,
        f"{title(pvc)} ({_size(pvc)}) cannot be bound: {problem}.{hint}",
        "Create a matching PersistentVolume, or name or mark as default a StorageClass that provisions "
        f"(the cluster has {listed(view.names('StorageClass'))}).",
        fail_after=2 * SHORT_WAIT,
    )


def _size(pvc: Object) -> object:
    return dig(pvc, "spec", "resources", "requests", "storage")


def _class_of(volume: Object) -> str:
    return str(dig(volume, "spec", "storageClassName") or "")


def _mismatches(pvc: Object, class_name: str, volume: Object) -> list[str]:
    wanted, offered, found = mapping(pvc, "spec"), mapping(volume, "spec"), []
    holder = mapping(offered, "claimRef")
    same_name = (holder.get("namespace"), holder.get("name")) == (namespace_of(pvc), name_of(pvc))
    if holder and not (same_name and holder.get("uid") in (None, dig(pvc, "metadata", "uid"))):
        earlier = (
            "an earlier PersistentVolumeClaim,"
            if dig(volume, "status", "phase") == "Released"
            else "PersistentVolumeClaim"
        )
        found.append(
            f"it is {dig(volume, 'status', 'phase')}, and its claimRef still names {earlier} "
            f"{holder.get('namespace')}/{holder.get('name')}"
        )
    if _class_of(volume) != class_name and not (holder and same_name):
        found.append(f"its storageClassName is {_class_of(volume) or 'empty'}, the PVC's {class_name or 'empty'}")
    if modes := sorted(set(wanted.get("accessModes") or ()) - set(offered.get("accessModes") or ())):
        found.append(f"the PVC asks for access mode {listed(modes)}, and it has {listed(offered['accessModes'])}")
    capacity = dig(offered, "capacity", "storage")
    if (parse_quantity(_size(pvc)) or 0) > (parse_quantity(capacity) or 0):
        found.append(f"the PVC requests {_size(pvc)} of storage, larger than its capacity of {capacity}")
    if wanted.get("volumeMode", "Filesystem") != offered.get("volumeMode", "Filesystem"):
        found.append(f"its volumeMode is {offered.get('volumeMode')}, the PVC's {wanted.get('volumeMode')}")
    if not selects(mapping(wanted, "selector"), labels_of(volume)):
        found.append(f"its labels do not match the PVC's selector {format_selector(wanted['selector'])}")
    return found


def _mismatched(pvc: Object, volume: Object, mismatches: list[str]) -> Cause:
    released = dig(volume, "status", "phase") == "Released" and len(mismatches) == 1
    return Cause(
        "claim-unbound",
        volume if released else pvc,
        f"{title(pvc)} cannot be bound to {title(volume)}: {'; '.join(mismatches)}.",
        f"If the data on it may be used again, remove spec.claimRef from {title(volume)}."
        if released
        else "Create the PersistentVolumeClaim again to match the volume, or add a PersistentVolume that matches it.",
        fail_after=2 * SHORT_WAIT,
    )


def _on_no_node(view: View, pvc: Object, volumes: list[Object]) -> Cause | None:
    nodes = view.loaded("Node")
    lacking = [unmet_terms(mapping(v, "spec", "nodeAffinity", "required"), node) for v in volumes for node in nodes]
    return _affinity_conflict(pvc, volumes[0], lacking[0], nodes) if lacking and all(lacking) else None


def _affinity_conflict(pvc: Object, volume: Object, lacking: list[Object], nodes: list[Object]) -> Cause:
    keys = [str(term.get("key")) for term in lacking]
    have = listed(f"{key}={labels_of(node)[key]}" for key in keys for node in nodes if key in labels_of(node))
    return Cause(
        "volume-node-conflict",
        volume,
        f"{title(volume)}, for {title(pvc)}, has the node affinity {format_selector({'matchExpressions': lacking})}, "
        f"which no node that its pods may use matches (those nodes have: {have}).",
        "Bring that node or zone back, let the pods run there, or create the volume again with the right nodeAffinity.",
        fail_after=LONG_WAIT,
    )


@rule(ON_CLUSTER)
def unreachable_volumes(view: View) -> Iterator[Cause]:
    for workload in view.active:
        for pod in unscheduled(workload)[:1]:
            nodes = nodes_for(mapping(pod, "spec"), view.loaded("Node"))
            for name in (ref.name for ref in references_of(mapping(pod, "spec")) if ref.kind == PVC):
                pvc = view.get(PVC, workload.namespace, name) or {}
                if cause := _unusable(view, workload, pvc, nodes):
                    cause.affected = [pvc, workload.obj, *unscheduled(workload)]
                    cause.evidence = [evidence_of(pvc, "status", f"phase {dig(pvc, 'status', 'phase')}")]
                    yield cause


def _unusable(view: View, workload: Workload, pvc: Object, nodes: list[Object]) -> Cause | None:
    if dig(pvc, "status", "phase") != "Bound":
        return None
    volume = view.get("PersistentVolume", "", dig(pvc, "spec", "volumeName"))
    lacking = [unmet_terms(mapping(volume, "spec", "nodeAffinity", "required"), node) for node in nodes]
    if not (volume and lacking and all(lacking)):
        return None
    cause = _affinity_conflict(pvc, volume, lacking[0], nodes)
    cause.summary += f" So {workload.title} cannot be scheduled."
    return cause
