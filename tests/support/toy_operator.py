"""A small operator that runs in a thread of the test, so that nothing is built. A Widget's label `bug` plants a bug.

It works as the ServiceAccount of a Deployment that stands in for its pod, and writes its errors to that pod's log.
"""

import contextlib
import secrets
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._base.module import Request
from ansible_collections.seatrial.k8s.plugins.module_utils._base.objects import (
    dig,
    labels_of,
    name_of,
    namespace_of,
    uid_of,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import NAMESPACES, PODS, Resource
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.watcher import Watches
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.verify.task import ARGUMENT_SPEC

_CACHES = tempfile.TemporaryDirectory()
RBAC = "rbac.authorization.k8s.io/v1"
CONFIG_MAPS = Resource("v1", "ConfigMap", "configmaps")
FIELDS = {
    "size": {"type": "integer", "minimum": 0, "maximum": 1, "default": 0},
    "greeting": {"type": "string"},
    "configName": {"type": "string"},
    "password": {"type": "string"},
    "tidy": {"type": "boolean"},  # deletes the ConfigMap theirs
}


def request_for(**options):
    """With a cache of its own, or the run would clean up after other tests, and report what they have left."""
    checked = ArgumentSpecValidator(ARGUMENT_SPEC).validate(
        {"cache_dir": tempfile.mkdtemp(dir=_CACHES.name), **options}
    )
    assert not checked.error_messages, checked.error_messages
    return Request(checked.validated_parameters)


def widget_crd(group, fields=FIELDS):
    status = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": fields}, "status": status}}
    version = {"name": "v1", "served": True, "storage": True, "subresources": {"status": {}}}
    names = {"kind": "Widget", "plural": "widgets"}
    versions = [{**version, "schema": {"openAPIV3Schema": schema}}]
    spec = {"group": group, "names": names, "scope": "Namespaced", "versions": versions}
    return _object("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"widgets.{group}", spec=spec)


def _object(api_version, kind, name, **body):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **body}


def _owner(widget):
    return {"apiVersion": widget["apiVersion"], "kind": "Widget", "name": name_of(widget), "uid": uid_of(widget)}


def _deployment(name, replicas, seconds=3600, **pod):
    container = {"name": "main", "image": "busybox:1.36", "command": ["sleep", str(seconds)]}
    spec = {"containers": [container], "terminationGracePeriodSeconds": 0, **pod}
    template = {"metadata": {"labels": {"app": name}}, "spec": spec}
    selector = {"matchLabels": {"app": name}}
    return _object(
        "apps/v1", "Deployment", name, spec={"replicas": replicas, "selector": selector, "template": template}
    )


def _holds(live, wanted):
    if isinstance(wanted, dict):
        return isinstance(live, dict) and all(_holds(live.get(key), value) for key, value in wanted.items())
    if isinstance(wanted, list):
        return len(live or ()) == len(wanted) and all(map(_holds, live, wanted))
    return live == wanted


class ToyOperator:
    """It serves Widgets in every namespace. Each name in `pods` is a Deployment in `home`."""

    def __init__(self, admin, kubectl, home, pods=("toy",)):
        self.admin, self.kubectl, self.home, self.pods, self.group = admin, kubectl, home, pods, f"{home}.example.com"
        self.planted = True  # False makes it ignore the label
        self.is_dead = False  # True makes it reconcile nothing
        self._memory, self._stop = {}, threading.Event()

    def sample(self, bug="", **spec):
        widget = _object(f"{self.group}/v1", "Widget", "sample", spec={"greeting": "hello", **spec})
        widget["metadata"]["labels"] = {"bug": bug}
        return widget

    @contextlib.contextmanager
    def running(self):
        rules = [
            {"apiGroups": [self.group], "resources": ["widgets", "widgets/status"], "verbs": ["*"]},
            {"apiGroups": ["", "apps"], "resources": ["configmaps", "secrets", "deployments"], "verbs": ["*"]},
        ]
        role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": self.home}
        account = {"kind": "ServiceAccount", "name": "toy", "namespace": self.home}
        installed = [
            widget_crd(self.group),
            _object("v1", "ServiceAccount", "toy"),
            _object(RBAC, "ClusterRole", self.home, rules=rules),
            _object(RBAC, "ClusterRoleBinding", self.home, roleRef=role, subjects=[account]),
            *(_deployment(name, 1, serviceAccountName="toy" if name == "toy" else "default") for name in self.pods),
        ]
        files = {"apiVersion": "v1", "kind": "List", "items": installed}
        self.kubectl("apply", "-n", self.home, "-f", "-", stdin=files)
        thread = threading.Thread(target=self._serve, daemon=True)
        try:
            self.kubectl("wait", "-n", self.home, "--for=condition=Available", "--timeout=3m", "deployment", "--all")
            self.admin.discovery(refresh=True)
            config = {
                "clusters": [{"name": "toy", "cluster": self.admin.connection.cluster}],
                "users": [
                    {"name": "toy", "user": {"token": self.kubectl("create", "token", "-n", self.home, "toy").strip()}}
                ],
                "contexts": [{"name": "toy", "context": {"cluster": "toy", "user": "toy"}}],
                "current-context": "toy",
            }
            self._client = KubeClient.from_params({"kubeconfig": config})
            thread.start()
            yield self
        finally:
            self._stop.set()
            self.kubectl("delete", "-n", self.home, "--wait=false", "-f", "-", stdin=files)
            self._remove_leftovers()

    def _remove_leftovers(self):
        """A Widget's finalizer would hold the CRD, and a child without an owner keeps a scenario's namespace."""
        widgets = Resource(f"{self.group}/v1", "Widget", "widgets")
        with contextlib.suppress(SeatrialError):  # the CRD has gone
            for widget in self.admin.list(widgets):
                self.admin.patch(widgets, name_of(widget), namespace_of(widget), {"metadata": {"finalizers": []}})
        for namespace in set(map(namespace_of, self.admin.list(CONFIG_MAPS, label_selector=self.home))) - {self.home}:
            self.admin.delete(NAMESPACES, namespace)

    def _serve(self):
        with Watches(self._client) as watches, Watches(self.admin) as own, ThreadPoolExecutor(16) as pool:
            self._own_pods = own.of(PODS, self.home)
            widgets = watches.of(self._client.resource(f"{self.group}/v1", "Widget"))
            kinds = (("v1", "ConfigMap"), ("v1", "Secret"), ("apps/v1", "Deployment"))
            self._live = {
                kind: watches.of(self._client.resource(*pair), label_selector=self.home)
                for pair in kinds
                for kind in pair[1:]
            }

            def reconcile(widget):
                # While the watch is behind the last status, each reconcile would write that again.
                if int(widget["metadata"]["resourceVersion"]) >= self._memory.get(uid_of(widget), {}).get("written", 0):
                    with contextlib.suppress(SeatrialError):
                        self._reconcile(widgets.resource, widget)

            running = {}

            def reconcile_all():
                time.sleep(0.1)
                for widget in widgets.objects():
                    if uid_of(widget) not in running or running[uid_of(widget)].done():
                        running[uid_of(widget)] = pool.submit(reconcile, widget)
                return self._stop.is_set()

            while not reconcile_all():
                pass

    def _reconcile(self, resource, widget):
        bug, spec, meta = self.planted and labels_of(widget).get("bug"), widget["spec"], widget["metadata"]
        memory, where = self._memory.setdefault(uid_of(widget), {}), (resource, meta["name"], meta["namespace"])
        finalizers = [] if "deletionTimestamp" in meta and bug != "keeps-finalizer" else [f"{self.group}/toy"]
        is_finalizing = "deletionTimestamp" in meta and f"{self.group}/toy" in meta.get("finalizers", ())
        if spec.get("tidy") or (bug == "adopts" and is_finalizing):
            self._client.delete(CONFIG_MAPS, "theirs", meta["namespace"])
        if bug == "stops-slowly" and is_finalizing:  # as the garbage collector does, if it is quicker than we are
            for pod in self.admin.list(PODS, meta["namespace"], label_selector=f"app={meta['name']}"):
                self.admin.delete(PODS, name_of(pod), meta["namespace"])
            time.sleep(1)
        if meta.get("finalizers", []) != finalizers:
            self._client.patch(*where, {"metadata": {"finalizers": finalizers}})
        if (
            "deletionTimestamp" in meta
            or self.is_dead
            or bug == "no-status"
            or (bug == "needs-greeting" and "greeting" not in spec)
        ):
            return
        if bug in ("panics", "logs-errors") and time.time() > memory.get("logged", 0) + 5:
            memory["logged"] = time.time()
            said = "panic: nil map" if bug == "panics" else "ERROR no metrics"
            self._log(bug, "\n".join([f"{said} for {meta['name']}"] * 2))
        greeting = spec.get("greeting", "hi")
        is_invalid = memory["invalid"] = "!" in greeting or (bug == "stays-failed" and memory.get("invalid"))
        if bug == "ignores-greeting":
            greeting = memory.setdefault("greeting", greeting)
        size = memory["size"] = max(spec["size"], memory.get("size", 0) if bug == "never-shrinks" else 0)
        self._keep(widget, bug, _object("v1", "Secret", meta["name"], stringData={"password": secrets.token_hex(8)}))
        name = "settings" if bug in ("fixed-name", "leads-late") else spec.get("configName", meta["name"])
        if bug == "drops-config" and greeting != memory.setdefault("greeting", greeting):
            self.admin.delete(CONFIG_MAPS, name, meta["namespace"])
        else:
            self._keep(widget, bug, _object("v1", "ConfigMap", name, data={"greeting": greeting}))
        if bug == "adopts" and "ownerReferences" not in self._client.get(CONFIG_MAPS, "theirs", where[2])["metadata"]:
            owners = {"metadata": {"ownerReferences": [_owner(widget)]}}
            self._client.patch(CONFIG_MAPS, "theirs", meta["namespace"], owners)
        if bug == "guarded":  # another controller protects the child
            guard = {"metadata": {"finalizers": ["cloud.example.org/balancer"]}}
            self._client.patch(CONFIG_MAPS, name, meta["namespace"], guard, field_manager="cloud")
        grace = 15 if bug == "stops-slowly" else 0
        seconds = 8 if bug == "exits" else 3600
        workload = _deployment(meta["name"], size, seconds, terminationGracePeriodSeconds=grace)
        deployment = self._keep(widget, bug, workload)
        has_pods = (dig(deployment, "status", "readyReplicas") or 0) >= size
        is_ready = memory["ready"] = not is_invalid and (has_pods or (bug == "stays-ready" and memory.get("ready")))
        status = {
            "observedGeneration": 1 if bug == "old-generation" else meta["generation"],
            "conditions": [{"type": "Ready", "status": str(bool(is_ready))}],
            "checked": {"loops": time.time(), "heartbeat": time.time() // 5}.get(bug, 0),
        }
        if status != widget.get("status") or bug == "rewrites":
            written = self._client.patch(*where, {"status": status}, subresource="status")
            memory["written"] = int(written["metadata"]["resourceVersion"])

    def _keep(self, widget, bug, child):
        kind, namespace, memory = child["kind"], widget["metadata"]["namespace"], self._memory[uid_of(widget)]
        child["metadata"].update(namespace=namespace, labels={self.home: "child"})
        if kind != "ConfigMap" or bug not in ("no-owner", "fixed-name"):
            child["metadata"]["ownerReferences"] = [_owner(widget)]
        live, pod = self._live[kind].get(name_of(child), namespace), self._pod("forgets-password")
        if kind == "Secret":
            is_due = kind not in memory or (bug == "forgets-password" and memory[kind] != pod)
            if bug == "leads-late" and not is_due and memory[kind] != pod:
                is_due = time.time() > memory.setdefault("restarted", time.time()) + 35
        elif kind == "ConfigMap" and kind in memory and bug == ("keeps-edit" if live else "creates-once"):
            is_due = False
        else:
            is_due = not _holds(live, child)
        if is_due:
            live, memory[kind] = self._client.apply(child, field_manager="toy"), pod
        return live

    def _pod(self, app):
        return next((name_of(pod) for pod in self._own_pods.objects() if labels_of(pod)["app"] == app), "")

    def _log(self, app, line):
        command = ("exec", "-n", self.home, self._pod(app), "--", "sh", "-c", 'echo "$0" > /proc/1/fd/1', line)
        self.kubectl(*command, check=False)
