---
argument_specs:
  main:
    short_description: Create, inspect or remove a throwaway Kubernetes cluster
    description:
      - Runs M(seatrial.k8s.k8s_cluster), or M(seatrial.k8s.hosts_cluster) for the provider C(hosts), and leaves its result in C(cluster_setup_result).
      - The collection's other roles use that cluster unless they are given another.
    author: seatrial.k8s contributors
    options:
      cluster_setup_name:
        description: The cluster's name.
        type: str
        default: seatrial
      cluster_setup_state:
        description: Whether the cluster should be there. C(status) only reports.
        type: str
        choices: [present, absent, status]
        default: present
      cluster_setup_provider:
        description: >-
          What makes the cluster. C(existing) uses the connection variables, and changes nothing but to add
          C(cluster_setup_addons). C(hosts) runs kubeadm on the inventory.
        type: str
        choices: [auto, kind, embedded, existing, hosts]
        default: auto
      cluster_setup_lifetime:
        description: With C(run), a new cluster ends with the Ansible run at the latest.
        type: str
        choices: [kept, run]
        default: kept
      cluster_setup_replace:
        description: Whether a cluster of this name with other settings, or one that has stopped, is replaced by an empty one.
        type: bool
        default: false
      cluster_setup_force:
        description: Whether a cluster is removed even though another run may still be using it.
        type: bool
      cluster_setup_timeout:
        description: How long a new cluster may take, in seconds or as a Go duration.
        type: raw
        default: 5m
      cluster_setup_egress:
        description: Whether an embedded cluster can reach other machines. A new one can, unless this is false.
        type: bool
      cluster_setup_control_plane_only:
        description: Whether a new embedded cluster has no node, even for root. That is enough for dry runs.
        type: bool
      cluster_setup_api_port:
        description: The API server's port on 127.0.0.1.
        type: int
      cluster_setup_kubernetes_version:
        description: The Kubernetes version, in quotes, such as C("1.34").
        type: raw
      cluster_setup_node_image:
        description: The image of kind's nodes, or C(packages) for one that is built from packages.
        type: str
      cluster_setup_nodes:
        description: Groups of kind's nodes, each with C(role), C(count), C(labels) and C(taints).
        type: list
        elements: dict
      cluster_setup_port_mappings:
        description: Ports of the host that lead into a kind cluster, each with C(host_port) and C(container_port).
        type: list
        elements: dict
      cluster_setup_kind_config:
        description: Your own kind configuration, as a mapping or a file on the controller.
        type: raw
      cluster_setup_private_engine:
        description: Whether root may start a Docker engine for a kind cluster where none answers.
        type: bool
      cluster_setup_registry_mirrors:
        description: For each registry, the URLs of mirrors to try before it.
        type: dict
      cluster_setup_insecure_registries:
        description: Registries, as C(host:port), that speak plain HTTP.
        type: list
        elements: str
      cluster_setup_addons:
        description:
          - What charts commonly assume, of C(monitoring-crds), C(gateway-api-crds), C(cert-manager), C(metrics-server) and C(ingress-controller).
          - They are installed on an existing cluster too, and stay there. No object that exists is changed.
        type: list
        elements: str
      cluster_setup_images:
        description: Images to load from the container engine.
        type: list
        elements: str
      cluster_setup_image_archives:
        description: Image archives on the controller to load.
        type: list
        elements: path
      cluster_setup_remote_src:
        description: Whether the archives are on the task's host.
        type: bool
        default: false
      cluster_setup_allow_downloads:
        description: Whether missing programs may be downloaded. By default they may.
        type: bool
      cluster_setup_cache_dir:
        description: Where programs and clusters are kept.
        type: path
      cluster_setup_control_plane_group:
        description: The inventory group of the control-plane hosts.
        type: str
        default: control_plane
      cluster_setup_worker_group:
        description: The inventory group of the workers. A control-plane host takes pods if it is in it, or if it is empty.
        type: str
        default: workers
      cluster_setup_endpoint:
        description: The C(HOST[:PORT]) that leads to every control-plane host. Several of those need it.
        type: str
      cluster_setup_runtime:
        description: The CRI runtime of the hosts. C(containerd), the default, is installed; any other must be installed already.
        type: str
      cluster_setup_runtime_socket:
        description: The runtime's socket. Those of containerd, C(crio), C(isulad) and C(docker) are known.
        type: str
      cluster_setup_cgroup_driver:
        description: The kubelet's cgroup driver, which must match that of a runtime that is already installed.
        type: str
        choices: [systemd, cgroupfs]
      cluster_setup_pause_image:
        description: The image that holds a pod's namespaces. By default kubeadm's.
        type: str
      cluster_setup_proof_image:
        description: A busybox image for the pods that test the new cluster. By default one is assembled, or else C(busybox:1.36) is pulled.
        type: str
      cluster_setup_image_repository:
        description: Where Kubernetes' own images are. By default C(registry.k8s.io).
        type: str
      cluster_setup_pod_network:
        description: The IPv4 network of pods, of which each node gets a /24. By default C(10.244.0.0/16).
        type: str
      cluster_setup_service_network:
        description: The IPv4 network of Services. By default C(10.96.0.0/12).
        type: str
      cluster_setup_network_plugin:
        description: C(vxlan), which is built in and the default, or the path of another plugin's manifest.
        type: str
      cluster_setup_open_firewall:
        description: Whether the ports that the cluster needs are opened in an active firewalld or ufw.
        type: bool
        default: false
      cluster_setup_programs_dir:
        description: A folder on the controller with C(bin), C(cni) and C(images) under C(amd64), C(arm64) or C(riscv64).
        type: str
      cluster_setup_packages:
        description: Further apt or dnf packages for a host. It may differ from host to host.
        type: list
        elements: str
      cluster_setup_node_name:
        description: A host's name as a node, set in the inventory. By default its host name.
        type: str
      cluster_setup_node_address:
        description: The IPv4 address at which the other hosts reach a host, set in the inventory.
        type: str
      cluster_setup_architecture:
        description: The processor that a host is expected to have, set in the inventory.
        type: str
      cluster_setup_allow_incomplete:
        description: Whether the verdict C(incomplete) passes.
        type: bool
        default: false
      cluster_setup_kubeconfig:
        description: The existing cluster's kubeconfig, as a path or a dictionary. It needs the provider C(existing).
        type: raw
      cluster_setup_context:
        description: The context in that kubeconfig.
        type: str
      cluster_setup_host:
        description: The existing cluster's URL.
        type: str
      cluster_setup_api_key:
        description: A bearer token for the existing cluster.
        type: str
        no_log: true
      cluster_setup_ca_cert:
        description: The CA certificate of the existing cluster.
        type: path
      cluster_setup_client_cert:
        description: A client certificate for the existing cluster.
        type: path
      cluster_setup_client_key:
        description: The key of C(cluster_setup_client_cert).
        type: path
      cluster_setup_validate_certs:
        description: Whether to verify the API server's certificate.
        type: bool
      cluster_setup_proxy:
        description: The URL of an HTTP or SOCKS proxy to the API server.
        type: str
      cluster_setup_no_proxy:
        description: Hosts to reach without that proxy.
        type: str
      cluster_setup_impersonate_user:
        description: A user to act as.
        type: str
      cluster_setup_impersonate_groups:
        description: Groups to act as.
        type: list
        elements: str
      cluster_setup_fail_on:
        description: With V(warning) a warning fails the role too, and with V(never) nothing does. By default V(error).
        type: str
        choices: [error, warning, never]
      cluster_setup_fail:
        description: Whether an error fails the play. Otherwise the result has the verdict C(failed).
        type: bool
        default: true
