---
requires_ansible: ">=2.16.0"
plugin_routing:
  action:
    helm: {redirect: seatrial.k8s.helm_verify}
  modules:
    helm: {redirect: seatrial.k8s.helm_verify}
action_groups:
  k8s:
    - charts_verify
    - helm_verify
    - k8s_cluster
    - k8s_diagnose
    - k8s_scenario
    - operator_verify
