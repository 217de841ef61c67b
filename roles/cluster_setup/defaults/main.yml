---
# meta/argument_specs.yml describes these, and the variables that have no default.
cluster_setup_name: seatrial
cluster_setup_state: present
cluster_setup_provider: auto
cluster_setup_lifetime: kept
cluster_setup_replace: false
cluster_setup_timeout: 5m
cluster_setup_remote_src: false
cluster_setup_fail: true
cluster_setup_allow_incomplete: false
cluster_setup_control_plane_group: control_plane
cluster_setup_worker_group: workers
cluster_setup_open_firewall: false
