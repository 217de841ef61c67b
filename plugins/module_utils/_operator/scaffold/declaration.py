# SPDX-License-Identifier: GPL-3.0-or-later
"""From the module's options to a checked Project. Nothing invalid gets past here."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping
from typing import Any

from ..._base.redact import strings_in
from .columns import default_columns, read_columns, read_scale
from .fields import RULES_KEY, read_description, read_properties, read_rules
from .kinds import KIND_PATTERN, VERSION_PATTERN, is_namespaced, read_owned
from .model import Api, Field, Kind, Project
from .names import DNS_NAME, LETTER_LABEL, pascal_case, plural_of
from .references import settle_references
from .section import Section, refuse
from .values import faults, valid_values
from .versions import settle_versions
from .workload import add_kept_fields, read_workload

WEBHOOKS = ("defaulting", "validation")

_API_KEYS = (
    *("group", "version", "kind", "plural", "scope", "description", "short_names", "categories", "storage"),
    *("spec", "status", "required", "rules", RULES_KEY, "sample"),
    *("printer_columns", "scale", "workload", "owns", "webhooks", "finalizer"),
)
_MODULE_PATH = r"[a-z0-9][a-z0-9.-]*(?<!\.)(/[A-Za-z0-9_~-]([A-Za-z0-9._~-]*[A-Za-z0-9_~-])?)*"
# Declared beside the types in generated code.
_TAKEN_NAMES = ("AddToScheme", "GroupVersion", "SchemeBuilder", "SchemeGroupVersion")


def read_project(options: Mapping[str, Any]) -> Project:
    top = Section(dict(options), "")
    name = top.name("name", r"[a-z]([-a-z0-9]{0,38}[a-z0-9])?", "up to 40 lower-case letters, digits and hyphens")
    domain = top.name("domain", DNS_NAME, "a DNS name in lower case, such as example.com")
    repo = top.name("repo", _MODULE_PATH, "a Go module path such as example.com/my-operator", f"{domain}/{name}")
    sections = top.sections("apis", _API_KEYS)
    if not sections:
        refuse("apis", "is empty: declare at least one API, with its group, version and kind")
    for section in sections:
        _check_characters(section)
    apis = [_read_api(section, domain) for section in sections]
    project = Project(name, top.choice("language", ("go", "python"), "go"), domain, repo, apis)
    _check_names(project)
    settle_versions(project, sections)
    settle_references(project, sections)
    for api, section in zip(apis, sections):
        _read_owns(api, section, [other.resource for other in project.reconciled])
    _name_types(apis)
    return project


def _check_characters(section: Section) -> None:
    """controller-gen fails on these, since it reads its own JSON as YAML."""
    for text in strings_in(section.data):
        if re.search("[\x7f-\x9f\ud800-\udfff\ufffe\uffff]", text):
            refuse(section.place, f"holds {text!r}, with a control character that a CRD cannot carry: remove it")


def _read_api(section: Section, domain: str) -> Api:
    group = section.name("group", DNS_NAME, "lower-case letters, digits and hyphens, such as cache")
    group = group.removesuffix(f".{domain}")
    resource = _read_resource(section, f"{group}.{domain}")
    spec, status = _read_root(section, "spec"), _read_root(section, "status")
    declared_workload = section.data.get("workload")
    workload = None if declared_workload is None else read_workload(declared_workload, section.at("workload"), spec)
    add_kept_fields(status, workload, section.at("status"))
    webhooks = section.names("webhooks", "|".join((*WEBHOOKS, "conversion")), "defaulting, validation or conversion")
    api = Api(
        short_group=group,
        resource=resource,
        description=read_description(section, resource.kind) or f"{resource.kind} is a resource of {resource.group}.",
        spec=spec,
        status=status,
        storage=section.get("storage", bool, False),
        short_names=section.names("short_names", LETTER_LABEL, "names in lower case"),
        categories=section.names("categories", LETTER_LABEL, "names in lower case"),
        columns=read_columns(section, spec, status) or default_columns(workload),
        scale=read_scale(section, spec, status, workload),
        workload=workload,
        webhooks=[webhook for webhook in WEBHOOKS if webhook in webhooks],
        finalizer=f"{resource.group}/finalizer" if section.get("finalizer", bool) else "",
    )
    _check_webhook_only(api, section)
    # The spec's own default is {}, which would show none of its fields.
    shown: Any = next(valid_values(dataclasses.replace(spec, default=None)), {})
    api.sample = {**shown, **section.get("sample", dict, {})}
    for fault in faults(spec, api.sample):
        refuse(section.at("sample"), f"is not a valid spec: {fault}")
    return api


def _read_resource(section: Section, group: str) -> Kind:
    if re.search(r"\.(k8s|kubernetes)\.io$", group):
        refuse(section.at("group"), f"gives {group}, which is reserved for Kubernetes: use a domain of your own")
    version = section.name("version", VERSION_PATTERN, "a version such as v1, v1alpha1 or v2beta3")
    kind = section.name(
        "kind", KIND_PATTERN, "up to 59 letters and digits that start with a capital, such as Memcached"
    )
    plural = section.name("plural", LETTER_LABEL, "a name in lower case", plural_of(kind))
    if len(f"{plural}.{group}") > 200:
        refuse(section.at("group"), "makes the CRD's name longer than 200 characters: shorten it")
    return Kind(group, version, kind, plural, is_namespaced(section))


def _read_root(section: Section, name: str) -> Field:
    root = Field(name, name, "object")
    required = section.names("required", ".+", "names of spec fields") if name == "spec" else []
    root.fields = read_properties(section.get(name, dict, {}), section.at(name), name, required)
    if name == "spec":
        root.rules = read_rules(section, root)
        # An absent spec becomes {} and so gets its defaults, unless {} might be invalid.
        root.required = bool(root.rules) or any(field.required for field in root.fields)
        root.default = None if root.required else {}
    elif any(field.required for field in root.fields):
        refuse(section.at(name), "has a required field, but a status starts empty: remove required")
    return root


def _check_webhook_only(api: Api, section: Section) -> None:
    for field in (*api.spec.walk(), *api.status.walk()):
        if not field.webhook_only:
            continue
        if field.path.startswith("status"):
            refuse(section.at(field.path), "is webhook_only, but webhooks do not see the status: remove it")
        for webhook, needed in zip(WEBHOOKS, (field.default is not None, bool(field.limits))):
            if needed and webhook not in api.webhooks:
                refuse(section.at(field.path), f"is webhook_only: add {webhook} to webhooks")


def _check_names(project: Project) -> None:
    claimed: dict[tuple[str, ...], Api] = {}
    for index, api in enumerate(project.apis):
        place, group = f"apis[{index}]", api.resource.group
        if api.kind in _TAKEN_NAMES:
            refuse(f"{place}.kind", f"is {api.kind}, which the generated code needs for itself: choose another")
        if project.multigroup and api.short_group in ("internal", "vendor", "testdata"):
            refuse(f"{place}.group", f"is {api.short_group}, which Go reserves as a folder's name: choose another")
        if claimed.setdefault((re.sub("[-.]", "", group), api.version, api.singular), api) is not api:
            refuse(place, f"declares {api.kind} {api.version} a second time: remove one")
        if claimed.setdefault((re.sub("[-.]", "", group),), api).resource.group != group:
            refuse(f"{place}.group", "differs from another group only in punctuation: rename one")
        types = [api.kind + suffix for suffix in ("", "Spec", "Status", "List")]
        for name in (*types, api.singular, api.resource.plural, *api.short_names):
            other = claimed.setdefault((group, name), api)
            if other.kind != api.kind:
                refuse(place, f"needs the name {name}, which {other.kind} has: rename one")


def _read_owns(api: Api, section: Section, declared: list[Kind]) -> None:
    for index, entry in enumerate(section.get("owns", list, [])):
        place = f"{section.at('owns')}[{index}]"
        kind = read_owned(entry, place, declared)
        if api.resource.namespaced and not kind.namespaced:
            refuse(place, f"is {kind.kind}, which a namespaced kind cannot own: set scope: Cluster")
        if kind not in api.owns:
            api.owns.append(kind)


def _name_types(apis: list[Api]) -> None:
    """Names come from paths, so that adding a field renames no other type."""
    for api in apis:
        api.spec.type_name, api.status.type_name = f"{api.kind}Spec", f"{api.kind}Status"
        api.spec.description = f"{api.kind}Spec is the state that a user asks for."
        api.status.description = f"{api.kind}Status is the state that the operator saw last."
    taken: dict[str, set[str]] = {}
    for api in apis:
        names = taken.setdefault(api.resource.api_version, {*_TAKEN_NAMES, "CustomResource"})
        names.update(api.kind + suffix for suffix in ("", "Spec", "Status", "List"))
    for api in apis:
        names = taken[api.resource.api_version]
        for field in (*api.spec.walk(), *api.status.walk()):
            if field.type_name or not (field.type == "object" or field.path.endswith("]")):
                continue
            name = api.kind + pascal_case(field.path.removeprefix("spec.").replace("[*]", ".item"))
            while name in names:
                name += "Value"
            names.add(name)
            field.type_name = name
            if field.type == "object" and not field.builtin:
                field.description = field.description or field.type_summary
