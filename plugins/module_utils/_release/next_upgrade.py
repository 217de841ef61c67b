# SPDX-License-Identifier: GPL-3.0-or-later
"""Rendering the upgrade that would follow the install, without installing anything.

A copy of the chart gets new versions, the next revision and a later clock. Its `lookup` calls read the objects
that the install would have made, so a value that the chart preserves is seen to be preserved.
"""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .._base.errors import SeatrialError
from .._base.fields import differences, value_at
from .._base.files import scratch_folder
from .._base.findings import Source
from .._base.helm_metadata import MANAGED_BY
from .._base.objects import Object, annotations_of, labels_of, mapping, pod_template, secret_text
from .._base.redact import Redactor
from .._base.yamlio import dump
from .._clients.helm.chart_files import TEMPLATE_ACTION, Files, parse_metadata
from .._clients.helm.rendered import RenderedObject, RenderedRelease
from .._diagnose.prediction import Prediction
from .._diagnose.reader import NotAnswered
from .._judge.facts.hook_order import outlives_its_phase
from .._judge.facts.pod_references import keys_of, references_of
from .._snapshot.kinds import CRD, KNOWN, Key, namespace_key
from .._snapshot.questions import RandomValue, UpgradeAnswer, Upgraded
from .record_size import stored_files

Render = Callable[[str, bool], RenderedRelease]
"""Renders a chart folder with the release's own values; as an upgrade if the second argument is true."""

_TOKEN = re.compile(
    r'(?<![\w.$])lookup\s+"[^"]*"\s+"(?P<kind>\w+)"'
    r'|"(?:\\.|[^"\\])*"|`[^`]*`'
    r"|(?P<revision>(?:\$\w*)?(?:\.\w+)*\.Release\.Revision\b)"
    r"|(?P<computed>(?<![\w.$])lookup\b)"
    r"|(?P<now>(?<![\w.$])now\b)"
)
_SALTED_HASH = re.compile(r"\$2[aby]\$\d\d\$")
_ANY_KIND = "any"  # stands for the kind in a `lookup` that computes it
_ANSWERS = "templates/_seatrial_installed.tpl"


def foresee_upgrade(prediction: Prediction, files: Files, render: Render, redactor: Redactor) -> UpgradeAnswer:
    answers = _lookup_answers(prediction, files)
    for new_app_version in (True, False):  # a chart may refuse an appVersion that it does not know
        with scratch_folder() as scratch, ThreadPoolExecutor(2) as pool:
            chart = str(_written(scratch / "chart", _next_chart(prediction.release, files, answers, new_app_version)))
            try:
                first, second = pool.map(render, [chart, chart], [True, True])
            except SeatrialError as error:
                complaint = redactor.text(str(error))
                if not new_app_version and not _renders_as_install(render, chart):
                    raise NotAnswered(complaint) from error  # the fault may lie in our copy of the chart
                continue
        return UpgradeAnswer(dict(_compared(prediction, first, second)))
    template = re.search(r"\([^/\s]+/((?:charts/\S+/)?templates/[^:\s]+):(\d+)", complaint)
    return UpgradeAnswer(refusal=complaint, source=Source(template[1], int(template[2])) if template else None)


def _renders_as_install(render: Callable[[str, bool], RenderedRelease], chart: str) -> bool:
    try:
        render(chart, False)
    except SeatrialError:
        return False
    return True


def _compared(
    prediction: Prediction, first: RenderedRelease, second: RenderedRelease
) -> Iterator[tuple[Key, Upgraded]]:
    def by_key(release: RenderedRelease) -> dict[Key, RenderedObject]:
        return {prediction.key_of(item): item for item in sorted(release.objects, key=lambda item: not item.hooks)}

    installed, again = by_key(prediction.release), by_key(second)
    for key, item in by_key(first).items():
        before, after = installed.get(key, item).obj, _decoded(item.obj)
        random = differences(after, _decoded(again.get(key, item).obj))
        stored = mapping(before, "data") if key.kind == "Secret" else {}
        upgraded = Upgraded(
            is_applied=not item.hooks or bool({"pre-upgrade", "post-upgrade"} & set(item.hooks)),
            changed=list(differences(_decoded(before), after)),
            random={field: _sort_of(str(value_at(after, field))) for field in random},
            encoded_twice=[name for name, value in stored.items() if value and after["data"].get(name) == value],
            refers_to=frozenset(_referred_to(item.obj, key.namespace)),
        )
        yield key, upgraded


def _decoded(obj: Object) -> Object:
    """With a Secret's values as text under `data`, however the template spells them."""
    if obj.get("kind") != "Secret":
        return obj
    return {**obj, "stringData": None, "data": {key: secret_text(obj, key) for key in keys_of(obj)}}


def _sort_of(value: str) -> RandomValue:
    return "certificate" if "-----BEGIN" in value else "salted hash" if _SALTED_HASH.search(value) else "other"


