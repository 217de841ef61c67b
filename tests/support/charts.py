"""Small charts made on the spot, and helm_verify without Ansible in between."""

import json
from pathlib import Path

import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.seatrial.k8s.plugins.module_utils._base.module import Request
from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._release.options import ARGUMENT_SPEC
from ansible_collections.seatrial.k8s.plugins.module_utils._trial.pipeline import verify

IMAGE = "seatrial.local/busybox:1"
RANDOM_SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData:\n  key: {{ randAlpha 20 }}\n"
MESSAGE = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: message
data:
  text: {{ .Values.message | default "hello" | quote }}
"""


def helm_verify(check_mode=False, diff_mode=False, **options):
    checked = ArgumentSpecValidator(ARGUMENT_SPEC).validate(json.loads(json.dumps(options, default=str)))
    assert not checked.error_messages, checked.error_messages
    redactor = Redactor(options.get("redact", ()))
    return redactor.data(verify(Request(checked.validated_parameters, check_mode, diff_mode, redactor)))


def write_chart(folder, *templates, name="demo", version="1.0.0", values=None, files=None, **metadata):
    """Templates are text or objects, and are named 0.yaml, 1.yaml and so on. Writing again replaces them."""
    folder = Path(folder)
    for stale in folder.glob("templates/*"):
        stale.unlink()
    contents = {
        "Chart.yaml": {"apiVersion": "v2", "name": name, "version": version, **metadata},
        "values.yaml": values or {},
        **{f"templates/{number}.yaml": template for number, template in enumerate(templates)},
        **(files or {}),
    }
    for path, content in contents.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content if isinstance(content, str) else yaml.safe_dump(content, width=1000))
    return folder


def thing(kind, name, api_version="v1", annotations=None, **fields):
    metadata = {"name": name, **({"annotations": annotations} if annotations else {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def pod_spec(script="exec httpd -f -p 8080", container=None, **fields):
    main = {"name": "main", "image": IMAGE, "command": ["sh", "-c", script], **(container or {})}
    return {"terminationGracePeriodSeconds": 0, "containers": [main], **fields}


def deployment(name="web", labels=None, replicas=1, **pod):
    labels = labels or {"app": name}
    template = {"metadata": {"labels": labels}, "spec": pod_spec(**pod)}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return thing("Deployment", name, "apps/v1", spec=spec)


def stateful_set(name="db"):
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}
    spec = deployment(name, container={"volumeMounts": [{"name": "data", "mountPath": "/data"}]})["spec"]
    claims = [{"metadata": {"name": "data"}, "spec": claim}]
    return thing("StatefulSet", name, "apps/v1", spec={**spec, "serviceName": name, "volumeClaimTemplates": claims})


def service(name="web", app="web"):
    return thing("Service", name, spec={"selector": {"app": app}, "ports": [{"port": 8080}]})


def hook(phase, name, script="true", policy=None, **pod):
    annotations = {"helm.sh/hook": phase, **({"helm.sh/hook-delete-policy": policy} if policy else {})}
    return thing("Pod", name, annotations=annotations, spec=pod_spec(script, restartPolicy="Never", **pod))


def crd(group, **properties):
    schema = {"openAPIV3Schema": {"type": "object", "properties": properties}}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    return thing("CustomResourceDefinition", f"widgets.{group}", "apiextensions.k8s.io/v1", spec=spec)


def statuses(result):
    return {stage["name"]: stage["status"] for stage in result["stages"]}


def stage(result, name):
    return next(entry for entry in result["stages"] if entry["name"] == name)


def found(result, severity=None):
    """The findings as (code, the object's name)."""
    wanted = (item for item in result["findings"] if severity in (None, item["severity"]))
    return {(item["code"], item["object"]["name"]) for item in wanted}
