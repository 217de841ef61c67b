# SPDX-License-Identifier: GPL-3.0-or-later
"""What the kubelet, the runtime and the control plane log when they fail. Causes come before effects."""

from __future__ import annotations

from .matching import LOCALHOST, KnownError

CODES = {
    "node-limit": "A host has too few inotify instances or watches.",
    "node-cgroups": "A host's cgroups, or the cgroup driver, do not suit the kubelet or the runtime.",
    "node-swap": "The kubelet refuses to run with swap on.",
    "node-kernel": "The kernel lacks a feature, or a setting cannot be written.",
    "node-runtime": "The container runtime does not answer, or cannot start containers.",
    "node-wrong-architecture": "A program or image is for another architecture than the host's.",
    "node-pause-image": "The pause image cannot be pulled, or its process exits at once.",
    "node-image-pull": "A node's runtime cannot pull an image.",
    "node-setting-rejected": "The kubelet, the runtime or a part of the control plane refuses a flag or setting.",
    "node-port-in-use": "A program cannot listen on its port.",
    "node-address": "A program is set to listen on an address that the host does not have.",
    "node-unreachable": "A node cannot reach another's port.",
    "node-certificate": (
        "A node does not accept a certificate, because a clock is wrong or the certificate is another cluster's."
    ),
    "node-etcd": "etcd has another cluster's data, is full, or lacks its peers.",
    "node-pod-network": "The network plugin or cluster DNS does not work on a node.",
    "node-program-failed": "A program of the node stops for a reason that no rule knows; the finding quotes it.",
    "disk-full": "A disk is full.",
}

_KUBELET, _RUNTIME, _ETCD = "Host/kubelet", "Host/container runtime", "Host/etcd"
_NO_PULL = r"(?:failed to get sandbox image|creating pod sandbox.*initializing source) \"?(?P<image>[^\s\"]+)\"?"

HOST_LIMITS = (
    KnownError(
        "node-limit",
        r"(?i)(?:inotify|fsnotify).*too many open files|manager object: too many open",
        LOCALHOST,
        "The host has too few inotify instances for another node ({said}).",
        "Remove other clusters, or raise the limit there with `sysctl fs.inotify.max_user_instances=512`.",
    ),
    KnownError(
        "node-limit",
        r"(?i)inotify.*no space left on device|inotify watch limit reached",
        LOCALHOST,
        "The host has too few inotify watches for another node ({said}).",
        "Raise the limit there with `sysctl fs.inotify.max_user_watches=524288`.",
    ),
    KnownError(
        "node-cgroups",
        r"not run on a host using cgroup v1|Detected (?:unsupported legacy cgroup|cgroup v1 hierarchy)",
        LOCALHOST,
        "The node refuses cgroup v1, which the host uses ({said}).",
        "Choose kubernetes_version 1.34 or older, or boot that host with cgroup v2.",
        final_after=1,
    ),
    KnownError(
        "disk-full",
        r"[Nn]o space left on device",
        LOCALHOST,
        "A disk is full ({said}).",
        "Free space, for example in the image and build caches, or with `docker system prune`.",
    ),
)

_KUBELET_ERRORS = (
    KnownError(
        "node-swap",
        r"[Rr]unning with swap on is not supported",
        _KUBELET,
        "The kubelet refuses to run, because swap is on.",
        "Turn swap off with `swapoff -a` and in /etc/fstab, or set failSwapOn: false for the kubelet.",
        final_after=1,
    ),
    KnownError(
        "node-cgroups",
        r"Following Cgroup subsystem not mounted: (?P<names>\[[^\]]*\])",
        _KUBELET,
        "The kubelet needs the cgroup controllers {names}, which the host has not mounted.",
        "Enable them on the kernel's command line, as with cgroup_enable=memory, and reboot.",
        final_after=1,
    ),
    KnownError(
        "node-kernel",
        r"Failed to start ContainerManager.*?(?P<why>open /proc/sys/[^,\"]+|invalid kernel flag[^\"]*)",
        _KUBELET,
        "The kubelet cannot give a kernel setting the value that it needs: {why}.",
        "Set it on the machine; in a container, turn on the kubelet's KubeletInUserNamespace feature gate.",
        final_after=1,
    ),
    KnownError(
        "node-setting-rejected",
        r"(?:failed to (?:parse kubelet flag|validate kubelet (?:configuration, error|flags))"
        r"|failed to set feature gates from [^:]*): (?P<why>[^\"]*?)(?:, path: &.*|\"|$)",
        _KUBELET,
        "The kubelet refuses a setting: {why}.",
        "Correct or remove it; look in /etc/default/kubelet, /etc/sysconfig/kubelet and the unit's drop-ins too.",
        final_after=1,
    ),
)

