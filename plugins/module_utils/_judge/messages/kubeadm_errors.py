# SPDX-License-Identifier: GPL-3.0-or-later
"""What kubeadm and the package managers say when they give up."""

from __future__ import annotations

from .matching import LOCALHOST, KnownError

CODES = {
    "kubeadm-preflight": "One of kubeadm's preflight checks failed.",
    "kubeadm-kubelet": "The kubelet or the control plane did not come up for kubeadm.",
    "kubeadm-token": "A node cannot join, because its token or the control plane's address is wrong.",
    "kubeadm-config": "kubeadm refuses its configuration, or cannot choose a setting for the host.",
    "node-packages": "apt or dnf cannot install a package.",
}

_CHECKS = (
    (
        r"Port-\d+",
        "Stop the program on that port. After an earlier attempt, `kubeadm reset` does so and wipes the node.",
    ),
    ("Swap", "Turn swap off with `swapoff -a` and in /etc/fstab, or set failSwapOn: false for the kubelet."),
    ("CRI", "Start the container runtime, and take cri out of disabled_plugins in /etc/containerd/config.toml."),
    (r"(?:File|Dir)Available[^\]]*", "An earlier attempt left this; `kubeadm reset` removes it with the node's state."),
    (r"FileContent[^\]]*", "Load the br_netfilter module, and set that sysctl to 1 in /etc/sysctl.d."),
    (r"FileExisting[^\]]*", "Install the missing program."),
    ("NumCPU|Mem", "Give the machine at least 2 CPUs and 1700 MB of memory."),
    ("IsPrivilegedUser", "Run kubeadm as root, with `become: true`."),
    ("ImagePull", "Let the node reach the registry, or pull from a mirror with --image-repository."),
    ("SystemVerification", "Boot a kernel with the options and cgroup controllers that the check names."),
    ("KubeletVersion", "Install a kubelet of the cluster's version."),
    (r"[^\]]+", "Fix the problem that the check reports, then run kubeadm again."),
)
PREFLIGHT = tuple(
    KnownError(
        "kubeadm-preflight",
        rf"\[ERROR (?P<check>{check})\]:? ?(?P<why>.*)",
        "Host/{check}",
        "kubeadm's preflight check {check} failed: {why}",
        fix,
    )
    for check, fix in _CHECKS
)

_JOIN = "Host/kubeadm join"

