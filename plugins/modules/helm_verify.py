#!/usr/bin/python
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: helm_verify
short_description: Take a Helm chart through stages and judge each
version_added: 0.1.0
author: seatrial.k8s contributors
description:
  - Lints and renders a chart, checks its images and predicts its faults. On request it installs the chart, waits for
    its health, runs its tests and your scenarios, proves an upgrade, and uninstalls it.
  - A failed stage returns root causes, each with the template or value to change.
  - Works with Helm 3.13 and later, and Helm 4.
  - Under the name C(seatrial.k8s.helm) it takes the place of C(kubernetes.core.helm). O(release_state) is then
    V(present) by default, and files are read on the task's host.
extends_documentation_fragment:
  - seatrial.k8s.connection
  - seatrial.k8s.health
  - seatrial.k8s.programs
  - seatrial.k8s.images
attributes:
  check_mode:
    description: Predicts C(changed). Downloads nothing, and runs no hooks or tests.
    support: full
  diff_mode:
    description: Shows drift, and each object that an install, upgrade or uninstall alters, with secrets masked.
    support: full
options:
  chart_ref:
    description:
      - A folder, a C(.tgz), a URL, an C(oci://) address, C(repository/chart), or a name in O(chart_repo_url).
      - For the render, images and preflight stages, also a manifest, a folder of manifests or a kustomize folder.
      - Not needed for the health, test and uninstall stages when O(release_name) is set.
    type: str
  chart_version:
    description: The version or range to fetch from a repository or registry. By default the newest.
    type: str
  chart_repo_url:
    description: The chart repository, or an C(oci://) prefix.
    type: str
  chart_username:
    description: The user for the chart's repository or registry. By default Helm's own saved logins apply.
    type: str
  chart_password:
    description: The password of O(chart_username).
    type: str
  chart_ca_cert:
    description: A CA file, on the task's host, for the chart's repository or registry.
    type: path
  insecure_skip_tls_verify:
    description: Whether to accept any certificate from the chart's repository or registry.
    type: bool
    default: false
    aliases: [skip_tls_certs_check]
  dependency_update:
    description: Whether dependencies are resolved again, in a copy, whatever C(Chart.lock) and C(charts/) hold.
    type: bool
    default: false
    aliases: [dep_up]
    version_added: 1.2.0
  plain_http:
    description: Whether the chart's OCI registry speaks plain HTTP.
    type: bool
    default: false
  release_name:
    description: The release. By default the chart's name.
    type: str
    aliases: [name]
  release_namespace:
    description: The release's namespace, which is created when absent. By default the chart's name.
    type: str
    aliases: [namespace]
  release_values:
    description: Values, which win over O(values_files).
    type: dict
    aliases: [values]
  values_files:
    description: Paths of values files; later ones win. They may be vaulted, or hold C(!vault) strings.
    type: list
    elements: raw
  set_values:
    description: Values in the syntax of C(helm --set), which win over all others.
    type: list
    elements: dict
    suboptions:
      value:
        description: Assignments, such as V(image.tag=1.2).
        type: str
        required: true
      value_type:
        description: Which of C(--set), C(--set-string), C(--set-json) and C(--set-file) is meant.
        type: str
        choices: [raw, string, json, file]
        default: raw
  stages:
    description:
      - Any of V(lint), V(render), V(images), V(preflight), V(explore), V(install), V(health), V(test), V(scenarios),
        V(operator), V(resilience), V(upgrade) and V(uninstall).
      - V(health) also connects to each TCP port of each Service, and runs each CronJob of a throwaway release once.
      - V(resilience) replaces pods, rolls workloads and applies the chart again, on a throwaway release only.
      - They always run in that order, but V(explore) runs beside an install. The first five change nothing.
      - The stage V(scenarios) runs whenever O(scenarios) is given, also if it is not listed here.
      - The stage V(operator) needs O(samples), and then also runs whenever V(install) does.
    type: list
    elements: str
    default: [lint, render, images, preflight]
  binary_path:
    description: The Helm program. By default the one on C(PATH), else a pinned one from the cache.
    type: path
  timeout:
    description: The limit for each wait, in seconds or as a Go duration.
    type: str
    default: 5m
    aliases: [wait_timeout]
  settle:
    description: How long the health stage goes on watching a healthy release for restarts.
    type: str
    default: "0"
  explore_timeout:
    description: How long the explore stage may take. With V(0) there is no limit.
    type: str
    default: 2m
  explore_severity:
    description: The severity of the explore stage's findings, which concern values that you have not set.
    type: str
    choices: [warning, error]
    default: warning
  show_values:
    description: Whether the overridden keys are listed with their values, except those that may be secret.
    type: bool
    default: false
  fail_fast:
    description: Whether a wait ends at a fault that cannot heal by itself.
    type: bool
    default: true
  kube_version:
    description: The version of Kubernetes to render for when no cluster is used.
    type: str
  api_versions:
    description: APIs that C(.Capabilities.APIVersions) has beside the cluster's.
    type: list
    elements: str
  prerequisites:
    description:
      - Charts, manifests and kustomize folders that go in first, in order. One that is already there is left as it is.
      - Each is a reference as in O(chart_ref), or a mapping of the options from O(chart_ref) to O(set_values).
    type: list
    elements: raw
  upgrade_from:
    description:
      - What the upgrade stage starts from. A version of the same chart, a reference as in O(chart_ref), or a mapping
        of the options from O(chart_ref) to O(set_values). It gets the same values unless the mapping has its own.
    type: raw
  rollback_on_failure:
    description: Whether to go back to the last good revision when an upgrade, or its health or tests, fail.
    type: bool
    default: false
  atomic:
    description:
      - As O(rollback_on_failure), and a first install that fails is uninstalled.
      - One that has adopted existing objects stays, because the uninstall would delete them.
    type: bool
    default: false
  force_conflicts:
    description: Whether Helm 4 takes back fields that something else has changed, as Helm 3 always does.
    type: bool
    default: false
  release_state:
    description: >-
      V(present) adds the stages install and health. V(absent) uninstalls the release. V(rollback) takes it back to an
      earlier revision and checks its health. Without it, O(stages) alone says what is done.
    type: str
    choices: [present, absent, rollback]
    aliases: [state]
    version_added: 1.2.0
  rollback_revision:
    description: The revision that a rollback goes to. By default the last earlier one that was deployed.
    type: int
    version_added: 1.2.0
  drift:
    description: >-
      What the install stage does about live objects that differ from a release that stays. V(report) overwrites
      nothing, and V(repair) restores the declared fields.
    type: str
    choices: [report, repair, ignore]
    default: report
    version_added: 1.2.0
  create_namespace:
    description: Whether an absent namespace is created. If not, its absence is an error.
    type: bool
    default: true
    version_added: 1.2.0
  wait:
    description: Whether the install waits until the release is ready.
    type: bool
    default: true
    version_added: 1.2.0
  purge:
    description: Whether an uninstall also removes the release's history.
    type: bool
    default: true
    version_added: 1.2.0
  disable_hook:
    description: Whether hooks are left out of an install, upgrade, rollback or uninstall.
    type: bool
    default: false
    version_added: 1.2.0
  force:
    description: Whether every run upgrades the release, and replaces its objects instead of patching them.
    type: bool
    default: false
    version_added: 1.2.0
  history_max:
    description: How many revisions Helm keeps, or 0 for all. By default Helm's own limit.
    type: int
    version_added: 1.2.0
  post_renderer:
    description: A program on the task's host that rewrites the rendered manifests. On Helm 4, also a plugin's name.
    type: str
    version_added: 1.2.0
  skip_crds:
    description: Whether the CRDs in C(crds/) are left out.
    type: bool
    default: false
    version_added: 1.2.0
  skip_schema_validation:
    description: Whether C(values.schema.json) is ignored. It needs Helm 3.16.
    type: bool
    default: false
    version_added: 1.2.0
  take_ownership:
    description: >-
      Whether a release that stays takes over existing objects with the names of its own. It needs Helm 3.17, and
      implies O(force_conflicts).
    type: bool
    default: false
    version_added: 1.2.0
  reuse_values:
    description: >-
      Whether an upgrade keeps the deployed values, and the deployed chart's defaults, under the given values.
    type: bool
    default: false
    version_added: 1.2.0
  reset_then_reuse_values:
    description: Whether an upgrade keeps the deployed values under the given ones, with the new chart's defaults.
    type: bool
    default: false
    version_added: 1.2.0
  reset_values:
    description: >-
      With V(true), no value is reused, whatever other options say. With V(false), the deployed values are also reused
      when none is given.
    type: bool
    version_added: 1.2.0
  replace:
    description: Accepted for C(kubernetes.core.helm). The name of an uninstalled release is always reused.
    type: bool
    default: false
    version_added: 1.2.0
  update_repo_cache:
    description: Accepted for C(kubernetes.core.helm). A repository's index is always fetched anew.
    type: bool
    default: false
    version_added: 1.2.0
  throwaway:
    description:
      - Whether the release is a trial's. Any other release of that name is then refused and never removed, and the
        uninstall stage removes all that the trial created, with the namespace if the trial made it.
      - Implied when one call asks for uninstall together with install or upgrade.
    type: bool
    default: false
  keep:
    description: Skips the uninstall stage, and marks a throwaway release as kept, so that no later trial removes it.
    type: bool
    default: false
  waivers:
    description:
      - Findings to accept. Each has a C(code), a C(reason) and an C(object), which is V(Kind/name),
        V(Kind/namespace/name) or a mapping of C(kind), C(name) and C(namespace). Shell patterns match.
    type: list
    elements: dict
  scenarios:
    description:
      - Scenario files, folders or inline scenarios, as M(seatrial.k8s.k8s_scenario) takes them. They run after the
        test stage, and get the variables C(release_name) and C(release_namespace).
      - A scenario with an C(upgrade) step runs in the upgrade stage, and starts on the release of O(upgrade_from).
      - O(waivers) do not apply to them, and their failure does not skip the upgrade stage.
    type: list
    elements: raw
    version_added: 1.2.0
  scenario_options:
    description: Other options of M(seatrial.k8s.k8s_scenario), such as C(variables), C(timeout) and C(keep).
    type: dict
    version_added: 1.2.0
  samples:
    description:
      - Sample custom resources, as files, folders or objects. With them M(seatrial.k8s.operator_verify) proves the
        chart's operator, which also replaces its pods.
      - The stage V(upgrade) then keeps copies of them running across the upgrade.
    type: list
    elements: raw
    version_added: 1.2.0
  operator_options:
    description: Other options of M(seatrial.k8s.operator_verify), such as C(timeout) and C(checks).
    type: dict
    version_added: 1.2.0
  cluster_is_throwaway:
    description: Set by the roles when they remove the cluster right afterwards. The run then waits for no pod to stop.
    type: bool
    default: false
    version_added: 1.2.0
  show_cluster:
    description: Set by the roles when no earlier task has named the cluster. The first line of progress then does.
    type: bool
    default: false
    version_added: 1.2.0
  remote_src:
    description: Whether charts, values files and scenarios are on the task's host, and not on the controller.
    type: bool
    default: false
  fail_on:
    description: The severity from which findings fail the task. Bad input always does.
    type: str
    choices: [error, warning, never]
    default: error
seealso:
  - module: seatrial.k8s.k8s_diagnose
"""

EXAMPLES = r"""
- name: Find a chart's faults without changing the cluster
  seatrial.k8s.helm_verify:
    chart_ref: charts/shop
    values_files: [values/production.yaml]

- name: Lint and render with no cluster
  seatrial.k8s.helm_verify:
    chart_ref: charts/shop
    stages: [lint, render]
    kube_version: 1.34.0

- name: Prove install, upgrade and removal
  seatrial.k8s.helm_verify:
    chart_ref: charts/shop
    upgrade_from: dist/shop-1.4.0.tgz
    prerequisites: [manifests/crds]
    stages: [lint, render, preflight, install, health, test, upgrade, uninstall]
    waivers:
      - code: uninstall-leftover
        object: PersistentVolumeClaim/data-shop-*
        reason: Orders must outlive the release.
"""

RETURN = r"""
verdict:
  description: V(passed), V(failed), or V(incomplete) when nothing failed but something could not be checked.
  returned: always
  type: str
stages:
  description: Each stage's C(name), C(status), C(changed), C(seconds), C(started), C(summary) and C(details).
  returned: always
  type: list
  elements: dict
explore:
  description:
    - The sets of values C(tried) and C(untried), whether the search was C(complete) and had C(dry_runs), and the
      proven fixes as one C(patch).
    - C(coverage) counts the C(branches), those that the C(own_values) run and those C(reached), also by file.
  returned: when the explore stage ran
  type: dict
all_stages:
  description: The names of all stages that there are, so that a report can say which did not run.
  returned: when a stage ran
  type: list
  elements: str
findings:
  description: Root causes and risks, worst first, each with the C(stage) that found it.
  returned: always
  type: list
  elements: dict
not_checked:
  description: What could not be checked, each with C(what) and C(reason).
  returned: always
  type: list
  elements: dict
not_covered:
  description:
    - What the stages did not try, each with C(what) and C(reason), and how long the pods were watched.
    - Unlike RV(not_checked), it does not make the verdict incomplete.
  returned: when a stage ran
  type: list
  elements: dict
waived:
  description: The accepted findings, each with C(finding) and C(reason).
  returned: when a stage ran
  type: list
  elements: dict
text:
  description: The findings and the verdict, for a terminal.
  returned: when a stage ran
  type: str
environment:
  description: The cluster's C(context), C(server), C(kubernetes_version) and C(nodes), and C(helm_version).
  returned: when a stage ran
  type: dict
chart:
  description: The chart's C(name), C(version) and C(app_version), and the git C(commit) of its folder.
  returned: when a stage ran
  type: dict
release:
  description: The release's C(name) and C(namespace), and after a stage that works on it, C(revision) and C(status).
  returned: when a stage ran
  type: dict
status:
  description: The release's C(name), C(namespace), C(revision), C(status), C(updated), C(chart) and C(app_version).
  returned: with O(release_state)
  type: dict
installed:
  description: The release's C(revision) and C(status) as the install stage left them.
  returned: when the install stage left a release
  type: dict
operator_checks:
  description: The C(checks) of M(seatrial.k8s.operator_verify).
  returned: when the stage V(operator) has run
  type: list
  elements: dict
  version_added: 1.2.0
scenarios:
  description: Each scenario's result, as M(seatrial.k8s.k8s_scenario) returns it.
  returned: when scenarios ran
  type: list
  elements: dict
scenario_run:
  description: The other return values of M(seatrial.k8s.k8s_scenario), such as C(verdict) and C(text).
  returned: when scenarios ran
  type: dict
inventory:
  description: What the chart renders, as C(count), C(kinds) and C(objects).
  returned: when a stage ran
  type: dict
overridden:
  description: Each C(key) that the user set, and with O(show_values) its C(value), unless that may be secret.
  returned: when a stage ran
  type: list
  elements: dict
images:
  description: Each image's C(reference), C(digest), C(platforms), C(status) and C(used_by).
  returned: when a stage ran
  type: list
  elements: dict
"""

from ..module_utils._base.module import run_module
from ..module_utils._release.options import ARGUMENT_SPEC
from ..module_utils._trial.pipeline import verify


def main() -> None:
    run_module(ARGUMENT_SPEC, verify)


if __name__ == "__main__":
    main()
