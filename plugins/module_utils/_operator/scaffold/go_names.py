# SPDX-License-Identifier: GPL-3.0-or-later
"""Where things live in a Go project (kubebuilder's layout), and what they are called there."""

from __future__ import annotations

import re
from collections.abc import Iterable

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
_TYPES = {
    "string": "string",
    "number": "float64",
    "boolean": "bool",
    "quantity": "resource.Quantity",
    "duration": "metav1.Duration",
    "int-or-string": "intstr.IntOrString",
    "any": "runtime.RawExtension",
    "condition": "metav1.Condition",
}
# The packages that generated types and statements can name.
_IMPORTS = {
    "fmt": '"fmt"',
    "maps": '"maps"',
    "time": '"time"',
    "corev1": 'corev1 "k8s.io/api/core/v1"',
    "policyv1": 'policyv1 "k8s.io/api/policy/v1"',
    "resource": '"k8s.io/apimachinery/pkg/api/resource"',
    "metav1": 'metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"',
    "runtime": '"k8s.io/apimachinery/pkg/runtime"',
    "intstr": '"k8s.io/apimachinery/pkg/util/intstr"',
}
_STRING_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\])*"|`[^`]*`|//.*')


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

    def api_packages(self, kinds: Iterable[Kind]) -> list[str]:
        return [self.api_package(self.project.api_of(kind)) for kind in kinds]

    def owned_objects(self, api: Api) -> dict[str, str]:
        """An empty object of each kind that `api` owns, with the import that it needs. Those of its workload lead."""
        children = [BUILT_IN[name] for name in api.workload.children] if api.workload else []
        return dict(map(self._empty_object, (*children, *api.owns)))

    def _empty_object(self, kind: Kind) -> tuple[str, str]:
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


def imports_in(code: str) -> list[str]:
    """The entries of an import block that `code` needs, in the order of their first use."""
    names = re.findall(r"(?<![\w.])(\w+)\.[A-Z]", _STRING_OR_COMMENT.sub("", code))
    return [_IMPORTS[name] for name in dict.fromkeys(names) if name in _IMPORTS]


def field_name(field: Field) -> str:
    name = pascal_case(field.name)
    return f"{name}Field" if name in ("DeepCopy", "DeepCopyInto") else name


def is_named(field: Field) -> bool:
    """An element gets a type of its own when there are markers or a comment to hang on it."""
    if field.type == "object":
        return not field.builtin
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
    if field.builtin:
        return f"corev1.{field.builtin}"
    return field.format if field.type == "integer" else _TYPES[field.type]


def block(header: str, body: list[str]) -> list[str]:
    """A statement with braces; nothing if its body is empty."""
    return [f"{header} {{", *indented(body), "}"] if body else []


def indented(lines: list[str]) -> list[str]:
    return [f"\t{line}" if line else "" for line in lines]
