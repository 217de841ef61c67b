# SPDX-License-Identifier: GPL-3.0-or-later
"""Where things live in a Go project (kubebuilder's layout), and what they are called there."""

from __future__ import annotations

import json
import re
from typing import Any

from .kinds import BUILT_IN
from .model import Api, Field, Kind, Project
from .names import pascal_case, quoted

_RESERVED_PACKAGES = re.compile(
    "break|case|chan|const|continue|default|defer|else|fallthrough|for|func|go|goto|if|import|interface|map|package"
    "|range|return|select|struct|switch|type|var|main|init|documentation"
)
# Aliases that the generated files use for Kubernetes' own packages.
_STANDARD_ALIAS = re.compile(
    r"(apps|autoscaling|batch|coordination|core|discovery|meta|networking|policy|rbac|scheduling|storage|webhook)v\d"
)
_SCALAR_TYPES = {"string": "string", "number": "float64", "boolean": "bool"}


class GoLayout:
    def __init__(self, project: Project, multigroup: bool | None = None) -> None:
        self.project = project
        self.multigroup = project.multigroup if multigroup is None else multigroup

    def api_folder(self, api: Api) -> str:
        return f"api{self._group_folder(api)}/{api.version}"

    def controller_folder(self, api: Api) -> str:
        return f"internal/controller{self._group_folder(api)}"

    def webhook_folder(self, api: Api) -> str:
        return f"internal/webhook{self._group_folder(api)}/{api.version}"

    def api_alias(self, api: Api) -> str:
        alias = _identifier(api.short_group) + api.version
        return f"api{alias}" if _STANDARD_ALIAS.fullmatch(alias) else alias

    def controller_package(self, api: Api) -> str:
        if not self.multigroup:
            return "controller"
        name = _identifier(api.short_group)
        return f"{name}controller" if _RESERVED_PACKAGES.fullmatch(name) else name

    def controller_alias(self, api: Api) -> str:
        return f"{_identifier(api.short_group)}controller" if self.multigroup else "controller"

    def webhook_alias(self, api: Api) -> str:
        return f"webhook{_identifier(api.short_group) if self.multigroup else ''}{api.version}"

    def package(self, folder: str, alias: str = "") -> str:
        """An entry of an import block."""
        path = quoted(f"{self.project.repo}/{folder}")
        return path if alias in ("", folder.rpartition("/")[2]) else f"{alias} {path}"

    def api_package(self, api: Api) -> str:
        return self.package(self.api_folder(api), self.api_alias(api))

    def owned_object(self, kind: Kind) -> tuple[str, str]:
        """An empty object of an owned kind, and the import that it needs."""
        api = next((api for api in self.project.apis if api.resource == kind), None)
        if api:
            return f"&{self.api_alias(api)}.{kind.kind}{{}}", self.api_package(api)
        if BUILT_IN.get(kind.kind) == kind:
            group = kind.group.partition(".")[0] or "core"
            return (
                f"&{group}{kind.version}.{kind.kind}{{}}",
                f'{group}{kind.version} "k8s.io/api/{group}/{kind.version}"',
            )
        type_meta = f"metav1.TypeMeta{{APIVersion: {quoted(kind.api_version)}, Kind: {quoted(kind.kind)}}}"
        return (
            f"&metav1.PartialObjectMetadata{{TypeMeta: {type_meta}}}",
            'metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"',
        )

    def imports(self, entries: list[str]) -> str:
        """The inside of an import block, grouped and sorted as goimports does it."""
        groups: dict[int, list[str]] = {}
        for entry in sorted({entry for entry in entries if entry}, key=lambda entry: entry.split('"')[1]):
            path = entry.split('"')[1]
            rank = 2 if path.startswith(f"{self.project.repo}/") else int("." in path.partition("/")[0])
            groups.setdefault(rank, []).append(f"\t{entry}")
        return "\n\n".join("\n".join(groups[rank]) for rank in sorted(groups))

    def _group_folder(self, api: Api) -> str:
        return f"/{api.short_group}" if self.multigroup else ""


def _identifier(group: str) -> str:
    return re.sub("^(?=[0-9])", "g", re.sub("[-.]", "", group))


def field_name(field: Field) -> str:
    name = pascal_case(field.name)
    return f"{name}Field" if name in ("DeepCopy", "DeepCopyInto") else name


def is_named(field: Field) -> bool:
    """An element gets a type of its own when there are markers or a comment to hang on it."""
    if field.type == "object":
        return True
    has_format_marker = bool(field.format) and field.type != "integer"
    return bool(field.type_name and (field.limits or field.rules or field.description or has_format_marker))


def is_pointer(field: Field) -> bool:
    """So that zero, false and "" differ from a field that is not set."""
    return field.may_be_unset and field.element is None and not field.kept


def value_type(field: Field, package: str = "") -> str:
    return f"{package}{field.type_name}" if is_named(field) else underlying_type(field, package)


def underlying_type(field: Field, package: str = "") -> str:
    if field.element:
        return ("[]" if field.type == "array" else "map[string]") + value_type(field.element, package)
    others = {"integer": field.format, "any": "runtime.RawExtension", "condition": "metav1.Condition"}
    return _SCALAR_TYPES.get(field.type) or others[field.type]


def literal(field: Field, value: Any, package: str = "") -> str:
    """An expression for `value`. A scalar is an untyped constant."""
    if field.type == "any":
        return f"runtime.RawExtension{{Raw: []byte({quoted(json.dumps(value))})}}"
    if field.type == "object":
        given = [child for child in field.fields if child.name in value]
        parts = [f"{field_name(child)}: {assignable(child, value[child.name], package)}" for child in given]
    elif field.element and field.type == "array":
        parts = [literal(field.element, item, package) for item in value]
    elif field.element:
        parts = [f"{quoted(key)}: {literal(field.element, item, package)}" for key, item in value.items()]
    else:
        return constant(value)
    return f"{value_type(field, package)}{{{', '.join(parts)}}}"


def assignable(field: Field, value: Any, package: str = "") -> str:
    """An expression that can be assigned to the struct's field."""
    expression = literal(field, value, package)
    if not is_pointer(field):
        return expression
    if field.type in ("object", "any"):
        return f"&{expression}"
    return f"new({value_type(field)}({expression}))" if field.type in ("integer", "number") else f"new({expression})"


def constant(value: Any) -> str:
    return quoted(value) if isinstance(value, str) else json.dumps(value)


def raw_string(text: str) -> str:
    return f"`{text}`" if text.isprintable() and "`" not in text else quoted(text)


def block(header: str, body: list[str]) -> list[str]:
    """A statement with braces; nothing if its body is empty."""
    return [f"{header} {{", *indented(body), "}"] if body else []


def indented(lines: list[str]) -> list[str]:
    return [f"\t{line}" if line else "" for line in lines]
