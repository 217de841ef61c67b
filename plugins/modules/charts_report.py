# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: charts_report
short_description: Write the summary of a chart repository's cases
description:
  - Merges what hosts or shards ran into C(report.md), C(report.html), C(junit.xml) and C(report.json), on the
    controller. Each case links to its own report.
  - On GitHub Actions it also writes the job summary, and annotates the file that each finding points at.
  - The task does not fail on a bad verdict; M(seatrial.k8s.conclude) does that.
author: seatrial.k8s contributors
version_added: 1.1.0
options:
  results:
    description:
      - Registered results of M(seatrial.k8s.charts_verify).
      - The result of any failed task fails the summary with its message.
    type: list
    elements: dict
  sources:
    description: The report folders of shards, in place of O(results). A shard that is missing makes it incomplete.
    type: list
    elements: str
  dest:
    description:
      - The folder to write to. A relative path starts at the playbook, and in this collection's playbooks where
        the command was typed.
      - The reports of cases that only the summary being replaced lists are removed.
    type: str
    default: reports
  title:
    description: The summary's title.
    type: str
    default: charts
  language:
    description: The language of headings, labels and verdicts. Findings stay in English.
    type: str
    choices: [en, zh]
    default: en
attributes:
  check_mode:
    description: Writes nothing.
    support: full
"""

EXAMPLES = r"""
- name: Merge the reports of two CI jobs
  seatrial.k8s.charts_report:
    sources: [artifacts/shard-1, artifacts/shard-2]
    dest: artifacts
"""

RETURN = r"""
verdict:
  description: The worst verdict among the cases and hosts.
  type: str
  returned: success
  choices: [passed, failed, incomplete]
cases:
  description: The cases of M(seatrial.k8s.charts_verify), worst first. Each C(report) starts at O(dest).
  type: list
  elements: dict
  returned: success
findings:
  description: The errors and warnings, each with its C(case), C(host) and C(location) in the repository.
  type: list
  elements: dict
  returned: success
not_checked:
  description: What could not be checked, as C(what) and C(reason), with its C(case) and C(host).
  type: list
  elements: dict
  returned: success
files:
  description: The paths of the files, by the keys C(markdown), C(html), C(junit) and C(json).
  type: dict
  returned: success
text:
  description: The findings, the verdict and the paths, for a terminal.
  type: str
  returned: success
"""
