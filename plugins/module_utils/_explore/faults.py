# SPDX-License-Identifier: GPL-3.0-or-later
"""What is wrong with one rendering, by Helm, the API server and the rules of preflight."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from .._base.errors import SeatrialError
from .._base.fields import FieldPath, parse_field
from .._base.findings import Gap
from .._base.objects import each, mapping, pod_template
from .._base.redact import Redactor
from .._clients.helm.manifest import parse_objects
from .._clients.helm.render import RenderOptions
from .._clients.helm.rendered import RenderedObject, RenderedRelease
from .._clients.kube.client import KubeClient
from .._diagnose.prediction import Cluster, Prediction
from .._judge.engine import Judgement, run_rules
from .._judge.facts.view import View
from .._judge.messages.refusals import UNREADABLE, Reason, find_refusals, parse_refusal
from .._judge.rule import BEFORE_INSTALL
from .._judge.rules.table import rules_for
from .._release.chart_checks import malformed_objects
from .._snapshot.install import Install
from .._snapshot.kinds import CRD
from .._snapshot.needs import Listing
from .._snapshot.questions import DryRun, DryRunAnswer
from .._snapshot.scope import Scope
from .._snapshot.snapshot import Snapshot
from .batch import Rendering
from .reach import places_left_out
from .samples import MARK
from .settings import applied

# Beside these, a fault's kind is the code of the finding that preflight would give.
TEMPLATE_ERROR, INVALID_YAML, WRONG_TYPE, INVALID = "template-error", "invalid-yaml", "wrong-type", "object-invalid"
UNKNOWN_FIELD, LEFT_OUT = "unknown-field", "left-out"
REFERENCES = (
    *("autoscaler-cannot-work", "backend-missing", "backend-port-missing", "binding-wrong", "claim-missing"),
    *("config-map-missing", "disruption-budget-idle", "key-missing", "monitor-matches-nothing", "probe-wrong"),
    *("secret-missing", "service-account-missing", "service-port-mismatch", "service-selects-nothing"),
)
_OF_SERVICES = ("service-port-mismatch", "service-selects-nothing")
_OTHER_CODES = ("duplicate-list-entry", "image-name-invalid", "name-too-long")
_NEXT_COMPLAINT = re.compile(r", (?=[\w.\[\]/-]+: [A-Z][a-z]+(?: [a-z]+)?\b)")
_ABSENT_PART = re.compile(r'(?:Not found: "|the port named )([\w.-]+)')
_METADATA = {"name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences"}
_REMEMBERED = 512
# The dry runs, and the rules on how a release's objects fit each other. They need no node and no permission.
_RULE_FILES = (
    *("autoscalers", "bindings", "disruption_budgets", "dry_runs", "ingresses", "monitors", "pod_templates"),
    *("probes", "references", "services", "size_limits"),
)
_RULES = [rule for rule in rules_for(BEFORE_INSTALL) if rule.check.__module__.rpartition(".")[2] in _RULE_FILES]


@dataclass(frozen=True)
class Fault:
    """Equal for the same fault under other names and values."""

    kind: str
    template: str
    detail: str
    message: str = field(compare=False)
    item: RenderedObject | None = field(default=None, compare=False)
    path: FieldPath = field(default=(), compare=False)  # the field of the object
    missing: str = field(default="", compare=False)  # the name of an object that is referred to

    @property
    def absent_name(self) -> str:
        """Of an object, or of a part of one such as a volume or a port."""
        return self.missing or "".join(_ABSENT_PART.findall(self.message))


class _EmptyCluster(Snapshot):
    """What is installed, such as the release under trial, must not change the result."""

    def covers(self, listing: Listing) -> bool:
        return True


class Judge:
    def __init__(self, client: KubeClient | None, options: RenderOptions, secrets: list[str]) -> None:
        self._client, self._options, self._secrets = client, options, secrets
        self._dry_runs: dict[int, DryRunAnswer] = {}
        self._by_output: dict[int, list[Fault]] = {}
        self.objects_in = functools.lru_cache(_REMEMBERED)(_objects_in)
        self.gaps: dict[str, Gap] = {}

    def faults(self, rendering: Rendering) -> list[Fault]:
        if rendering.refusals:
            return []
        if rendering.error:
            said = " ".join(rendering.error.split())
            cause = re.split(r"executing \".*?\" at ", said)[-1]
            return [Fault(TEMPLATE_ERROR, "", cause, said)]
        objects, unreadable = list[RenderedObject](), list[Fault]()
        for template, text in rendering.texts.items():
            parsed = self.objects_in(template, text)
            if isinstance(parsed, str):
                unreadable.append(Fault(INVALID_YAML, template, "", parsed))
            else:
                objects += [item for item in parsed if item.kind != CRD]
        if unreadable:
            return unreadable
        options = applied(self._options, rendering.settings)
        release = RenderedRelease(options.name, options.namespace, objects=tuple(objects))
        key = hash((options.namespace, *rendering.texts.values()))
        if key not in self._by_output:
            for memory in (self._by_output, self._dry_runs):
                if len(memory) > _REMEMBERED:
                    memory.clear()
            samples = re.findall(rf"{MARK}\d*", "".join(setting.as_json for setting in rendering.settings))
            predicted = self._predicted(release, ["value", MARK, *samples])
            self._by_output[key] = list(dict.fromkeys([*_malformed(release), *predicted]))
        left_out = places_left_out(release, rendering.settings)
        return self._by_output[key] + [Fault(LEFT_OUT, i.template, name, said, i) for i, name, said in left_out]

    def _predicted(self, release: RenderedRelease, words: list[str]) -> Iterator[Fault]:
        """`words` stay readable in messages, since the blame depends on them."""
        # A Redactor of its own, or our samples would be masked in the whole result once a Secret had held them.
        redactor = Redactor(self._secrets)
        redactor.spare(words)
        cluster = Cluster(self._client, redactor, _EmptyCluster(Scope(())), self._dry_runs)
        # As Helm 3 sends objects, the server names every unknown field and still validates the rest.
        prediction = Prediction(cluster, Install(release.name, release.namespace, helm_major=3), release)
        judgement = prediction.judge({}, run_rules=_run_rules)
        self.gaps.update({gap.reason: gap for gap in judgement.gaps if "the installer may not" in gap.reason})
        answers = [(run, answer) for run, answer in prediction.snapshot.answers.items() if isinstance(run, DryRun)]
        refused = {run.item for run, answer in answers if answer.refusal and run.request != "pod"}
        for run, answer in sorted(answers, key=lambda pair: (pair[0].item.key, pair[0].request)):
            if run.request != "pod" or run.item not in refused:
                yield from _refusals(prediction.sources[run.item], answer)
        for rendered, item in prediction.sources.items():
            if not rendered.is_served:
                yield from _metadata_faults(item)
        for finding, cause in judgement.causes.items():
            touched = next(filter(None, map(prediction.install.rendered_as, (cause.at, *cause.affected))), None)
            is_certain = cause.confidence == "proven" or cause.code in _OF_SERVICES
            if touched and is_certain and cause.code in (*REFERENCES, *_OTHER_CODES) and cause.severity != "info":
                item, missing = prediction.sources[touched], cause.missing.name if cause.missing else ""
                detail = "".join(re.findall(r"named in (\w+ [A-Z_]*)", finding.summary))
                yield Fault(cause.code, item.template, detail, finding.summary, item, cause.field, missing)


def _run_rules(snapshot: Snapshot) -> Judgement:
    return run_rules(View(snapshot), _RULES)


def _objects_in(template: str, text: str) -> list[RenderedObject] | str:
    """Or why the text cannot be read."""
    try:
        return list(parse_objects(text, template, f"The output of {template}"))
    except SeatrialError as error:
        return f"{str(error).rpartition(':')[0]}."


def _malformed(release: RenderedRelease) -> Iterator[Fault]:
    items = {(item.template, item.kind): item for item in release.objects}
    for finding in malformed_objects(release, 3):
        template = finding.source.file if finding.source else ""
        keys = "".join(re.findall(r"has the key (.*) twice", finding.summary))
        nameless = next((item for item in release.objects if item.template == template and not item.name), None)
        yield Fault(finding.code, template, keys, finding.summary, items.get((template, finding.object.kind), nameless))


def _refusals(item: RenderedObject, answer: DryRunAnswer) -> Iterator[Fault]:
    """One fault for each complaint, since the server lists all that it has against an object."""
    for found in (found for text in answer.warnings for found in find_refusals(text, Reason.UNKNOWN_FIELD)):
        message = f"{item.kind} {item.name} has the unknown field {found['field']}."
        yield Fault(UNKNOWN_FIELD, item.template, _general(found["field"]), message, item, parse_field(found["field"]))
    refusal = parse_refusal(answer.refusal)
    opening = f"The API server refuses {item.kind} {item.name}: "
    if refusal.reason in UNREADABLE:
        path = parse_field(refusal["field"])
        yield Fault(WRONG_TYPE, item.template, _general(refusal.why), f"{opening}{refusal.why}.", item, path)
    # An object without a name is already among the malformed ones.
    elif refusal.reason is Reason.INVALID and "name or generateName is required" not in refusal.why:
        listing = refusal.why[1:-1] if refusal.why.startswith("[") else refusal.why
        # The server also calls a volume "not found" that is there, and that it has another complaint about.
        volumes = tuple(f'Not found: "{one.get("name")}"' for one in each(pod_template(item.obj), "spec", "volumes"))
        for complaint in (text for text in _NEXT_COMPLAINT.split(listing) if not text.endswith(volumes)):
            path = parse_field(complaint.partition(": ")[0])
            yield Fault(INVALID, item.template, _general(complaint), f"{opening}{complaint}.", item, path)


def _metadata_faults(item: RenderedObject) -> Iterator[Fault]:
    """For an object that no server judges. Metadata is the same in every kind."""
    metadata, title = mapping(item.obj, "metadata"), f"{item.kind} {item.name}"
    for key in (key for key in metadata if key not in _METADATA and metadata[key] is not None):
        message = f"{title} has the unknown field metadata.{key}."
        yield Fault(UNKNOWN_FIELD, item.template, _general(key), message, item, ("metadata", key))
    for part in ("labels", "annotations"):
        for key, value in mapping(metadata, part).items():
            if value is not None and not isinstance(value, str):
                message = f"{title} has {json.dumps(value)} for {key} in metadata.{part}, which must be of type string."
                yield Fault(WRONG_TYPE, item.template, part, message, item, ("metadata", part))


def _general(text: str) -> str:
    return re.sub(r'\{.*\}|"[^"]+"|\d+', "", text)
