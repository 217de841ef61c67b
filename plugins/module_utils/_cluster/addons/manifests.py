# SPDX-License-Identifier: GPL-3.0-or-later
"""An add-on's files, from upstream the first time and from the cache after that, and the objects in them.

git downloads them, so the user's settings for proxies, CAs and mirrors (url.BASE.insteadOf) apply.
"""

from __future__ import annotations

import shutil
from pathlib import Path

from ..._base.errors import SeatrialError
from ..._base.files import read_text, scratch_folder, write_atomically
from ..._base.objects import Object
from ..._base.yamlio import dump, load_documents, load_mapping
from ..._clients.git import clone_tag
from ..._clients.helm.render import RenderOptions, render_chart
from ..._clients.helm.runner import Helm
from ..._clients.helm.values import Values, merged
from ..._clients.kube.discovery import CRDS
from ..._clients.programs.api import ProgramMissing, ProgramSettings
from ..._clients.programs.cache import cached, entry_name
from .catalog import Addon

_FILES = "files"


def folder_of(addon: Addon, settings: ProgramSettings) -> Path:
    """Raises ProgramMissing if it is not in the cache and may not be downloaded."""
    name = entry_name([f"{addon.name}-{addon.version}", addon.source.commit, addon.source.folder])
    try:
        entry = cached(f"addons/{name}", f"add-on {addon.name}", settings, lambda to: _download(addon, to / _FILES))
    except ProgramMissing as error:
        raise ProgramMissing(
            f"The add-on {addon.name} is not in the cache, and downloads are off: run once with allow_downloads, or "
            "copy the folder addons from the cache of a machine that did."
        ) from error
    return entry / _FILES


def crds_in(folder: Path) -> list[Object]:
    documents = (one for path in sorted(folder.glob("*.yaml")) for one in load_documents(read_text(path), path.name))
    return [one for one in documents if one and one["kind"] == CRDS.kind]


def rendered(addon: Addon, folder: Path, helm: Helm, kube_version: str, is_test_cluster: bool) -> list[Object]:
    values = merged(addon.values, addon.test_cluster_values) if is_test_cluster else addon.values
    release = render_chart(helm, folder, RenderOptions(addon.name, addon.namespace, Values(values), kube_version))
    return [item.obj for item in (*release.crds, *release.resources)]


def _download(addon: Addon, destination: Path) -> None:
    source = addon.source
    with scratch_folder() as scratch:
        try:
            commit = clone_tag(source.repository, source.tag, source.folder, scratch / "clone")
        except SeatrialError as error:
            raise SeatrialError(
                f"The add-on {addon.name} cannot be downloaded. {str(error).rstrip('.')}. Check the network, or copy "
                "the folder addons from the cache of a machine that has it."
            ) from error
        if commit != source.commit:
            raise SeatrialError(
                f"The add-on {addon.name} was not installed, because tag {source.tag} of {source.repository} is commit "
                f"{commit}, and not the pinned {source.commit}. If git uses a mirror, check that."
            )
        shutil.copytree(scratch / "clone" / source.folder, destination)
    if addon.namespace:
        # Some makers set appVersion, which becomes the images' tag, only when they package the chart.
        metadata = load_mapping(read_text(destination / "Chart.yaml"), "Chart.yaml")
        write_atomically(destination / "Chart.yaml", dump({**metadata, "appVersion": addon.version}))