REFUSALS = (
    KnownError(
        "node-unreachable",
        r"(?:couldn't validate the identity of the API Server|cluster-info).*?https://(?P<address>[^/\s]+)/.*"
        r"(?P<why>no route to host|connection refused|i/o timeout|network is unreachable|no such host|"
        r"Client\.Timeout exceeded|request canceled|deadline exceeded)",
        "Host/{address}",
        "The joining node cannot reach the API server at {address}: {why}.",
        "Check that the control plane runs at that address, and that its firewall lets that port through.",
    ),
    KnownError(
        "kubeadm-token",
        r"none of the public keys .* are pinned|cluster CA found in cluster-info ConfigMap is invalid",
        _JOIN,
        "The control plane's CA is not the one that the join command names: it is another cluster, or was rebuilt.",
        "Check the address, and get a new command with `kubeadm token create --print-join-command`.",
    ),
    KnownError(
        "kubeadm-token",
        r"could not find a JWS signature|token id \S+ is invalid",
        _JOIN,
        "The cluster does not know the join token: it has expired, or is another cluster's.",
        "Get a new command with `kubeadm token create --print-join-command`.",
    ),
    KnownError(
        "kubeadm-token",
        r'Secret "kubeadm-certs" was not found|error decoding secret data with provided key',
        _JOIN,
        "The control plane's certificates cannot be fetched: their upload has expired, or the key is wrong.",
        "Upload them again with `kubeadm init phase upload-certs --upload-certs`, and join with the new key.",
    ),
    KnownError(
        "kubeadm-config",
        r'a Node with name "(?P<name>[^"]+)" and status "\w+" already exists',
        "Node/{name}",
        "The cluster already has a node named {name}.",
        "Give this host another node name, or delete that Node if its machine is gone.",
    ),
    KnownError(
        "kubeadm-config",
        r"cluster that doesn't have a stable controlPlaneEndpoint",
        _JOIN,
        "Another control plane node cannot join, because the cluster was built without a shared endpoint.",
        "Build the cluster again with an endpoint that leads to all of its control planes.",
    ),
    KnownError(
        "kubeadm-config",
        r"(?P<why>this version of kubeadm only supports .*|your configuration file uses an old API spec.*"
        r'|no kind "\w+" is registered for version "kube(?:adm|let|proxy)\.[^"]*")',
        LOCALHOST,
        "This kubeadm does not fit the Kubernetes version or the configuration: {why}",
        "Install the kubeadm of the Kubernetes version that is asked for.",
    ),
    KnownError(
        "kubeadm-config",
        r"(?P<why>found multiple CRI endpoints on the host|unable to select an IP from default routes"
        r'|no default routes found|cannot use "[^"]*" as the bind address)',
        LOCALHOST,
        "kubeadm cannot choose a setting for this host: {why}.",
        "Give the runtime's socket and the node's address explicitly.",
    ),
    KnownError(
        "kubeadm-config",
        r"(?P<why>\b(?:networking\.)?(?:podSubnet|serviceSubnet|nodeRegistration\.name): Invalid value.*)",
        LOCALHOST,
        "kubeadm refuses a setting: {why}",
        "Correct that network or name.",
    ),
    KnownError(
        "node-packages",
        r"(?P<why>Unable to locate package \S+|Version '[^']+' for '[^']+' was not found|No match for argument: \S+"
        r"|Package '[^']+' has no installation candidate|Unable to find a match: .*)",
        LOCALHOST,
        "The host's repositories lack a package: {why}.",
        "Add a repository that has it for this architecture and version, or supply the programs from a folder.",
    ),
    KnownError(
        "node-packages",
        r"(?P<why>E: Failed to fetch .*|Failed to download metadata for repo.*|NO_PUBKEY \w+|GPG check FAILED)",
        LOCALHOST,
        "The package manager cannot use a repository: {why}",
        "Check that the host can reach that repository and has its signing key, or supply the programs from a folder.",
    ),
    KnownError(
        "node-packages",
        r"(?P<why>Could not get lock /var/\S+.*|dpkg was interrupted)",
        LOCALHOST,
        "The package manager is busy, or was interrupted: {why}",
        "Wait for the other installation to end; after an interrupted one, run `dpkg --configure -a`.",
    ),
)

# These messages say only what did not happen. The cause is in one of the node's logs.
SYMPTOMS = (
    KnownError(
        "kubeadm-kubelet",
        r"kubelet isn't running or healthy|kubelet is not healthy"
        r"|error execution phase (?:wait-control-plane|kubelet-wait-bootstrap)",
        "Host/kubelet",
        "The kubelet or the control plane did not come up while kubeadm waited.",
        "Read `journalctl -u kubelet`. Usual causes are swap, and a cgroup driver that differs from the runtime's.",
    ),
    KnownError(
        "kubeadm-token",
        r"couldn't validate the identity of the API Server",
        _JOIN,
        "The node could not prove the control plane's identity: the join token has expired, or the address is wrong.",
        "Get a new command with `kubeadm token create --print-join-command`, and check that port 6443 is reachable.",
    ),
    KnownError(
        "node-etcd",
        r"etcd cluster is not healthy(?P<why>.*)",
        "Host/etcd",
        "etcd is not healthy on the other control planes{why}",
        "Open TCP 2379 and 2380 between the control planes, and remove etcd members whose hosts are gone.",
    ),
    KnownError(
        "node-pod-network",
        r"NetworkPluginNotReady",
        LOCALHOST,
        "The node is not Ready, because no network plugin has configured it.",
        "Check that the plugin's pods run on this node, and that it writes to the runtime's CNI folders.",
    ),
)
