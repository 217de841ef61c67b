# SPDX-License-Identifier: GPL-3.0-or-later
"""Rendering the upgrade that would follow the install, without installing anything.

A copy of the chart gets new versions, the next revision and a later clock. Its `lookup` calls read the objects
that the install would have made, so a value that the chart preserves is seen to be preserved.
"""

from __future__ import annotations

import base64
import functools
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from .._base.errors import SeatrialError
from .._base.files import scratch_folder
from .._base.findings import Finding, Fix, Gap, Source
from .._base.objects import Object, annotations_of, labels_of, mapping
from .._base.yamlio import dump
from .._clients.helm.chart_files import Files, parse_metadata
from .._clients.helm.rendered import RenderedRelease
from .._judge.wording import cut
from .limits import stored_files
from .plan import Entry, Plan
from .state import MANAGED_BY, ownership_marks
from .survey import in_parallel
from .timeline import outlives_its_phase

_ACTION = re.compile(r"\{\{.*?\}\}", re.S)
_TOKEN = re.compile(
    r'(?<![\w.$])lookup\s+"[^"]*"\s+"(?P<kind>\w+)"'
    r'|"(?:\\.|[^"\\])*"|`[^`]*`'
    r"|(?P<revision>(?:\$\w*)?(?:\.\w+)*\.Release\.Revision\b)"
    r"|(?P<opaque>(?<![\w.$])lookup\b)"
    r"|(?P<now>(?<![\w.$])now\b)"
)
_COMMENT = re.compile(r"\{\{-?\s*/\*.*?\*/\s*-?\}\}", re.S)
_ANSWERS = "templates/_seatrial_installed.tpl"


def foresee_upgrade(plan: Plan) -> Iterator[Finding | Gap]:
    """Fills the plan's `following` and `following_again`."""
    render = plan.context.render
    if render is None:
        return
    # A chart may refuse an appVersion that it does not know.
    for new_app_version in (True, False):
        with scratch_folder() as scratch:
            chart = str(_written(scratch / "chart", next_chart(plan, new_app_version)))
            try:
                renders = in_parallel(lambda folder: render(folder, True), [chart, chart])
            except SeatrialError as error:
                if not new_app_version:
                    yield _failed_upgrade(plan, error, _renders_as_install(render, chart))
                continue
        plan.following, plan.following_again = (replace(plan, release=release) for release in renders)
        return


def _renders_as_install(render: Callable[[str, bool], RenderedRelease], chart: str) -> bool:
    try:
        render(chart, False)
    except SeatrialError:
        return False
    return True


def _failed_upgrade(plan: Plan, error: SeatrialError, copy_is_sound: bool) -> Finding | Gap:
    """The fault is the chart's only if the copy renders as an install, and every `lookup` in it was answered."""
    if not copy_is_sound or any(has_opaque_lookup(plan, entry) for entry in plan.entries):
        return Gap("what would break the next upgrade", cut(error))
    template = re.search(r"\([^/\s]+/((?:charts/\S+/)?templates/[^:\s]+):(\d+)", str(error))
    return Finding(
        "upgrade-does-not-render",
        "warning",
        plan.ref,
        f"With these values the chart installs, but refuses to upgrade. {cut(error)}",
        Fix("Set what the message asks for now, so that the upgrade can be given the same values."),
        source=Source(template[1], int(template[2])) if template else plan.whole_chart,
    )


def has_opaque_lookup(plan: Plan, entry: Entry) -> bool:
    """Whether a `lookup` whose kind is computed, and which therefore sees nothing installed, may feed this object."""
    files = plan.locator.files
    own = "/" + entry.item.template.rpartition("/")[2]
    return any(
        b"lookup" in content and _hides_a_kind(content.decode(errors="replace"))
        for path, content in files.items()
        if _is_template(path) and (path.endswith(own) or "/_" in path)
    )


@functools.lru_cache(maxsize=256)
def _hides_a_kind(template: str) -> bool:
    actions = _ACTION.findall(_COMMENT.sub("", template))
    return any(token["opaque"] for action in actions for token in _TOKEN.finditer(action))


