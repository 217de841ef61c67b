"""Embedded clusters for tests: no egress, and the test images loaded."""

import os
from pathlib import Path

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.seatrial.k8s.plugins.module_utils._base.module import Request
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.api import manage
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.options import ARGUMENT_SPEC
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.sandbox.processes import identify
from support.images import busybox_image

# Under pytest, conftest.py has set it, so that a cluster which a worker starts lasts as long as all the tests.
OWNER_PID = int(os.environ.setdefault("SEATRIAL_TEST_OWNER", str(os.getpid())))


def k8s_cluster(check_mode=False, **options):
    """The module's result, without Ansible in between."""
    checked = ArgumentSpecValidator(ARGUMENT_SPEC).validate({"provider": "embedded", **options})
    assert not checked.error_messages, checked.error_messages
    request = Request(checked.validated_parameters, check_mode, diff_mode=True)
    return {**manage(request), "warnings": request.warnings}


def start_cluster(name, keep=False, **options):
    """The kubeconfig's path. Unless kept, the cluster goes when this process does, however that ends."""
    wanted = {
        "egress": False,
        "timeout": "10m",
        "lifetime": "kept" if keep else "run",
        "image_archives": [str(busybox_image())],
    }
    return _succeed(name=name, **{**wanted, **options})["kubeconfig"]


def stop_cluster(name):
    _succeed(name=name, state="absent", force=True)


def load_image(kubeconfig_or_name, archive):
    text = str(kubeconfig_or_name)
    name = Path(text).resolve().parent.name if "/" in text else text
    assert _succeed(name=name, state="status")["state"] == "present", f"{name} is no running cluster of ours"
    return _succeed(name=name, provider="auto", lifetime="run", image_archives=[str(archive)])


def _succeed(**options):
    result = k8s_cluster(**{"controller": {**identify(OWNER_PID), "local": True}, **options})
    assert result["verdict"] == "passed", result["msg"]
    return result
