"""Role variables become module options, and one function chooses the cluster."""

from types import SimpleNamespace

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.plugin_utils._role_options import (
    CLUSTER_OPTIONS,
    NO_CLUSTER,
    RoleVariables,
)

IN_A_TRIAL = {"ansible_role_name": "seatrial.k8s.cluster_setup", "ansible_parent_role_names": ["seatrial.k8s.trial"]}


def given(**variables):
    return RoleVariables(variables, SimpleNamespace(template=lambda value: value))


def test_options_come_from_variables_then_the_spec_then_module_defaults():
    variables = given(chart_install_timeout="1m", chart_install_fail=False, chart_install_nonsense=1)
    options = variables.options("chart_install", "helm_verify", {"timeout": "9m", "settle": 3, "kube_context": "a"})
    assert options.pop("stages")[0] == "lint"
    assert options == {"timeout": "1m", "settle": 3, "context": "a"}


def test_a_variable_wins_over_a_module_default_under_an_alias():
    options = given(chart_install_context="b").options("chart_install", "helm_verify", {"kube_context": "a"})
    assert options["context"] == "b" and "kube_context" not in options


@pytest.mark.parametrize(("alias", "name"), [("kube_context", "context"), ("values", "release_values")])
def test_a_variable_that_is_named_after_an_alias_is_not_ignored(alias, name):
    variables = {f"chart_install_{alias}": "a", "chart_install_state": "present"}
    with pytest.raises(SeatrialError, match=f"Name it chart_install_{name}"):
        given(**variables).options("chart_install", "helm_verify", {})
    assert given(**variables, **{f"chart_install_{name}": "a"}).options("chart_install", "helm_verify", {})[name] == "a"


def test_a_variable_cannot_set_an_internal_option():
    assert "controller" not in given(cluster_setup_controller={}).options("cluster_setup", "k8s_cluster", {})


def test_an_omitted_value_is_left_out_before_ansible_core_2_19():
    variables = given(omit="token", chart_install_timeout="token", chart_install_release_values={"a": "token", "b": 1})
    assert variables.of("chart_install", ["timeout", "release_values"]) == {"release_values": {"b": 1}}


@pytest.mark.parametrize(
    ("variables", "defaults", "expected"),
    [
        ({}, {"kubeconfig": "d"}, {"kubeconfig": "d"}),
        ({"chart_install_context": "c"}, {"kubeconfig": "d"}, {"kubeconfig": "d", "context": "c"}),
        ({"chart_install_context": "c"}, {"host": "h", "api_key": "k", "proxy": "p"}, {"context": "c", "proxy": "p"}),
        ({"cluster_setup_context": "c"}, {}, {"context": "c"}),
        ({"cluster_setup_context": "c", "chart_install_kubeconfig": "k"}, {}, {"kubeconfig": "k"}),
        ({"_cluster_setup_connection": {"kubeconfig": "s"}}, {"kubeconfig": "d"}, {"kubeconfig": "s"}),
        ({"_cluster_setup_connection": {"kubeconfig": "s"}, "chart_install_kubeconfig": ""}, {}, {"kubeconfig": "s"}),
        ({"_cluster_setup_connection": {"kubeconfig": "s"}, "chart_install_host": "h"}, {}, {"host": "h"}),
        ({"scenario_verify_context": "c"}, {}, {}),
        ({"scenario_verify_context": "c", **IN_A_TRIAL}, {}, {"context": "c"}),
        ({"trial_context": "c", "cluster_setup_context": "c", **IN_A_TRIAL}, {}, {"context": "c"}),
    ],
)
def test_the_order_of_the_connection(variables, defaults, expected):
    assert given(**variables).connection("chart_install", defaults) == expected


@pytest.mark.parametrize("role", ["trial", "charts", "operator_build", "diagnose"])
def test_contradicting_variables_are_refused_without_their_values(role):
    with pytest.raises(SeatrialError, match="cluster_setup_api_key and chart_install_api_key differ") as refusal:
        given(cluster_setup_api_key="first-token", chart_install_api_key="other-token").connection(role)
    assert "token" not in str(refusal.value)


@pytest.mark.parametrize("name", CLUSTER_OPTIONS)
@pytest.mark.parametrize("role", ["cluster_setup", "chart_install", "scenario_verify"])
def test_a_variable_for_an_existing_cluster_is_refused_for_a_new_one(role, name):
    variables = {f"{role}_{name}": "x", **IN_A_TRIAL}
    given(**variables, cluster_setup_provider="existing").refuse_unused_connection()
    with pytest.raises(SeatrialError, match=f"{role}_{name} is for a cluster that already exists"):
        given(**variables).refuse_unused_connection()


def test_a_role_that_runs_alone_may_have_another_cluster_but_is_told_of_the_others():
    variables = given(chart_install_kubeconfig="k")
    variables.refuse_unused_connection()
    assert variables.other_roles_clusters("scenario_verify") == ["chart_install_kubeconfig"]


def test_a_new_cluster_keeps_the_impersonation_and_leaves_no_room_for_the_environment():
    result = {"kubeconfig": "k", "context": "c"}
    connection = given(cluster_setup_result=result, cluster_setup_impersonate_user="u").connection_after_cluster_setup()
    assert {**result, "impersonate_user": "u", "host": "", "api_key": ""}.items() <= connection.items()


def test_after_a_failed_cluster_setup_no_role_reaches_the_users_own_cluster():
    assert given(cluster_setup_result={"msg": "no"}).connection_after_cluster_setup()["kubeconfig"] == NO_CLUSTER
