#!/usr/bin/python
# SPDX-License-Identifier: GPL-3.0-or-later
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: operator_scaffold
short_description: Write, and later update, a working operator project
version_added: 1.0.0
author: seatrial.k8s contributors
description:
  - Writes an operator in Go (controller-runtime) or Python (kopf) from declared fields, with its CRDs, RBAC rules,
    webhooks, Helm chart, Dockerfile, Makefile, unit tests, scenarios, CI workflow and OLM bundle.
    It needs no Go and no network.
  - The project keeps the declaration in C(operator.yml). Without O(apis), all of it is read from that file.
    With O(apis), the file follows the options; if it was edited to say something else, the task fails.
  - A later run merges a changed declaration with your edits. It never overwrites a file that it did not write,
    and writes nothing outside O(dest).
  - What it writes is yours, under any licence that you choose.
attributes:
  check_mode:
    description: Reports what would change, and writes nothing.
    support: full
  diff_mode:
    description: Shows the change to each file.
    support: full
options:
  dest:
    description: The project's folder, on the task's host.
    type: path
    required: true
  language:
    description: The language of the project. It cannot be changed later.
    type: str
    choices: [go, python]
    default: go
  name:
    description: The name of the operator, its chart and its image; up to 40 lower-case letters, digits and hyphens.
    type: str
  domain:
    description: The domain that follows each API's group.
    type: str
  repo:
    description: The Go module path; C(DOMAIN/NAME) by default. Python projects accept and ignore it.
    type: str
  apis:
    description:
      - The custom resources. Each has C(group), C(version) and C(kind), and may have C(plural), C(scope),
        C(description), C(short_names), C(categories), C(storage), C(printer_columns), C(scale), C(finalizer) and
        C(sample).
      - C(spec) and C(status) map names to fields, with keys as OpenAPI spells them, and also C(required),
        C(immutable), C(rules), C(example), C(renamed_from) and C(webhook_only).
        C(required) and C(rules) beside C(spec) apply to all of it.
      - C(workload) (C(image), C(command), C(args), C(env), C(resources), C(port), C(replicas_from), ...) makes the
        reconciler keep a Deployment, a StatefulSet or a Job.
        C(owns) lists further kinds to watch and be allowed to write.
      - C(webhooks) lists any of V(defaulting), V(validation) and V(conversion).
      - The collection's C(docs/operator-declaration.md) has every key.
      - Needs O(name) and O(domain).
    type: list
    elements: dict
  on_conflict:
    description:
      - What to do when you and the declaration changed the same lines.
      - V(fail) names the files and changes nothing. V(mark) writes both versions between git's conflict markers,
        and leaves an edited file that is no longer generated in place.
    type: str
    choices: [fail, mark]
    default: fail
  restore_missing:
    description: Write again the generated files that you deleted. By default a deletion is kept like any other edit.
    type: bool
    default: false
  only_if_edited:
    description: Without O(apis), do nothing unless C(operator.yml) was edited since the last run.
    type: bool
    default: false
    version_added: 1.2.0
  rendered:
    description: Internal. The action plugin passes the rendered project in it.
    type: str
seealso:
  - module: seatrial.k8s.operator_image
"""

EXAMPLES = r"""
- name: Write a Memcached operator
  seatrial.k8s.operator_scaffold:
    dest: memcached-operator
    language: go
    name: memcached-operator
    domain: example.com
    repo: example.com/memcached-operator
    apis:
      - group: cache
        version: v1alpha1
        kind: Memcached
        spec:
          size: {type: integer, default: 1, minimum: 0, maximum: 9}
        workload: {image: "memcached:1.6", replicas_from: size, port: 11211}
        webhooks: [defaulting, validation]
"""

RETURN = r"""
verdict:
  description: Always V(passed), so that M(seatrial.k8s.conclude) accepts the result.
  returned: success
  type: str
dest:
  description: The project's folder, as an absolute path.
  returned: when the declaration is valid
  type: str
chart:
  description: The folder of the Helm chart.
  returned: when the declaration is valid
  type: str
files:
  description: Every generated file. These paths, and those below, are relative to RV(dest).
  returned: when the declaration is valid
  type: list
  elements: str
conflicts:
  description: Files where your edits collide with the declaration, or that the scaffold did not write.
  returned: when the declaration is valid
  type: list
  elements: str
created:
  description: Files that this run added.
  returned: success
  type: list
  elements: str
updated:
  description: Files that this run changed.
  returned: success
  type: list
  elements: str
merged:
  description: Those of RV(updated) in which your edits were kept.
  returned: success
  type: list
  elements: str
removed:
  description: Files that are no longer generated, and were removed.
  returned: success
  type: list
  elements: str
breaking_changes:
  description: Fields and versions that were served and are now gone or of another type. Each is also a warning.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._base.module import run_module
from ..module_utils._operator.scaffold.api import ARGUMENT_SPEC, scaffold


def main() -> None:
    run_module(ARGUMENT_SPEC, scaffold)


if __name__ == "__main__":
    main()