def _referred_to(obj: Object, namespace: str) -> Iterator[Key]:
    for reference in references_of(mapping(pod_template(obj), "spec")):
        yield Key(reference.kind, namespace if KNOWN[reference.kind].namespaced else "", reference.name)


def _next_chart(
    release: RenderedRelease, chart_files: Files, answers: dict[str, Object], new_app_version: bool
) -> Files:
    files = {**stored_files(Path(str(release.chart_dir))), **chart_files}  # the first has the hidden files too
    for path, content in chart_files.items():
        if re.fullmatch(r"(charts/[^/]+/)*Chart\.yaml", path):
            files[path] = _with_new_versions(content, path == "Chart.yaml", new_app_version)
        elif _is_template(path) and re.search(rb"lookup|Revision|now", content):
            text = rewrite(content.decode(errors="surrogateescape"), set(answers))
            files[path] = text.encode(errors="surrogateescape")
    files[_ANSWERS] = "".join(_define(kind, found) for kind, found in answers.items()).encode()
    if any(b"crds/" in content for path, content in files.items() if _is_template(path)):
        return files
    # An upgrade ignores the CRDs, and they are most of what there is to parse.
    return {path: content for path, content in files.items() if not re.match(r"(charts/[^/]+/)*crds/", path)}


def rewrite(template: str, kinds: set[str]) -> str:
    """`index DATA ...` takes the arguments that followed in `lookup`, also from a pipe."""

    def token(match: re.Match[str]) -> str:
        kind = _ANY_KIND if match["computed"] else match["kind"]
        if kind in kinds:
            return f'index (include "{_answer_name(kind)}" 0 | b64dec | fromJson)'
        return "(int 2)" if match["revision"] else '(now | dateModify "+9001h1m1s")' if match["now"] else match[0]

    return TEMPLATE_ACTION.sub(lambda action: _TOKEN.sub(token, action[0]), template)


def _lookup_answers(prediction: Prediction, files: Files) -> dict[str, Object]:
    """What `lookup` would find after the install, for each kind that the templates look up."""
    templates = (
        text.decode(errors="replace") for path, text in files.items() if _is_template(path) and b"lookup" in text
    )
    actions = (
        action for text in templates for action in TEMPLATE_ACTION.findall(text) if not re.match(r"\W*/\*", action)
    )
    asked = {_ANY_KIND if t["computed"] else t["kind"] for action in actions for t in _TOKEN.finditer(action)} - {None}
    namespaces = {"", "default", "kube-system", *prediction.snapshot.scope.places}
    answers: dict[str, Object] = {}
    by_version: dict[str, Object] = {}
    for obj in _after_install(prediction, asked):
        by_namespace = answers.setdefault(obj["kind"], {namespace: {} for namespace in namespaces})
        by_namespace.setdefault(obj["metadata"].get("namespace", ""), {})[str(obj["metadata"].get("name"))] = obj
        by_version.setdefault(obj["apiVersion"], {})[obj["kind"]] = by_namespace
    for by_namespace in answers.values():
        everywhere = [obj for named in by_namespace.values() for obj in named.values()]
        for namespace, named in by_namespace.items():
            named[""] = {"items": list(named.values()) if namespace else everywhere}  # the empty name asks for a list
    for kind, known in KNOWN.items():
        by_version.setdefault(known.api_version, {}).setdefault(kind, {namespace: {} for namespace in namespaces})
    return {kind: found for kind, found in {**answers, _ANY_KIND: by_version}.items() if kind in asked}


def _after_install(prediction: Prediction, kinds: set[str]) -> Iterator[Object]:
    """The lasting objects of the release, and the objects that they name, as the API server would store them."""
    install = prediction.install
    lasting = (i for i in install.objects if not i.hooks or (outlives_its_phase(i) and "install" in str(i.hooks)))
    named = [key for item in install.workloads for key in _referred_to(item.obj, item.namespace)]
    named += map(namespace_key, prediction.snapshot.scope.places)
    for key in dict.fromkeys([*(item.key for item in lasting), *(key for key in named if not install.get(key))]):
        is_asked = key.kind.partition(".")[0] in kinds or (_ANY_KIND in kinds and key.kind != CRD)
        if found := prediction.unmasked(key) if is_asked else None:
            obj = {**found, "metadata": {**mapping(found, "metadata"), "namespace": key.namespace}}
            if (item := install.get(key)) and item.is_ordinary:
                obj["metadata"]["labels"] = {**labels_of(obj), MANAGED_BY: "Helm"}
                obj["metadata"]["annotations"] = {**annotations_of(obj), **install.ownership_annotations}
            if key.kind == "Secret":
                written = {name: _base64(str(value)) for name, value in mapping(obj.pop("stringData", None)).items()}
                obj["data"] = {**mapping(obj, "data"), **written}
            yield obj


def _define(kind: str, answers: Object) -> str:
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
