"""The real dnf, with empty packages that are named as Kubernetes' and Fedora's are."""

import json
import os
import sys

import pytest

from support.hosts import Host

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.geteuid() != 0, reason="making a host needs root")]

REPOSITORIES = {
    "kubernetes": ["kubeadm", "kubelet"],
    "fedora": ["kubernetes1.34", "kubernetes1.34-kubeadm", "kubernetes1.34-systemd"],
}
SPEC = "Name: {}\nVersion: 1.34.3\nRelease: 1\nSummary: -\nLicense: -\nBuildArch: noarch\n%description\n%files\n"
REPOSITORY = "[{0}]\nname={0}\nbaseurl=file:///srv/{0}\ngpgcheck=0\n"
INSTALL = """
import json, types
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.hosts.node import packages
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.hosts.programs import PACKAGES

packages.manager = lambda: "dnf"  # this host has apt too
offers = packages.offers([PACKAGES["kubeadm"], PACKAGES["kubelet"]], True)
record = types.SimpleNamespace(packages=[], update=lambda **fields: vars(record).update(fields))
packages.install(record, ["kubeadm=1.34.3", "kubernetes1.34=1.34.3"])
installed = record.packages
packages.remove(record)
print(json.dumps([sorted(offers), installed, sorted(packages.present())]))
"""


def test_excluded_and_versioned_packages_are_offered_installed_and_removed(tmp_path):
    with Host(tmp_path, checkout=True, packages=["dnf", "rpm", "createrepo-c"]) as host:
        host.write("etc/dnf/vars/releasever", "42")
        host.path("var/tmp/none")
        for repository, names in REPOSITORIES.items():
            excludes = f"exclude={' '.join(names)}\n" if repository == "kubernetes" else ""
            host.write(f"etc/yum.repos.d/{repository}.repo", REPOSITORY.format(repository) + excludes)
            for name in names:
                host.write(f"srv/{repository}/{name}.spec", SPEC.format(name))
            build = 'rpmbuild -bb --define "_rpmdir $PWD" ./*.spec && createrepo_c .'
            built = host.run("sh", "-c", build, cwd=f"/srv/{repository}")
            assert built.returncode == 0, built.stdout
        done = host.run(sys.executable, "-c", INSTALL)
    assert done.returncode == 0, done.stdout
    offered = ["kubeadm", "kubelet", "kubernetes1.34", "kubernetes1.34-kubeadm"]
    assert json.loads(done.stdout) == [offered, ["kubeadm", "kubernetes1.34"], []]
