# SPDX-License-Identifier: GPL-3.0-or-later
"""Running scenarios without Ansible in between, and small objects for them."""

import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.seatrial.k8s.plugins.module_utils._base.module import Request
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.task import ARGUMENT_SPEC, verify_scenarios

IMAGE = "busybox:1.36"
IDLE = "trap exit TERM; sleep 3600 & wait"


def run_scenarios(kubeconfig, cache_dir, *scenarios, throwaway=None, **options):
    given = {"kubeconfig": kubeconfig, "cache_dir": str(cache_dir), "scenarios": list(scenarios), **options}
    checked = ArgumentSpecValidator(ARGUMENT_SPEC).validate(given)
    assert not checked.error_messages, checked.error_messages
    request = Request(checked.validated_parameters)
    return request.redactor.data(verify_scenarios(request, throwaway))


def failed_step(result, index=-1):
    """The step at `index` of the only scenario, which must be the one that failed."""
    steps = result["scenarios"][0]["steps"]
    assert result["verdict"] == "failed", result["text"]
    assert steps[index]["status"] == "failed", result["text"]
    return steps[index]


def manifest(kind, name, api_version="v1", metadata=None, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **(metadata or {})}, **fields}


def config_map(name, metadata=None, **data):
    return manifest("ConfigMap", name, metadata=metadata, data=data)


def cluster_role(name):
    return manifest("ClusterRole", name, "rbac.authorization.k8s.io/v1", rules=[])


def pod_spec(script=IDLE, **container):
    return {"containers": [{"name": "main", "image": IMAGE, "command": ["sh", "-c", script], **container}]}


def deployment(name="web", replicas=1, script=IDLE, **container):
    labels = {"app": name}
    template = {"metadata": {"labels": labels}, "spec": pod_spec(script, **container)}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return manifest("Deployment", name, "apps/v1", spec=spec)


def widget_crd(group):
    """A kind with no controller: tests write its status themselves."""
    version = {
        "name": "v1",
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
        "subresources": {
            "status": {},
            "scale": {"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.size"},
        },
    }
    spec = {"group": group, "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"}}
    api_version = "apiextensions.k8s.io/v1"
    return manifest("CustomResourceDefinition", f"widgets.{group}", api_version, spec={**spec, "versions": [version]})


def write_files(top, files):
    """Each file is text, an object, or a list of documents. Text that starts with #! can be run."""
    for name, content in files.items():
        path = top / name
        path.parent.mkdir(parents=True, exist_ok=True)
        documents = content if isinstance(content, list) else [content]
        path.write_text(content if isinstance(content, str) else yaml.safe_dump_all(documents))
        path.chmod(0o755 if str(content).startswith("#!") else 0o644)
    return top


def chainsaw_test(name, *operations, **spec):
    steps = [{"try": [operation]} for operation in operations]
    return manifest("Test", name, "chainsaw.kyverno.io/v1alpha1", spec={"steps": steps, **spec})


def chainsaw_config(version="v1alpha2", **spec):
    return manifest("Configuration", "suite", f"chainsaw.kyverno.io/{version}", spec=spec)


def kuttl(kind, **fields):
    return {"apiVersion": "kuttl.dev/v1beta1", "kind": kind, **fields}
