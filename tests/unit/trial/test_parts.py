import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._trial.cases.retry import from_first_try
from ansible_collections.seatrial.k8s.plugins.plugin_utils._roles.operator import tried_custom_resource
from ansible_collections.seatrial.k8s.plugins.plugin_utils._roles.parts import NOT_RUN, Tolerance, first_failure

PASSED = {"verdict": "passed"}
FAILED = {"verdict": "failed", "msg": "It is broken."}
INCOMPLETE = {"verdict": "incomplete", "not_checked": [{"what": "images", "reason": "no registry"}]}
WARNED = {**PASSED, "findings": [{"code": "a", "severity": "warning", "summary": "Hm.", "fix": {"description": ""}}]}
STRICT, NEVER, ALLOWING = Tolerance(), Tolerance("never"), Tolerance(allow_incomplete=True)


@pytest.mark.parametrize(
    ("result", "own", "other", "whole", "fails"),
    [
        (FAILED, STRICT, NEVER, STRICT, True),
        (FAILED, NEVER, STRICT, STRICT, False),
        (FAILED, STRICT, STRICT, NEVER, False),
        (FAILED, ALLOWING, ALLOWING, ALLOWING, True),
        ({**FAILED, "failed": True}, NEVER, NEVER, STRICT, True),
        (INCOMPLETE, STRICT, ALLOWING, STRICT, True),
        (INCOMPLETE, STRICT, NEVER, STRICT, True),
        (INCOMPLETE, ALLOWING, STRICT, STRICT, False),
        (INCOMPLETE, STRICT, STRICT, ALLOWING, False),
        (WARNED, STRICT, Tolerance("warning"), STRICT, False),
        (WARNED, Tolerance("warning"), NEVER, STRICT, True),
        (WARNED, STRICT, STRICT, Tolerance("warning"), True),
        (NOT_RUN, STRICT, STRICT, STRICT, False),
    ],
)
def test_a_roles_options_judge_only_its_own_part(result, own, other, whole, fails):
    assert bool(first_failure([(PASSED, other), (result, own)], whole)) == fails


def test_a_failure_is_told_before_a_gap():
    assert first_failure([(INCOMPLETE, STRICT), (FAILED, STRICT)], STRICT) == "It is broken."


@pytest.mark.parametrize(
    ("crds", "kinds", "tried"),
    [
        (["caches.cache.example.com"], None, False),
        (["caches.cache.example.com"], ["ConfigMap", "Deployment.apps"], False),
        (["caches.cache.example.com"], ["Certificate.cert-manager.io"], False),
        (["caches.cache.example.com"], ["Cache.cache.example.com"], True),
        ([], None, False),
        ([], ["ConfigMap"], True),
    ],
)
def test_whether_an_operator_was_tried(crds, kinds, tried):
    result = {"inventory": {"objects": [{"kind": "CustomResourceDefinition", "name": name} for name in crds]}}
    if kinds:
        result["scenarios"] = [{"kinds": kinds}]
    assert tried_custom_resource(result) == tried


def test_a_second_try_keeps_the_errors_and_restarts_of_the_first():
    first = [("probe-kills", "error"), ("quota-exceeded", "error"), ("container-restarted", "warning"), ("x", "info")]
    kept = from_first_try([{"code": code, "severity": severity, "summary": "It did."} for code, severity in first])
    assert [finding["severity"] for finding in kept] == ["warning", "info", "warning"]
    assert all("tried again" in finding["summary"] and "It did." in finding["summary"] for finding in kept)
