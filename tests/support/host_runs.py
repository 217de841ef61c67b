"""Runs of the provider hosts, from what three test machines answered."""

import json
from dataclasses import replace

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.registry.lookup import Answer
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.hosts.layout import lay_out
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.hosts.preflight.api import judge
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.hosts.run import Run
from support.ansible_runs import ROOT

RECORDED = ROOT / "tests/unit/hosts/recorded"


def recorded(name, **given):
    """`fresh` has a full folder, `apt` one with the images' programs alone, `firewalls` has firewalld and ufw on."""
    run = Run.from_dict(json.loads((RECORDED / f"{name}.json").read_text()))
    run.given.update(given)
    return run


def facts(run, host):
    return run.outcomes["inspect"][host]["facts"]


def change_member(run, host, **changes):
    run.members = [replace(member, **changes) if member.host == host else member for member in run.members]


def judged(run, answer=None):
    """The findings, which the run keeps as after preflight. Registries give `answer` for every image."""
    answer = answer or Answer("not_checked", reason="it does not answer")
    findings, gaps = judge(lay_out(run), lambda images: dict.fromkeys(images, answer))
    run.judgement = {
        "findings": [finding.to_dict() for finding in findings],
        "gaps": [gap.to_dict() for gap in gaps],
        "ended": max(outcome["answered"] for outcome in run.outcomes["inspect"].values()),
    }
    return findings


def brief(findings):
    return [(finding.object.name, finding.code, finding.severity) for finding in findings]
