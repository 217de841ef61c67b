import gzip
import hashlib
import io
import json
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.archives import (
    File,
    Image,
    Link,
    images_in,
    layer,
    write_archive,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.embedded.image_store import refuse_other_platforms

PATHS = st.lists(st.sampled_from(["etc", "a b", "é" * 70]), max_size=3).map(lambda up: "/".join([*up, "file"]))


def archive(path, names=("web:1",), content=b"one"):
    return write_archive(path, [Image(names, [layer({"bin/sh": Link("busybox")}), layer({"note": File(content)})])])


def without(source, name):
    with tarfile.open(source) as whole, tarfile.open(source.with_suffix(".part"), "w") as part:
        for member in whole:
            if member.name != name:
                part.addfile(member, whole.extractfile(member))
    return source.with_suffix(".part")


@given(st.dictionaries(PATHS, st.binary(max_size=20)))
def test_a_layer_holds_its_files_after_their_folders_whatever_their_order(files):
    packed = layer({path: File(content) for path, content in files.items()})
    assert packed == layer({f"/{path}": File(files[path]) for path in reversed(files)})
    with tarfile.open(fileobj=io.BytesIO(packed)) as tar:
        assert {member.name: tar.extractfile(member).read() for member in tar if member.isfile()} == files
        names = tar.getnames()
    assert all(name.rpartition("/")[0] in ("", *names[:index]) for index, name in enumerate(names))


def test_every_blob_is_named_by_its_digest(tmp_path):
    with tarfile.open(archive(tmp_path / "a.tar")) as tar:
        blobs = {member.name: tar.extractfile(member).read() for member in tar if member.name.startswith("blobs/")}
        listed = json.load(tar.extractfile("manifest.json"))[0]
    assert all(name.endswith(hashlib.sha256(content).hexdigest()) for name, content in blobs.items())
    assert {listed["Config"], *listed["Layers"]} < set(blobs)


@pytest.mark.parametrize("dropped", ["index.json", "manifest.json"])
def test_both_layouts_give_full_names_and_an_id_that_follows_the_content(tmp_path, dropped):
    def read(content):
        return images_in(without(archive(tmp_path / "a.tar", ["web", "localhost:5000/a/b:2"], content), dropped))

    assert set(read(b"one")) == {"docker.io/library/web:latest", "localhost:5000/a/b:2"}
    assert read(b"one") == read(b"one") != read(b"two")


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"",
        lambda _: b"text",
        lambda data: data[:6000],
        lambda data: gzip.compress(data)[:-300],
        lambda _: layer({}),
    ],
)
def test_a_damaged_archive_gets_one_sentence(tmp_path, damage):
    path = archive(tmp_path / "a.tar")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(SeatrialError, match="is not a whole image archive"):
        images_in(path)


@pytest.mark.parametrize(("architecture", "said"), [("s390x", "s390x"), ("", "no platform")])
def test_an_image_that_the_node_cannot_run_is_named(tmp_path, architecture, said):
    refuse_other_platforms(archive(tmp_path / "a.tar"))
    other = write_archive(tmp_path / "b.tar", [Image(["web:1"], [layer({})], architecture=architecture)])
    with pytest.raises(SeatrialError, match=f"web:1 in .* is for {said}; save it for linux/"):
        refuse_other_platforms(other)


def test_an_image_without_a_name_is_refused(tmp_path):
    with pytest.raises(SeatrialError, match="names no image"):
        images_in(archive(tmp_path / "a.tar", names=[]))