def next_chart(plan: Plan, new_app_version: bool) -> Files:
    installed = _installed(plan)
    files = stored_files(Path(str(plan.release.chart_dir)))  # for the hidden ones
    for path, content in plan.locator.files.items():
        if re.fullmatch(r"(charts/[^/]+/)*Chart\.yaml", path):
            content = _with_new_versions(content, path == "Chart.yaml", new_app_version)  # noqa: PLW2901
        elif _is_template(path) and re.search(rb"lookup|Revision|now", content):
            text = rewrite(content.decode(errors="surrogateescape"), set(installed))
            content = text.encode(errors="surrogateescape")  # noqa: PLW2901
        files[path] = content
    asked = [kind for kind in installed if any(_answer_name(kind).encode() in content for content in files.values())]
    files[_ANSWERS] = "".join(_define(kind, installed[kind]) for kind in asked).encode()
    if any(b"crds/" in content for path, content in files.items() if _is_template(path)):
        return files
    # An upgrade ignores them, and they are most of what there is to parse.
    return {path: content for path, content in files.items() if not re.match(r"(charts/[^/]+/)*crds/", path)}


def rewrite(template: str, kinds: set[str]) -> str:
    """`index DATA namespace name` takes the two arguments that follow in `lookup`, also from a pipe."""

    def token(match: re.Match[str]) -> str:
        if match["kind"] in kinds:
            return f'index (include "{_answer_name(match["kind"])}" 0 | b64dec | fromJson)'
        return "(int 2)" if match["revision"] else '(now | dateModify "+9001h1m1s")' if match["now"] else match[0]

    return _ACTION.sub(lambda action: _TOKEN.sub(token, action[0]), template)


def _installed(plan: Plan) -> dict[str, dict[str, Object]]:
    """By kind, namespace and name. The empty name holds the list."""
    spaces = {"", "default", "kube-system", plan.release.namespace, *(entry.namespace for entry in plan.entries)}
    objects = [obj for obj in plan.live.values() if obj]
    lasting = (e for e in plan.entries if not e.hooks or (outlives_its_phase(e) and "install" in str(e.hooks)))
    objects += [_as_stored(plan, entry) for entry in lasting]
    found: dict[str, dict[str, Object]] = {}
    for obj in objects:
        by_namespace = found.setdefault(str(obj.get("kind")), {space: {} for space in spaces})
        by_namespace.setdefault(obj["metadata"].get("namespace", ""), {})[str(obj["metadata"].get("name"))] = obj
    for by_namespace in found.values():
        everywhere = [obj for objects in by_namespace.values() for obj in objects.values()]
        for namespace, named in by_namespace.items():
            named[""] = {"items": list(named.values()) if namespace else everywhere}
    return found


def _as_stored(plan: Plan, entry: Entry) -> Object:
    obj = {**entry.obj, "metadata": dict(entry.obj["metadata"])}
    if entry.is_ordinary:
        obj["metadata"]["labels"] = {**labels_of(obj), MANAGED_BY: "Helm"}
        obj["metadata"]["annotations"] = {**annotations_of(obj), **ownership_marks(plan)}
    if entry.kind == "Secret":
        written = {key: _base64(str(value)) for key, value in mapping(obj, "stringData").items()}
        obj["data"] = {**mapping(obj, "data"), **written}
        obj.pop("stringData", None)
    return obj


def _define(kind: str, answers: dict[str, Object]) -> str:
    return f'{{{{ define "{_answer_name(kind)}" }}}}{_base64(json.dumps(answers))}{{{{ end }}}}\n'


def _answer_name(kind: str) -> str:
    return f"seatrial.installed.{kind}"


def _base64(text: str) -> str:
    return base64.b64encode(text.encode(errors="replace")).decode()


def _with_new_versions(content: bytes, is_top: bool, new_app_version: bool) -> bytes:
    """A subchart's version changes only in its build metadata, which keeps it within the parent's constraint."""
    metadata = parse_metadata(content)
    version = str(metadata.get("version"))
    metadata["version"] = _raised(version) if is_top else version + (".next" if "+" in version else "+next")
    if new_app_version and metadata.get("appVersion"):
        metadata["appVersion"] = _raised(str(metadata["appVersion"]))
    return dump(metadata).encode()


def _raised(version: str) -> str:
    raised, count = re.subn(r"\d+(?!\.?\d)", lambda number: str(int(number[0]) + 1), version, count=1)
    return raised if count else f"{version}-next"


def _is_template(path: str) -> bool:
    return bool(re.match(r"(charts/[^/]+/)*templates/", path))


def _written(folder: Path, files: Files) -> Path:
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder
