# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading what a workload's pods mount: volumes, configuration files and generated Secrets."""

from __future__ import annotations

import posixpath

from .container import as_text
from .kubernetes_types import is_parsed
from .model import Config, Field, Secret, Volume, Workload
from .names import DNS_LABEL, DNS_NAME, ENV_NAME
from .section import Section, refuse
from .spec_fields import required_reference, set_at_creation, spec_field

_CLAIM_KEYS = ("size", "size_from", "storage_class", "storage_class_from")
_FILE_NAME = r"(?!\.\.|\.$)[-._a-zA-Z0-9]{1,253}"


def read_volumes(workload: Section, spec: Field, kind: str) -> list[Volume]:
    entries = workload.sections("volumes", ("name", "mount", *_CLAIM_KEYS, "ephemeral", "volume_of", "read_only"))
    return [_read_volume(entry, spec, kind) for entry in entries]


def _read_volume(entry: Section, spec: Field, kind: str) -> Volume:
    name, mount = _name(entry), _mount(entry)
    if volume_of := required_reference(entry, "volume_of", spec):
        entry.allow(("name", "mount", "volume_of", "read_only"))
        return Volume(name, mount, volume_of=volume_of, read_only=entry.get("read_only", bool, True))
    if entry.get("ephemeral", bool):
        entry.allow(("name", "mount", "ephemeral"))
        return Volume(name, mount, ephemeral=True)
    entry.allow(("name", "mount", "ephemeral", *_CLAIM_KEYS))
    if kind == "Deployment":
        refuse(entry.place, "keeps data, which a Deployment's pods cannot: set kind: StatefulSet, or ephemeral: true")
    size_from = spec_field(entry, "size_from", spec, ("quantity",))
    size = str(entry.data.get("size", size_from.default if size_from and size_from.default else "1Gi"))
    if not is_parsed("quantity", size) or size.startswith("-"):
        refuse(entry.at("size"), f"is {size!r}: give a quantity such as 1Gi")
    storage_class = entry.name("storage_class", DNS_NAME, "the name of a StorageClass", "") or None
    class_from = spec_field(entry, "storage_class_from", spec, ("string",))
    # Kubernetes refuses any change to the claim templates of a StatefulSet.
    set_at_creation(size_from, class_from)
    return Volume(name, mount, size, size_from, storage_class, class_from)


def read_config(workload: Section, spec: Field) -> list[Config]:
    configs = []
    for entry in workload.sections("config", ("name", "mount", "files", "from_spec", "file")):
        declared = Section(entry.get("files", dict, {}), entry.at("files"))
        Section({"files": list(declared.data)}, entry.place).names("files", _FILE_NAME, "names of files, without /")
        files = {name: as_text(text, declared.at(name)) for name, text in declared.data.items()}
        from_spec = spec_field(entry, "from_spec", spec, ("map of string", "string"))
        if not (files or from_spec):
            refuse(entry.place, "has no content: give files, from_spec or both")
        if from_spec and from_spec.type == "string":
            file = entry.name("file", _FILE_NAME, f"the name of the file that holds {from_spec.name}")
        else:
            entry.allow(("name", "mount", "files", "from_spec"))
            file = ""
        configs.append(Config(_name(entry), _mount(entry), files, from_spec, file))
    return configs


def read_secrets(workload: Section) -> list[Secret]:
    return [
        Secret(
            _name(entry),
            entry.name("env", ENV_NAME, "the name of an environment variable", ""),
            _mount(entry) if "mount" in entry.data else "",
        )
        for entry in workload.sections("secrets", ("name", "env", "mount"))
    ]


def check_mounts(workload: Workload, place: str) -> None:
    parts: list[Volume | Config | Secret] = [*workload.volumes, *workload.config, *workload.secrets]
    uses = {
        "name": [part.name for part in parts],
        "mount": [part.mount for part in parts],
        "environment variable": [*(one.env for one in workload.secrets), *(one.name for one in workload.env)],
    }
    for what, values in uses.items():
        for value in filter(None, values):
            if values.count(value) > 1:
                refuse(place, f"uses the {what} {value} twice: change one")


def _name(entry: Section) -> str:
    return entry.name("name", DNS_LABEL, "lower-case letters, digits and hyphens")


def _mount(entry: Section) -> str:
    return posixpath.normpath(entry.name("mount", r"/[^/:\n][^:\n]*", "a folder such as /data"))
