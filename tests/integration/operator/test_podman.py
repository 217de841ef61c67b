"""An operator's image, built by the real Podman."""

import os
import shlex

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.archives import images_in
from support.engine import podman_host
from support.operators import build, edit, memcached, scaffold

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.geteuid() != 0, reason="making a host needs root")]


@pytest.fixture
def shared(tmp_path, monkeypatch):
    """A folder that Podman sees. The command podman leads to the host on which it runs."""
    folder, host = tmp_path / "shared", podman_host(tmp_path)
    folder.mkdir()
    host.share(folder)
    with host:
        command = shlex.join([*host.enter, "env", f"PATH={host.search_path}", "podman"])
        (folder / "podman").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (folder / "podman").chmod(0o755)
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
        monkeypatch.setenv("KIND_EXPERIMENTAL_PROVIDER", "podman")
        monkeypatch.setattr("tempfile.tempdir", str(folder))
        yield folder


@pytest.mark.parametrize("language", ["go", "python"])
def test_podman_builds_the_dockerfile(shared, language):
    dest = shared / "op"
    scaffold(dest, memcached(language))

    def built(**options):
        return build(dest, run_tests=False, builder="auto", image="team/op", **options)

    first, again = built(), built()
    assert first["verdict"] == "passed", first["text"]
    assert (first["builder"], again["tag"], again["changed"]) == ("engine", first["tag"], False)
    edit(dest / "Dockerfile", "USER ", "ENV MINE=1\nUSER ")
    edited = built()
    assert edited["tag"] != first["tag"]
    # Left to itself, Podman would call it localhost/team/op, which no pod asks for.
    assert [list(images_in(path)) for path in dest.rglob("image-*.tar")] == [[f"docker.io/team/op:{edited['tag']}"]]
    assert built(base_image="localhost:1/absent:1")["findings"][0]["code"] == "base-image-unavailable"