_RUNTIME_ERRORS = (
    KnownError(
        "node-setting-rejected",
        r"^containerd: (?P<why>failed to load TOML.*)",
        _RUNTIME,
        "containerd refuses its configuration: {why}",
        "Correct that file, then restart containerd.",
        final_after=1,
    ),
    KnownError(
        "node-runtime",
        r"unknown service runtime\.v1\.(?:Runtime|Image)Service",
        _RUNTIME,
        "The container runtime answers, but does not serve CRI v1: its CRI plugin is off, or it is too old.",
        "Take cri out of disabled_plugins in /etc/containerd/config.toml, or upgrade the runtime; then restart it.",
        final_after=2,
    ),
    KnownError(
        "node-runtime",
        r"validate CRI v1 \w+ API for endpoint \"(?P<socket>[^\"]+)\".*: (?P<why>[^:\"]+)",
        _RUNTIME,
        "The container runtime does not answer at {socket}: {why}.",
        "Start the runtime, or name the socket that it listens on.",
    ),
    KnownError(
        "node-cgroups",
        r"expected cgroupsPath to be of format|kubelet cgroup driver: \"\w+\" is different from"
        r"|cri-o configured with \w+ cgroup manager",
        _RUNTIME,
        "The kubelet and the container runtime use different cgroup drivers.",
        "Give both the same one: cgroupDriver for the kubelet, and SystemdCgroup for containerd.",
        final_after=1,
    ),
    KnownError(
        "node-runtime",
        r"OCI runtime create failed.*exec: \"(?P<name>runc|crun)\": executable file not found"
        r"|binary not installed \"(?P<shim>containerd-shim[^\"]*)\"",
        _RUNTIME,
        "The container runtime cannot start containers, because {name}{shim} is not on its PATH.",
        "Install {name}{shim} on the host.",
        final_after=1,
    ),
    KnownError(
        "node-kernel",
        r"failed to mount rootfs component.*overlay.*: (?P<why>invalid argument|no such device)",
        _RUNTIME,
        "The container runtime cannot mount an overlay file system: {why}.",
        "Load the overlay module, and keep the runtime's folder on a file system such as ext4 or xfs.",
        final_after=3,
    ),
    KnownError(
        "node-runtime",
        r"can't get final child's PID from pipe: EOF|failed to update /proc/self/oom_score_adj",
        _RUNTIME,
        "runc dies as it starts a container, as it does where it may not lower a process's OOM score.",
        "Where the host is itself a container, set restrict_oom_score_adj = true for containerd.",
        likely=True,
        final_after=12,
    ),
)

_IMAGE_ERRORS = (
    KnownError(
        "node-wrong-architecture",
        r"no match for platform in manifest|no image found in (?:manifest list|image index) for architecture"
        r"|no matching manifest for linux/",
        LOCALHOST,
        "An image has no build for this host's architecture: {said}",
        "Name an image that is published for this architecture, or have the images assembled from programs.",
        final_after=1,
    ),
    KnownError(
        "node-wrong-architecture",
        r"[Ee]xec format error|cannot execute binary file",
        LOCALHOST,
        "A program is built for another architecture than the host's: {said}",
        "Use programs and images, the pause image among them, for the architecture that `uname -m` gives.",
        final_after=1,
    ),
    KnownError(
        "node-program-failed",
        r"^exec (?P<path>/\S+): no such file or directory",
        LOCALHOST,
        "{path} is in its image but cannot start, because its loader or interpreter is not.",
        "Use a static build of that program, or an image with the C library that it was built for.",
        final_after=1,
    ),
    KnownError(
        "node-pause-image",
        rf"{_NO_PULL}.*(?:server gave HTTP response to HTTPS client|does not look like a TLS handshake)",
        _RUNTIME,
        "The pause image {image} cannot be pulled, because its registry speaks plain HTTP; so no pod can start.",
        "List that registry among the insecure registries.",
        final_after=1,
    ),
    KnownError(
        "node-pause-image",
        rf"{_NO_PULL}.*(?:\": |request: )(?P<why>[^\"]+)",
        _RUNTIME,
        "The pause image {image} cannot be pulled, so no pod can start: {why}",
        "Set the runtime's pause image to one that this host can pull, or load that image on the host.",
        final_after=24,
    ),
    # The pause container's own output is thrown away, so its "exec format error" is in no log.
    KnownError(
        "node-pause-image",
        r"namespace path: lstat /proc/\d+/ns/\w+: no such file|sandbox container \"\w+\" is not running",
        _RUNTIME,
        "Each pod's pause container exits at once, as it does when the pause image is for another architecture.",
        "Set the runtime's pause image to one that is built for the architecture that `uname -m` gives.",
        likely=True,
        final_after=12,
    ),
    KnownError(
        "node-image-pull",
        r"[Ff]ailed to pull (?:and unpack )?image \"(?P<image>[^\"]+)\".*(?:\": |request: )(?P<why>[^\"]+)",
        _RUNTIME,
        "The image {image} cannot be pulled: {why}",
        "Let the host reach that registry, or name a mirror or image repository; list one with plain HTTP as insecure.",
    ),
)

