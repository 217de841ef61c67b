"""`--check --diff` for every role, and the documented tags."""

import json
import re

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import CONFIG_MAPS, NAMESPACES
from support.ansible_runs import ROOT

ROLES = sorted(path.name for path in (ROOT / "roles").iterdir())
OTHER_ROLES = {
    "charts_all": True,
    "operator_build_dest": "operator",
    "operator_build_language": "python",
    "operator_build_name": "tide-operator",
    "operator_build_domain": "example.com",
    "operator_build_apis": [{"group": "sea", "version": "v1", "kind": "Tide", "spec": {"height": {"type": "integer"}}}],
}


def play(*roles):
    return {"hosts": "localhost", "gather_facts": False, "roles": [f"seatrial.k8s.{role}" for role in roles]}


def changes(done):
    assert done.returncode == 0, done.stdout
    return int(re.findall(r"changed=(\d+)", done.stdout)[-1])


def contents(folder):
    return {path for path in folder.rglob("*") if not path.name.startswith("playbook-")}


@pytest.fixture
def existing(kubeconfig):
    names = [f"{role}_kubeconfig" for role in ROLES]
    return {"cluster_setup_provider": "existing", **dict.fromkeys(names, kubeconfig)}


@pytest.fixture
def bare(tmp_path):
    """The environment of a machine with an empty cache, no kubeconfig, no engine and no Helm."""
    return {
        "HOME": tmp_path / "home",
        "XDG_CACHE_HOME": None,
        "SEATRIAL_CACHE_DIR": tmp_path / "cache",
        "DOCKER_HOST": f"unix://{tmp_path}/no-engine",
        "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
    }


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.slow
def test_a_role_completes_on_a_bare_machine_and_downloads_nothing(role, repo, shop, bare, run_playbook, tmp_path):
    before = contents(repo)
    done = run_playbook([play(role)], "--check", "--diff", variables={**shop, **OTHER_ROLES}, cwd=repo, env=bare)
    assert done.returncode == 0, done.stdout
    assert not (tmp_path / "cache").exists()
    assert contents(repo) == before


@pytest.mark.slow
def test_the_roles_complete_after_a_cluster_that_would_be_created(repo, shop, run_playbook, namespace):
    variables = {**shop, **OTHER_ROLES, "cluster_setup_provider": "embedded", "cluster_setup_name": namespace}
    roles = sorted(ROLES, key=lambda role: role != "cluster_setup")
    done = run_playbook([play(*roles)], "--check", "--diff", variables=variables, cwd=repo)
    assert changes(done) and f"Cluster {namespace} would be created." in done.stdout


def test_with_a_cluster_no_role_changes_it(repo, shop, existing, run_playbook, kubectl, client, namespace):
    variables = {**shop, **OTHER_ROLES, **existing}
    (repo / "scenarios/note/scenario.yaml").write_text(
        json.dumps({"name": "Here", "namespace": namespace, "steps": [{"apply": "note.yaml"}]})
    )
    assert changes(run_playbook([play(*ROLES)], "--check", "--diff", variables=variables, cwd=repo))
    assert kubectl("-n", namespace, "get", "secret,deployment,pod", "-oname") == ""
    assert {item["metadata"]["name"] for item in client.list(CONFIG_MAPS, namespace)} <= {"kube-root-ca.crt"}


def test_later_roles_reach_the_cluster_that_cluster_setup_was_given(repo, shop, run_playbook, client):
    given = client.connection.as_kubeconfig()
    given.update({"current-context": "another", "contexts": [*given["contexts"], {"name": "another", "context": {}}]})
    options = {"provider": "existing", "kubeconfig": given, "context": client.connection.context}
    first = {"role": "seatrial.k8s.cluster_setup", **{f"cluster_setup_{key}": value for key, value in options.items()}}
    later = play("chart_install", "scenario_verify")
    variables = {**shop, "chart_install_stages": ["preflight"]}
    done = run_playbook([{**later, "roles": [first, *later["roles"]]}], "-vvv", variables=variables, cwd=repo)
    assert done.returncode == 0, done.stdout[-4000:]
    assert client.connection.user["client-key-data"] not in done.stdout


@pytest.mark.slow
def test_an_upgrade_is_predicted_and_shown_but_runs_no_hook(repo, shop, existing, run_playbook, client, namespace):
    def install(*options):
        return run_playbook([play("chart_install")], *options, variables={**shop, **existing}, cwd=repo)

    assert changes(install()) == 1
    assert changes(install("--check", "--diff")) == 0
    (repo / "values/shop values.yaml").write_text("greeting: Avast")
    predicted = install("--check", "--diff")
    assert changes(predicted) == 1
    assert re.search(r"^-.*Ahoy, sailor.*\n\+.*Avast, sailor", predicted.stdout, re.MULTILINE), predicted.stdout
    assert client.get(CONFIG_MAPS, "page", namespace)["data"]["index.html"] == "Ahoy, sailor"
    assert client.get(CONFIG_MAPS, "hook-1", namespace) and not client.get(CONFIG_MAPS, "hook-2", namespace)


@pytest.mark.parametrize(
    ("option", "installs", "runs_scenarios"),
    [
        ("--tags=chart_install", True, False),
        pytest.param("--tags=scenario_verify", False, True, marks=pytest.mark.slow),
        pytest.param("--skip-tags=scenario_verify", True, False, marks=pytest.mark.slow),
    ],
)
def test_a_tag_works_alone_and_the_trial_still_cleans_up(
    option, installs, runs_scenarios, repo, shop, existing, run_playbook, client, namespace
):
    done = run_playbook("seatrial.k8s.trial", option, variables={**shop, **existing}, cwd=repo)
    assert done.returncode == 0, done.stdout
    report = json.loads((repo / "reports/report.json").read_text())
    assert ("install" in [stage["name"] for stage in report["stages"] if stage["status"] == "passed"]) == installs
    assert bool(report["scenarios"]) == runs_scenarios
    assert client.get(CONFIG_MAPS, "page", namespace) is None
    assert client.get(NAMESPACES, namespace), "it was there before"


def test_a_trial_that_could_not_remove_its_cluster_does_not_start(repo, shop, existing, run_playbook):
    done = run_playbook("seatrial.k8s.trial", "--skip-tags=cluster_setup", variables={**shop, **existing}, cwd=repo)
    assert done.returncode == 2 and "A trial cannot skip the tag cluster_setup" in done.stdout, done.stdout
