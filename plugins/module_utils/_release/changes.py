# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether an install would change a release, and how."""

from __future__ import annotations

import json
import re
from typing import Any

from .._base.findings import ObjectRef
from .._base.objects import Object, dig, group_of, mapping, pod_template
from .._base.redact import MASK, Redactor
from .._base.yamlio import dump
from .._clients.helm.history import Revision
from .._clients.helm.rendered import RenderedRelease
from .chart import Chart
from .labels import CHART, POST_RENDERED, VAULTED, had_failed_job, made_by_us
from .release import Release
from .secrets import learn_former_secrets, learn_secrets

_MAY_VANISH = ("Job", "Pod")
_TIMED_OUT = re.compile("context canceled|deadline exceeded|timed out|not ready")  # so Helm had applied the objects


def is_unchanged(revision: Revision, chart: Chart) -> bool:
    """Whether the revision is what is asked for, whatever has become of its objects."""
    if revision.status != "deployed" or had_failed_job(revision) or chart.options.flags.force:
        return False
    if not same_values(revision.content.values, chart.values.data):
        return False
    # The inputs are compared where possible, because a chart with a random password never renders the same twice.
    return same_chart(revision, chart) or _comparable(revision.content) == _comparable(chart.rendered)


def is_current(release: Release, revision: Revision, chart: Chart) -> bool:
    if not is_unchanged(revision, chart):
        return False
    lasting = [item for item in revision.content.resources if item.kind not in _MAY_VANISH]
    refs = set(release.cluster.refs(lasting, release.namespace))
    unreadable: list[Any] = []
    return len(release.cluster.find(refs, unreadable)) == len(refs) or bool(unreadable)


def same_chart(revision: Revision, chart: Chart) -> bool:
    return made_by_us(revision) and revision.labels.get(CHART) == chart.digest != POST_RENDERED


def same_content(one: RenderedRelease, other: RenderedRelease) -> bool:
    return _comparable(one) == _comparable(other) and same_values(one.values, other.values)


def may_cure(last: Revision, chart: Chart) -> bool:
    """Whether an upgrade from `last` could end a fault that the workloads have now. A mere retry cannot."""
    runs = last.hook_runs()
    hooks = last.content.hooks("pre-upgrade") if last.number > 1 else last.content.hooks("pre-install")
    was_applied = all(dig(runs.get((item.kind, item.name)), "phase") == "Succeeded" for item in hooks)
    if last.status != "failed" or not was_applied or not _TIMED_OUT.search(last.description):
        return True
    if same_chart(last, chart) and same_values(last.content.values, chart.values.data):
        return False
    old, new = _by_identity(last.content), _by_identity(chart.rendered)
    workloads = json.dumps([obj for obj in new.values() if pod_template(obj)], default=str)
    changed = (ref for ref, obj in new.items() if old.get(ref) != obj)
    return any(ref.kind not in ("ConfigMap", "Secret") or json.dumps(ref.name) in workloads for ref in changed)


def same_values(stored: Object, given: Object) -> bool:
    """To Helm, 1.0 is equal to 1, but true is not."""

    def canonical(values: Object) -> str:
        return json.dumps(json.loads(json.dumps(values), parse_int=float), sort_keys=True)

    return canonical(stored) == canonical(given)


def release_diff(before: Revision | None, after: RenderedRelease | None, redactor: Redactor) -> list[dict[str, str]]:
    """For Ansible's --diff: one entry for each object that differs."""
    if before:
        learn_secrets(before.content, redactor)
        had_secrets = before.labels.get(VAULTED) == "true"
        learn_former_secrets(before.content.values, after.values if after else {}, had_secrets, redactor)
    old, new = _by_identity(before.content if before else None), _by_identity(after)
    entries = []
    for ref in dict.fromkeys([*new, *old]):
        if old.get(ref) != new.get(ref):
            texts = [_shown(old.get(ref), None, redactor), _shown(new.get(ref), old.get(ref), redactor)]
            if texts[0] == texts[1]:
                texts[1] += "# a hidden value changes\n"
            entries.append({"before_header": str(ref), "after_header": str(ref), "before": texts[0], "after": texts[1]})
    return entries


def _comparable(release: RenderedRelease) -> object:
    return [release.chart.get(key) for key in ("name", "version", "appVersion")], _by_identity(release)


def _by_identity(release: RenderedRelease | None) -> dict[ObjectRef, Object]:
    """A hook may have the name of an ordinary object."""
    return {
        ObjectRef(
            item.kind,
            f"{item.name} (hook)" if item.hooks else item.name,
            item.namespace or "",
            group_of(item.api_version),
        ): item.obj
        for item in (release.objects if release else ())
    }


def _shown(obj: Object | None, earlier: Object | None, redactor: Redactor) -> str:
    if obj is None:
        return ""
    if obj.get("kind") == "Secret":
        obj = {**obj, **{part: _hidden(obj, earlier, part) for part in ("data", "stringData") if part in obj}}
    return dump(masked(obj, redactor))


def _hidden(secret: Object, earlier: Object | None, part: str) -> Object:
    before = mapping(earlier, part)
    return {
        key: MASK if before.get(key, value) == value else f"{MASK} (changed)"
        for key, value in mapping(secret, part).items()
    }


def masked(value: Any, redactor: Redactor) -> Any:
    """This comes before dumping, because YAML folds and escapes a secret so that it is no longer recognised."""
    if isinstance(value, dict):
        return {key: masked(item, redactor) for key, item in value.items()}
    if isinstance(value, list):
        return [masked(item, redactor) for item in value]
    text = redactor.text(str(value))
    return value if text == str(value) else text