_CONTROL_PLANE_ERRORS = (
    KnownError(
        "node-port-in-use",
        r"listen (?:tcp|udp)[46]? (?P<address>\S*:\d+): bind: address already in use",
        LOCALHOST,
        "The port {address} is already in use.",
        "Stop the program that listens there; `ss -lntup` names it.",
        final_after=2,
    ),
    KnownError(
        "node-address",
        r"listen (?:tcp|udp)[46]? (?P<address>\S+):\d+: bind: cannot assign requested address",
        LOCALHOST,
        "A component of the node is set to listen on {address}, which is not an address of this host.",
        "Give the node an address that `ip address` lists there.",
        final_after=1,
    ),
    KnownError(
        "node-etcd",
        r"(?P<why>member \w+ has already been bootstrapped|cluster ID mismatch|member count is unequal"
        r"|member has been permanently removed)",
        _ETCD,
        "etcd's data or members belong to an earlier cluster: {why}.",
        "Remove this host's member from etcd and reset the host, which empties /var/lib/etcd; then join again.",
    ),
    KnownError(
        "node-etcd",
        r"mvcc: database space exceeded",
        _ETCD,
        "etcd has reached its size limit, and refuses writes.",
        "Compact and defragment it, then run `etcdctl alarm disarm`.",
    ),
    KnownError(
        "node-wrong-architecture",
        r"etcd on unsupported platform without|since ETCD_UNSUPPORTED_ARCH is not set",
        _ETCD,
        "etcd refuses to run on this architecture.",
        "Set ETCD_UNSUPPORTED_ARCH to the architecture's name, such as riscv64, in etcd's environment.",
        final_after=1,
    ),
)

_NETWORK_ERRORS = (
    KnownError(
        "node-kernel",
        r"open /proc/sys/net/netfilter/nf_conntrack_max: (?P<why>[a-z -]+)",
        "Host/kube-proxy",
        "kube-proxy cannot set nf_conntrack_max: {why}.",
        "Load the nf_conntrack module; where the host is a container, set conntrack.maxPerCore to 0.",
    ),
    KnownError(
        "node-pod-network",
        r"failed to find plugin \"(?P<name>[^\"]+)\" in path (?P<folders>\[[^\]]*\])",
        _RUNTIME,
        "The CNI plugin {name} is not in {folders}, so pods get no network.",
        "Install the CNI plugins there, or point the runtime at the folder that has them.",
    ),
    KnownError(
        "node-pod-network",
        r"(?P<why>\"?[\w.-]+\"? already has an IP address different from [\d./]+|no IP addresses available in range)",
        _RUNTIME,
        "The network plugin finds leftovers of an earlier cluster: {why}.",
        "Delete that bridge and the leases in /var/lib/cni.",
    ),
    KnownError(
        "node-pod-network",
        r"plugin/loop: Loop \(",
        "Host/coredns",
        "CoreDNS forwards to itself, because the host's resolver is on its loopback address.",
        "Set the kubelet's resolvConf to a file with the real name servers, such as /run/systemd/resolve/resolv.conf.",
    ),
)

_KUBELET_STOPS = KnownError(
    "node-program-failed",
    r"(?:failed to run Kubelet: |Failed to start ContainerManager\W+(?:err=\")?)(?P<why>.*?)\"?$",
    _KUBELET,
    "The kubelet stops: {why}",
    "Fix the error that it reports. `journalctl -u kubelet` has the whole log.",
)

CAUSES = (
    *(*HOST_LIMITS, *_KUBELET_ERRORS, *_RUNTIME_ERRORS),
    *(*_IMAGE_ERRORS, *_CONTROL_PLANE_ERRORS, *_NETWORK_ERRORS, _KUBELET_STOPS),
)

# Clients print these too, and a healthy node may do so briefly. They count only when no other entry matches.
AMBIGUOUS = (
    KnownError(
        "node-certificate",
        r"x509: certificate has expired or is not yet valid(?P<why>[^\"]*)",
        LOCALHOST,
        "A certificate is not valid at this host's time{why}",
        "Set the clocks of all hosts; if they are right, renew the certificates.",
    ),
    KnownError(
        "node-certificate",
        r"x509: (?P<why>certificate signed by unknown authority|certificate is valid for [^\"]*)",
        LOCALHOST,
        "The node does not accept a server's certificate: {why}.",
        "Remove the credentials that an earlier cluster left, and use an address that the certificate names.",
        likely=True,
    ),
    KnownError(
        "node-unreachable",
        r"dial tcp (?P<address>\S+:\d+): (?:connect|getsockopt): no route to host",
        "Host/{address}",
        "{address} cannot be reached: no route to host, which is also how firewalld refuses a port.",
        "Check that the host is up, and open that port in its firewall.",
    ),
    KnownError(
        "node-unreachable",
        r"dial tcp (?P<address>\S+:(?:6443|2379|2380|10250)): i/o timeout",
        "Host/{address}",
        "{address} does not answer, as when a firewall drops the packets.",
        "Open that port in the host's firewall, and in any between the hosts.",
        likely=True,
    ),
)
