# SPDX-License-Identifier: GPL-3.0-or-later
"""The context and project that `oc` is logged in to."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from typing import Any

from .._base.errors import SeatrialError
from .._base.process import last_lines

_SECONDS = 30


def oc_session(params: Mapping[str, Any]) -> tuple[str, str]:
    """`oc` is given a kubeconfig's path and never a token, which the library would put on its command line."""
    try:
        import openshift_client
    except ImportError as error:
        raise SeatrialError("use_oc needs the Python package openshift-client: install it with pip.") from error
    program = shutil.which(params.get("oc_path") or "oc")
    if not program:
        raise SeatrialError("use_oc needs the program oc: put it on PATH, or give its path as oc_path.")
    kubeconfig = params.get("kubeconfig")
    if params.get("context") or params.get("host") or isinstance(kubeconfig, dict):
        raise SeatrialError("use_oc takes the context from oc: leave out context and host, and give kubeconfig a path.")
    place = openshift_client.api_server(kubeconfig_path=kubeconfig)
    with openshift_client.client_path(program), place, openshift_client.timeout(_SECONDS):
        try:
            return (openshift_client.get_config_context() or "").strip(), openshift_client.get_project_name()
        except openshift_client.OpenShiftPythonException as error:
            said = last_lines(error.result.err() if error.result else "") or error.msg
            raise SeatrialError(f"oc has no usable session ({said}): run `oc login` and `oc project`.") from error
