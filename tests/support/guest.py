"""A machine like the users': Debian 13 under QEMU, with systemd, cgroup v2, Docker and Podman, and no network.

The processor is emulated, so it runs wherever QEMU does, about 20 times slower than the host.
"""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

from ansible_collections.seatrial.k8s.plugins.module_utils._base.process import run
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramSettings
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.cache import cached, entry_name
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.debian import _sources
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.private_engine import PrivateEngine
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.sandbox import linux
from support.ansible_runs import ROOT
from support.engine import NODE_IMAGE
from support.hosts import CACHE

USER = "sailor"
"""Not root, and in the group docker."""
NEEDS = ("mmdebstrap", "qemu-system-x86_64")

_SUITE = "trixie"
_PACKAGES = (
    *("systemd-sysv", "udev", "kmod", "linux-image-amd64", "dbus-user-session", "libpam-systemd", "login"),
    *("iptables", "nftables", "iproute2", "procps", "busybox-static", "python3", "docker.io", "docker-cli"),
    *("podman", "crun", "uidmap", "passt", "aardvark-dns"),
)
_CACHED = ("conda", "debian", "images", "go")
_NINE_P = "-t 9p -o trans=virtio,version=9p2000.L,msize=512000"

# The guest runs each script that the host puts in /jobs.
_CONFIGURE = rf"""
printf '9p\n9pnet_virtio\n' > /etc/modules-load.d/shares.conf
echo guest > /etc/hostname
echo '127.0.0.1 localhost guest' > /etc/hosts
echo 'nameserver 192.0.2.53' > /etc/resolv.conf
chmod 755 /root
useradd --create-home --groups docker {USER}
mkdir -p /jobs /var/lib/systemd/linger
touch /var/lib/systemd/linger/{USER}
cat > /usr/local/bin/run-jobs <<'END'
#!/bin/sh
mount {_NINE_P} jobs /jobs
while sleep 1; do
  [ -e /jobs/script ] || continue
  mv /jobs/script /run/script
  sh -e /run/script > /jobs/output 2>&1
  echo $? > /jobs/status
done
END
chmod +x /usr/local/bin/run-jobs
printf '[Service]\nExecStart=/usr/local/bin/run-jobs\n[Install]\nWantedBy=multi-user.target\n' \
  > /etc/systemd/system/jobs.service
mkdir -p /etc/systemd/system.conf.d
printf '[Manager]\nDefaultTimeoutStartSec=infinity\n' > /etc/systemd/system.conf.d/slow.conf
systemctl enable jobs
systemctl disable docker.service containerd.service
systemctl mask getty.target serial-getty@.service timers.target ldconfig.service
"""


def system():
    """A folder with the disk, the kernel and its initrd. Built on first use."""

    def build(folder):
        root = folder / "root"
        options = ["--variant=minbase", f"--include={','.join(_PACKAGES)}", "--dpkgopt=force-unsafe-io"]
        run(
            ["mmdebstrap", *options, _SUITE, root, "-"], stdin=_sources(_SUITE), doing="Installing Debian", timeout=3600
        )
        run(["chroot", root, "sh", "-ec", _CONFIGURE], doing="Configuring the guest")
        _add_node_image(folder, root)
        for name in ("vmlinuz", "initrd.img"):
            shutil.copy(root / name, folder)
        run(["mkfs.ext4", "-q", "-d", root, folder / "disk", "16G"], doing="Writing the disk", timeout=1800)
        shutil.rmtree(root)

    entry = entry_name(["test-guest", _SUITE, *_PACKAGES, _CONFIGURE, NODE_IMAGE.reference])
    return cached(f"guests/{entry}", "the test guest's system", ProgramSettings(), build)


def _add_node_image(folder, root):
    """The host's processor unpacks it, which saves the guest several minutes."""
    private = PrivateEngine(folder / "engine")
    try:
        private.start(ProgramSettings(), []).load(NODE_IMAGE.archive())
    finally:
        private.stop()
    (root / "var/lib/docker").mkdir(exist_ok=True)
    for part in ("image", "overlay2"):
        (private.folder / "root/var/lib/docker" / part).rename(root / "var/lib/docker" / part)
    shutil.rmtree(private.folder)


class Guest:
    """It sees this Python, the checkout and the cached programs, read-only and at their own paths.

    The folder `cache` in each home leads to those programs.
    """

    def __init__(self, jobs):
        self._jobs = Path(jobs)
        folders = [ROOT, sys.prefix, sys.base_prefix, *(CACHE / part for part in _CACHED)]
        self.shared = [os.path.realpath(folder) for folder in folders if os.path.isdir(folder) and folder != "/usr"]

    @contextlib.contextmanager
    def running(self):
        built = system()
        shares = [f"path={path},mount_tag=share{number},readonly=on" for number, path in enumerate(self.shared)]
        command = [
            *shlex.split("qemu-system-x86_64 -accel tcg -cpu max -smp 2 -m 6G -nic none -display none"),
            # The guest's clock counts instructions, since kind gives a node 30 s to boot, however slow the machine.
            *("-icount", "shift=0"),
            *("-kernel", built / "vmlinuz", "-initrd", built / "initrd.img", "-serial", f"file:{self._jobs}/console"),
            *("-append", "root=/dev/vda rw console=ttyS0 quiet mitigations=off apparmor=0 nowatchdog"),
            *("-drive", f"file={built / 'disk'},format=raw,if=virtio,snapshot=on"),
        ]
        for share in (f"path={self._jobs},mount_tag=jobs", *shares):
            command += ["-virtfs", f"local,security_model=none,{share}"]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, preexec_fn=linux.die_with_parent) as self._qemu:  # noqa: PLW1509
            try:
                for number, path in enumerate(map(shlex.quote, self.shared)):
                    self.shell(f"mkdir -p {path}; mount {_NINE_P},ro,cache=loose share{number} {path}")
                parts = shlex.join(str(CACHE / part) for part in _CACHED)
                for cache in ("/root/cache", f"/home/{USER}/cache"):
                    self.shell(f"install -d -o {USER} {cache}; ln -s {parts} {cache}")
                yield self
            finally:
                self._qemu.kill()

    def shell(self, script, timeout=3600):
        """Runs it as root, and returns what it printed."""
        status, deadline = self._jobs / "status", time.monotonic() + timeout
        status.write_text("")
        (self._jobs / "draft").write_text(script)
        (self._jobs / "draft").rename(self._jobs / "script")
        while not status.read_text():
            assert self._qemu.poll() is None and time.monotonic() < deadline, (self._jobs / "console").read_text()
            time.sleep(0.5)
        output = (self._jobs / "output").read_text(errors="replace")
        assert status.read_text().strip() == "0", output
        return output
