"""operator_verify names a bug for each of its checks in our own operators. A resource's label switches one on."""

import uuid
from pathlib import Path

import pytest
import yaml

from ansible_collections.seatrial.k8s.plugins.module_utils._operator.verify.task import verify_operator, verify_upgrade
from support.operators import edit, installed, memcached, scaffold
from support.toy_operator import request_for

pytestmark = pytest.mark.slow

PLANTED = Path(__file__).parents[2] / "support/planted_bugs"
BUGS = {
    "crashes": ("converges", "operator-does-not-converge"),
    "loops": ("quiet_when_idle", "operator-not-quiet"),
    "needs-greeting": ("takes_the_least", "operator-needs-optional-field"),
    "ignores-memory": ("follows_the_spec", "operator-ignores-change"),
    "stops-when-ready": ("restores_its_children", "operator-does-not-restore"),
    "always-ready": ("tells_the_truth", "operator-false-ready"),
    "stays-failed": ("recovers", "operator-does-not-recover"),
    "stamps-pods": ("survives_a_restart", "operator-restart-disturbs"),
    "no-owner": ("cleans_up", "operator-leaves-children"),
}


@pytest.fixture(scope="module", params=["go", "python"])
def operator(request, kubeconfig, tmp_path_factory):
    name = f"op-{uuid.uuid4().hex[:8]}"
    dest, declaration = tmp_path_factory.mktemp("planted") / name, memcached(request.param)
    (api,) = declaration["apis"]
    api["spec"]["greeting"] = {"type": "string"}
    api["workload"]["env"].append({"name": "GREETING", "from_spec": "greeting"})
    scaffold(dest, {**declaration, "name": name, "domain": f"{name}.example.com"})
    if request.param == "go":
        edit(dest / "internal/controller/memcached_controller.go", ") sync(", ") syncWell(")
        (dest / "internal/controller/bugs.go").write_text((PLANTED / "bugs.go.txt").read_text())
    else:
        (controller,) = dest.glob("*/controllers/*memcached*.py")
        edit(controller, "def sync(", "def sync_well(")
        controller.write_text(controller.read_text() + (PLANTED / "bugs.py.txt").read_text())
    with installed(dest, kubeconfig) as built:
        yield built


def request_with(bug, operator, **options):
    sample = yaml.safe_load(next(Path(operator["dest"]).glob("config/samples/*memcached.yaml")).read_text())
    sample["metadata"]["labels"] = {"bug": bug}
    sample["spec"]["greeting"] = "hello"
    return request_for(resources=[sample], **options)


def codes(result):
    return {finding["code"] for finding in result["findings"] if finding["severity"] != "info"}


def test_the_sound_operator_draws_nothing(operator, kubeconfig):
    result = verify_operator(request_with("", operator, kubeconfig=kubeconfig))
    assert (result["verdict"], codes(result)) == ("passed", set()), result["text"]
    assert [check["name"] for check in result["checks"] if check["status"] != "passed"] == ["upgrades"]


@pytest.mark.parametrize("bug", BUGS)
def test_a_bug_is_named(operator, kubeconfig, bug):
    check, code = BUGS[bug]
    result = verify_operator(request_with(bug, operator, kubeconfig=kubeconfig, checks=[check], timeout="20s"))
    assert [entry["name"] for entry in result["checks"] if entry["status"] == "failed"] == [check], result["text"]
    assert code in codes(result), result["text"]


def test_a_change_that_the_restarted_operator_misses_is_named(operator, kubeconfig):
    checks = ["follows_the_spec", "survives_a_restart"]
    result = verify_operator(
        request_with("ignores-older", operator, kubeconfig=kubeconfig, checks=checks, timeout="20s")
    )
    assert codes(result) == {"operator-restart-disturbs"}, result["text"]


@pytest.mark.parametrize(("bug", "found"), [("", set()), ("ignores-older", {"operator-upgrade-breaks-resource"})])
def test_a_resource_of_the_earlier_operator_is_still_reconciled(operator, kubeconfig, kubectl, bug, found):
    def replace_operator():
        kubectl("rollout", "restart", "-n", operator["name"], "deployment")
        return kubectl("rollout", "status", "-n", operator["name"], "deployment")

    request = request_with(bug, operator, kubeconfig=kubeconfig, timeout="20s")
    result = verify_upgrade(request, replace_operator).to_dict()
    assert (codes(result), result["not_checked"]) == (found, []), result["text"]
