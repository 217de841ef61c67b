"""Why a build cannot start, and when it has to generate."""

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramSettings
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.build.source import Source
from support.operators import build, edit, files_in, memcached, scaffold
from support.registry import Registry


@pytest.fixture
def dest(tmp_path):
    scaffold(tmp_path / "project", memcached())
    return tmp_path / "project"


def test_no_go(dest, monkeypatch):
    monkeypatch.setenv("PATH", str(dest))
    result = build(dest)
    assert [stage["status"] for stage in result["stages"]] == ["passed", "failed", "skipped", "skipped", "skipped"]
    assert result["findings"][0]["code"] == "go-missing"
    assert "Install Go 1.26.0" in result["text"]


def test_a_go_that_is_too_old(dest, tmp_path):
    (tmp_path / "go").write_text("#!/bin/sh\necho go version go1.19.8 linux/amd64\n")
    (tmp_path / "go").chmod(0o755)
    (finding,) = build(dest, go_binary=str(tmp_path / "go"))["findings"]
    assert "go1.19.8, which is too old: memcached-operator needs Go 1.26.0" in finding["summary"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"architectures": ["m68k"]}, "cannot be built for 'm68k'"),
        ({"image": "registry.example.com/op:1"}, "leave out the tag"),
        ({"base_image": "https://base"}, "no image reference"),
    ],
)
def test_bad_options(dest, options, reason):
    with pytest.raises(SeatrialError, match=reason):
        build(dest, **options)


def test_a_folder_that_is_no_project(tmp_path):
    with pytest.raises(SeatrialError, match="has neither"):
        build(tmp_path)


def test_check_mode_predicts_a_change_and_writes_nothing(dest):
    before = files_in(dest)
    assert build(dest, check_mode=True)["changed"]
    assert files_in(dest) == before


@pytest.mark.parametrize(
    ("path", "old", "new", "needed"),
    [
        ("internal/controller/memcached_controller.go", "YOUR LOGIC", "my logic", False),
        ("internal/controller/memcached_controller.go", "resources=pods", "resources=pods;secrets", True),
        ("api/v1alpha1/memcached_types.go", "The number of servers", "How many", True),
        ("charts/memcached-operator/generated/role.yaml", "pods", "secrets", True),
    ],
)
def test_the_generator_runs_only_when_its_input_or_output_was_edited(dest, path, old, new, needed):
    edit(dest / path, old, new)
    assert Source.at(str(dest), ProgramSettings()).needs_generating() is needed


def test_the_copy_of_a_foreign_project_has_its_files_and_no_way_back(tmp_path):
    for path in ("go.mod", "bin/tool", "kept/bin/file"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text("module example.com/op\n")
    for name, target in {"config": "kept", "dangling": "absent", "kept/loop": ".."}.items():
        (tmp_path / name).symlink_to(target)
    source = Source.at(str(tmp_path), ProgramSettings.from_params({"cache_dir": str(tmp_path / "cache")}, False))
    copy = source.fresh_copy()
    assert set(files_in(copy)) == {"go.mod", "kept/bin/file", "config/bin/file"}
    assert not (copy / "config").is_symlink() and not source.needs_its_neighbours()
    (tmp_path / "go.mod").write_text("replace example.com/lib => ../lib\n")
    assert source.needs_its_neighbours()


def go_that_fails(folder, failing, message):
    """A stand-in for Go, of which one subcommand fails."""
    escaped = message.replace('"', '\\"')
    script = f"""#!/bin/sh
        case $1 in
          version) echo go version go1.26.0 linux/amd64;;
          {failing}) echo "{escaped}" >&2; exit 1;;
          build) while [ "$1" != -o ]; do shift; done; mkdir -p "$(dirname "$2")"; echo program > "$2";;
        esac
    """
    (folder / "go").write_text(script)
    (folder / "go").chmod(0o755)
    return str(folder / "go")


@pytest.mark.parametrize(("failing", "code"), [("test", "operator-tests-failed"), ("build", "operator-build-failed")])
def test_a_failing_go_command_is_quoted_and_tests_get_no_kubeconfig(dest, tmp_path, failing, code):
    (finding,) = build(dest, go_binary=go_that_fails(tmp_path, failing, "broken, with $KUBECONFIG"))["findings"]
    assert finding["code"] == code and "broken" in finding["summary"]
    assert failing == "build" or "with /dev/null" in finding["summary"]


def test_a_go_proxy_that_does_not_answer(dest, tmp_path):
    message = 'go: a.test/b@v1.0.0: Get "https://proxy.test/a": dial tcp: lookup proxy.test: no such host'
    (finding,) = build(dest, go_binary=go_that_fails(tmp_path, "build", message))["findings"]
    assert finding["code"] == "build-dependencies-unavailable" and "no such host" in finding["summary"]


def test_a_base_image_that_the_registry_lacks(dest, tmp_path):
    with Registry(tmp_path) as registry:
        image = f"{registry.address}/absent:1"
        (finding,) = build(dest, go_binary=go_that_fails(tmp_path, "none", ""), base_image=image)["findings"]
    assert finding["code"] == "base-image-unavailable" and image in finding["summary"]
