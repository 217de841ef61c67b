"""The system of the test machines: a small Debian, installed by dpkg so that apt works on it."""

import shutil

from ansible_collections.seatrial.k8s.plugins.module_utils._base.process import run
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramSettings
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.cache import cached, entry_name
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.debian import debian_archives
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.node_image.boot import SHIELD_KERNEL
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.node_image.layers import SUITE

USER, PASSWORD = "sailor", "slack-Water-{{ 7 }}"
"""This account has sudo, with that password. The braces catch whatever takes it for a template."""

_ESSENTIAL = (
    *("base-files", "base-passwd", "bash", "bsdutils", "coreutils", "dash", "debianutils", "diffutils", "dpkg"),
    *("findutils", "grep", "gzip", "hostname", "init-system-helpers", "libc-bin", "login", "ncurses-base"),
    *("perl-base", "sed", "sysvinit-utils", "tar", "util-linux", "mawk", "usr-is-merged", "debconf"),
)
PACKAGES = (
    *_ESSENTIAL,
    *("apt", "systemd", "systemd-sysv", "dbus", "openssh-server", "sudo", "python3", "python3-apt"),
    *("iproute2", "procps", "kmod", "ca-certificates", "firewalld", "ufw"),
)

# These would act on the kernel, terminals or disks of the real machine.
_MASKED = (
    "systemd-modules-load.service modprobe@.service kmod-static-nodes.service systemd-binfmt.service "
    "proc-sys-fs-binfmt_misc.automount proc-sys-fs-binfmt_misc.mount sys-kernel-config.mount sys-kernel-debug.mount "
    "sys-kernel-tracing.mount sys-fs-fuse-connections.mount dev-hugepages.mount systemd-remount-fs.service "
    "systemd-pstore.service systemd-random-seed.service systemd-journald-audit.socket systemd-logind.service "
    "getty.target getty-static.service console-getty.service fstrim.timer apt-daily.timer apt-daily-upgrade.timer"
)

_INSTALL = rf"""
export DEBIAN_FRONTEND=noninteractive PATH=/usr/sbin:/usr/bin
mkdir -p /var/lib/dpkg /etc/dpkg/dpkg.cfg.d
touch /var/lib/dpkg/status
echo force-unsafe-io > /etc/dpkg/dpkg.cfg.d/unsafe-io
printf '#!/bin/sh\nexit 101\n' > /usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d
ln -s mawk /usr/bin/awk
cd /packages
for first in base-passwd base-files dpkg libc6 perl-base mawk debconf; do
  dpkg --force-depends --install "$first"_*.deb
done
dpkg --force-depends --unpack ./*.deb
dpkg --force-depends --force-configure-any --configure --pending
cd /
rm -r /packages /usr/sbin/policy-rc.d /etc/ssh/ssh_host_* /usr/share/doc/* /usr/share/locale/* /usr/share/man/*
rm -f /var/lib/dbus/machine-id
systemctl disable firewalld ufw
systemctl mask {_MASKED}
printf '[Journal]\nReadKMsg=no\nAudit=no\n' > /etc/systemd/journald.conf
useradd --create-home --groups sudo --shell /bin/bash {USER}
echo '{USER}:{PASSWORD}' | chpasswd
"""

BOOT = (
    SHIELD_KERNEL
    + r"""
# The real machine's swap is hidden, so `swapoff -a` finds none. A test may write rows into this file.
head -1 /proc/swaps > /run/swaps
mount --bind /run/swaps /proc/swaps
mount --make-rshared /

# The engine mounts these, and on a machine they are plain files.
for file in /etc/hosts /etc/hostname /etc/resolv.conf; do
  text=$(cat $file)
  umount $file
  echo "$text" > $file
done
echo "nameserver $GATEWAY" > /etc/resolv.conf
ip route replace default via "$GATEWAY"

tr -d - < /proc/sys/kernel/random/uuid > /etc/machine-id
ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key
install -d -m 700 /root/.ssh
echo "$AUTHORIZED_KEY" > /root/.ssh/authorized_keys
echo "$APT_SOURCES" > /etc/apt/sources.list

exec setpriv --bounding-set=-sys_module,-sys_time,-sys_boot --inh-caps=-all \
  /lib/systemd/systemd systemd.legacy_systemd_cgroup_controller=1
"""
)


def system_archive(engine):
    """For `docker import`. On first use, the packages are installed in a container of `engine`."""

    def build(folder):
        engine.run("import", _unpacked(folder), "unconfigured", doing="Importing the unpacked packages")
        install = ["--name=install", "--network=none", "unconfigured", "/bin/bash", "-ec", _INSTALL]
        engine.run("run", *install, doing="Installing Debian", timeout=1800)
        engine.run("export", "--output", folder / "system.tar", "install", doing="Saving the system")
        engine.run("rm", "install")
        (folder / "unpacked.tar").unlink()

    entry = entry_name(["test-machine", *PACKAGES, _INSTALL])
    return cached(f"images/{entry}", "the test machines' system", ProgramSettings(), build) / "system.tar"


def _unpacked(folder):
    """Enough to run dpkg, and every package for it to install."""
    root = folder / "root"
    (root / "packages").mkdir(parents=True)
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
    unpack = 'dpkg-deb --fsys-tarfile "$0" | tar --extract --keep-directory-symlink --directory "$1"'
    for package in debian_archives(_ESSENTIAL, ProgramSettings(), SUITE):
        run(["sh", "-c", unpack, package, root], doing=f"Unpacking {package.name}")
    for package in debian_archives(PACKAGES, ProgramSettings(), SUITE):
        shutil.copy(package, root / "packages")
    run(["tar", "--create", "--file", folder / "unpacked.tar", "--directory", root, "."], doing="Packing the system")
    shutil.rmtree(root)
    return folder / "unpacked.tar"
