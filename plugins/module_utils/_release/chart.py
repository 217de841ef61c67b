# SPDX-License-Identifier: GPL-3.0-or-later
"""A chart or a set of manifests with its values, obtained and rendered when first needed."""

from __future__ import annotations

import contextlib
import functools
import re
from dataclasses import replace
from pathlib import Path

from .._base.errors import SeatrialError
from .._base.objects import Object, dig, each
from .._base.secrets.sources import secrets_in_values
from .._clients.helm.chart_files import Files, digest_of, read_chart
from .._clients.helm.dependencies import DependencyError
from .._clients.helm.history import Revision
from .._clients.helm.render import RenderError, RenderOptions, render_chart
from .._clients.helm.rendered import RenderedRelease
from .._clients.helm.values import Values, gather_values, merged, overrides
from .labels import POST_RENDERED
from .manifests import is_plain, read_plain
from .options import ChartOptions
from .run_context import RunContext
from .secrets import learn_secrets

_USES_LOOKUP = re.compile(rb"\{\{[^}]*\blookup\s")


class Chart:
    def __init__(self, context: RunContext, options: ChartOptions, goes_after: tuple[Chart, ...] = ()) -> None:
        self.options = options
        self.plain = is_plain(options.source.path)
        self.as_upgrade = False
        self.reused: Revision | None = None  # whose values lie under the given ones
        self.reuses_defaults = False  # and under those, the defaults of that revision's chart
        self._context = context
        self.goes_after = goes_after
        self._rendering: RenderedRelease | RenderError | None = None

    @property
    def namespace(self) -> str:
        """Plain manifests go where kubectl would put them."""
        if self.plain and not self.options.namespace_given:
            return self._context.cluster.client.connection.namespace if self._context.cluster else "default"
        return self.options.namespace

    @functools.cached_property
    def values(self) -> Values:
        given = self.options.value_sources
        files, set_values = given["values_files"] or (), given["set_values"] or ()
        values = gather_values(files, given["release_values"], set_values, self._context.redactor)
        return replace(values, data=merged(self.reused.content.values, values.data)) if self.reused else values

    def reuse_values_of(self, revision: Revision) -> None:
        """If the options ask for it. Call this before `values` is read."""
        params = self._context.params
        asked = params["reuse_values"] or params["reset_then_reuse_values"]
        # Without --reset-values, Helm reuses the values of a release when it is given none.
        implied = params.get("reset_values") is False and not any(self.options.value_sources.values())
        if params.get("reset_values") or not (asked or implied):
            return
        self.reused, self.reuses_defaults = revision, params["reuse_values"]
        # Reused vaulted values must stay marked as such, in this run and on the next revision.
        secrets = list(secrets_in_values(revision.content.values, revision.labels))
        self._context.redactor.add(*secrets)
        params["redact"] = [*(params.get("redact") or ()), *secrets]

    def with_values(self, more: Object) -> Chart:
        """The same chart, with further values that win over its own."""
        self._context.redactor.learn_values(more)
        chart = Chart(self._context, self.options, self.goes_after)
        whole_numbers = [text for text in self.values.whole_numbers if not overrides(more, text)]
        chart.folder, chart.values = self.folder, Values(merged(self.values.data, more), tuple(whole_numbers))
        return chart

    @functools.cached_property
    def folder(self) -> Path:
        return self._context.obtain(self.options.source)

    @functools.cached_property
    def files(self) -> Files:
        return read_chart(self.folder)

    @property
    def digest(self) -> str:
        """What a post-renderer does is not in the files, so such a revision is known only by what it renders."""
        return POST_RENDERED if self.options.flags.post_renderer else digest_of(self.files)

    @property
    def rendered(self) -> RenderedRelease:
        """Raises `RenderError`, each time, for a chart that does not render."""
        if self._rendering is None:
            try:
                self._rendering = self._read_plain() if self.plain else self._as_installed()
                learn_secrets(self._rendering, self._context.redactor)
            except RenderError as error:
                self._rendering = error
        if isinstance(self._rendering, RenderError):
            raise self._rendering
        return self._rendering

    def require_rendered(self, role: str) -> RenderedRelease:
        """For a prerequisite or an earlier version. A fault in it is bad input, and not a finding."""
        try:
            return self.rendered
        except (RenderError, DependencyError) as error:
            raise SeatrialError(f"{self.options.source}, the {role}, cannot be used. {error}") from error

    @property
    def rendered_so_far(self) -> RenderedRelease | None:
        return self._rendering if isinstance(self._rendering, RenderedRelease) else None

    def render(self, folder: str | Path, upgrade: bool = False, values: Values | None = None) -> RenderedRelease:
        options = replace(self.render_options, upgrade=upgrade, values=values or self.values)
        release = render_chart(self._context.helm, folder, options)
        if not options.live and self._misled_by_builtin_apis(release):
            with contextlib.suppress(RenderError):
                return render_chart(self._context.helm, folder, replace(options, live=True))
        return release

    @functools.cached_property
    def render_options(self) -> RenderOptions:
        context = self._context
        apis = [*context.options.api_versions, *(context.cluster.api_versions() if context.cluster else ())]
        for earlier in self.goes_after:
            apis += _apis_defined_by(earlier.require_rendered("prerequisite"))
        return RenderOptions(
            self.options.name,
            self.namespace,
            self.values,
            kube_version=context.cluster.version if context.cluster else context.options.kube_version,
            api_versions=tuple(apis),
            flags=() if self.plain else tuple(self.options.flags.arguments("template", context.helm, context.scratch)),
            live=bool(context.cluster) and any(map(_USES_LOOKUP.search, self.files.values())),
        )

    def _as_installed(self) -> RenderedRelease:
        flags, values = self.options.flags, self.values
        if self.reused and self.reuses_defaults:
            values = replace(values, data=merged(self.reused.chart_defaults, values.data))
        release = self.render(self.folder, self.as_upgrade, values)
        objects = tuple(item for item in release.objects if not flags.disable_hook or set(item.hooks) <= {"test"})
        return replace(release, values=self.values.data, objects=objects, crds=() if flags.skip_crds else release.crds)

    def _misled_by_builtin_apis(self, release: RenderedRelease) -> bool:
        """`helm template` reports every API that Helm was built with as available, even those that were removed."""
        served = self.render_options.api_versions
        return (
            bool(self._context.cluster)
            and any(item.api_version not in served for item in release.objects)
            and any(b".Capabilities.APIVersions" in content for content in self.files.values())
        )

    def _read_plain(self) -> RenderedRelease:
        objects = read_plain(self.options.source.path or Path(), lambda: self._context.program("kubectl"))
        return RenderedRelease(self.options.name, self.namespace, objects=tuple(objects))


def _apis_defined_by(release: RenderedRelease) -> list[str]:
    apis = []
    for crd in (item.obj for item in (*release.crds, *release.objects) if item.kind == "CustomResourceDefinition"):
        for version in each(crd, "spec", "versions"):
            api = f"{dig(crd, 'spec', 'group')}/{version.get('name')}"
            apis += [api, f"{api}/{dig(crd, 'spec', 'names', 'kind')}"]
    return apis
