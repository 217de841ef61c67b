"""What keeps a CRD in the cluster. A damaged record there would disturb other tests, so this one has no cluster."""

import base64
import gzip
import json
from types import SimpleNamespace

from ansible_collections.seatrial.k8s.plugins.module_utils._release.safeguards import (
    installed_revisions,
    why_crd_is_needed,
)
from support.charts import crd


def record(name, data):
    metadata = {"name": name, "namespace": "shop", "labels": {"name": name}}
    return {"metadata": metadata, "data": {"release": base64.b64encode(base64.b64encode(data))}}


def test_a_damaged_record_does_not_hide_the_release_that_needs_a_crd():
    needed = crd("example.com")
    file = {"name": "crds/widget.yaml", "data": base64.b64encode(json.dumps(needed).encode()).decode()}
    records = [record("damaged", b"?"), record("db", gzip.compress(json.dumps({"chart": {"files": [file]}}).encode()))]
    release = SimpleNamespace(ref=None, client=SimpleNamespace(list=lambda *_, **__: records))
    reason = why_crd_is_needed(release, needed, lambda: installed_revisions(release))
    assert reason == "release shop/db has it in its crds/ too"
