"""Real installs into an empty cache."""

import subprocess

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import (
    ProgramMissing,
    ProgramSettings,
    find_program,
    packaged_program,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.conda import conda_prefix
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.debian import debian_root


def test_a_conda_package_is_installed_and_then_needs_no_download(tmp_path):
    cache = str(tmp_path / "a cache")
    _, helm = packaged_program("helm4", ProgramSettings(cache_dir=cache))
    assert subprocess.check_output([helm, "version", "--short"], text=True).startswith("v4.2")
    assert packaged_program("helm4", ProgramSettings(False, cache))[1] == helm


@pytest.mark.slow
def test_a_debian_program_finds_the_libraries_unpacked_with_it(tmp_path):
    iptables = find_program("xtables-nft-multi", ProgramSettings(cache_dir=str(tmp_path / "a cache")))
    assert "MASQUERADE target options" in subprocess.getoutput(f"'{iptables}' iptables -j MASQUERADE --help")


def test_a_channel_that_cannot_be_read_gets_one_sentence(tmp_path, monkeypatch):
    monkeypatch.setenv("SEATRIAL_CONDA_CHANNEL", (tmp_path / "empty").as_uri())
    with pytest.raises(ProgramMissing, match=r"^etcd 3\.4\.16 could not be installed .* put it on PATH\.$"):
        conda_prefix(["etcd=3.4.16"], ProgramSettings(cache_dir=str(tmp_path)))


def test_a_platform_without_a_build_is_no_network_fault(tmp_path, monkeypatch):
    for platform in ("noarch", "linux-aarch64"):
        (tmp_path / platform).mkdir()
        (tmp_path / platform / "repodata.json").write_text('{"packages": {}}')
    monkeypatch.setenv("SEATRIAL_CONDA_CHANNEL", tmp_path.as_uri())
    with pytest.raises(ProgramMissing, match=r"^conda-forge has no build of etcd 3\.4\.16 for linux-aarch64; install"):
        conda_prefix(["etcd=3.4.16"], ProgramSettings(cache_dir=str(tmp_path / "cache")), "linux-aarch64")


@pytest.mark.slow
def test_a_package_that_apt_lacks_is_no_network_fault():
    with pytest.raises(ProgramMissing, match=r"^apt has no build of s390-tools for this machine"):
        debian_root(["s390-tools"], ProgramSettings())
