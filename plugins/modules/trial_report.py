# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: trial_report
short_description: Write a trial's report as Markdown, HTML, JUnit and JSON
description:
  - Merges results into C(report.md), C(report.html), C(junit.xml) and C(report.json), on the controller.
  - The four files are replaced together or not at all. The Markdown fits a pull request comment.
  - The task does not fail on a bad verdict; M(seatrial.k8s.conclude) does that.
author: seatrial.k8s contributors
version_added: 1.0.0
options:
  results:
    description:
      - Registered results of M(seatrial.k8s.helm_verify), M(seatrial.k8s.k8s_scenario), M(seatrial.k8s.k8s_diagnose)
        or their roles, in the order in which they ran.
      - The result of any failed task fails the report with its message. That of a skipped task is ignored.
    type: list
    elements: dict
  source:
    description: A stored C(report.json) to make the four files from again, in place of O(results).
    type: str
  cluster:
    description:
      - The result of M(seatrial.k8s.k8s_cluster).
      - An added key C(outcome), one of V(removed), V(kept), V(found) or V(left), says what became of the cluster.
    type: dict
    default: {}
  dest:
    description:
      - The folder to write to. A relative path starts at the playbook, and in this collection's playbooks where
        the command was typed.
      - In a play with several hosts, each gets a folder of its name inside, unless the path already holds that name.
    type: str
    default: reports
  title:
    description: The report's title. By default the chart's name and version.
    type: str
  notes:
    description: The author's notes for a reviewer, shown as plain text below the stages.
    type: str
    version_added: 1.2.0
  language:
    description: The language of headings, labels and verdicts, by default V(en). Findings stay in English.
    type: str
    choices: [en, zh]
  command:
    description:
      - The command that repeats the run.
      - By default this run's command line, with the value of any extra variable that could be secret left out.
    type: str
attributes:
  check_mode:
    description: Writes nothing, and says whether it would.
    support: full
"""

EXAMPLES = r"""
- name: Write the report
  seatrial.k8s.trial_report:
    results: ["{{ chart_install_result }}", "{{ scenario_verify_result }}"]
    dest: reports

- name: Make a Chinese report from a stored one
  seatrial.k8s.trial_report:
    source: reports/report.json
    dest: reports/zh
    language: zh
"""

RETURN = r"""
verdict:
  description: The worst verdict among the results.
  type: str
  returned: success
  choices: [passed, failed, incomplete]
files:
  description: The paths of the files, by the keys C(markdown), C(html), C(junit) and C(json).
  type: dict
  returned: success
findings:
  description: The findings of all results, worst first.
  type: list
  elements: dict
  returned: success
not_checked:
  description: What could not be checked, as C(what) and C(reason).
  type: list
  elements: dict
  returned: success
text:
  description: The findings, the verdict and the paths, for a terminal.
  type: str
  returned: success
"""
