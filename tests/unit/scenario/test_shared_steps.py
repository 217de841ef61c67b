# SPDX-License-Identifier: GPL-3.0-or-later

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.loading import load_scenarios
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.sources import CarriedFiles, DiskFiles
from support.scenarios import write_files

SHARED = "variables: {app: web}\nshared_steps:\n  - ready: deploy/${app}\n"


def test_an_include_has_variables_of_its_own(tmp_path):
    scenario = "steps:\n  - include: lib/up.yaml\n  - include: {file: lib/up.yaml, variables: {app: db}}\n"
    write_files(tmp_path, {"lib/up.yaml": SHARED, "one.yaml": scenario})
    files = DiskFiles()
    load_scenarios([str(tmp_path)], {}, files)
    (tmp_path / "lib/up.yaml").unlink()

    (loaded,) = load_scenarios([str(tmp_path)], {}, CarriedFiles(files.carried))

    assert [step.title for step in loaded.steps] == ["ready deploy/web", "ready deploy/db"]
    assert (loaded.steps[0].source.file, loaded.steps[0].source.line) == (str(tmp_path / "lib/up.yaml"), 3)


@pytest.mark.parametrize(
    ("step", "shared", "message"),
    [
        ("include: up.yaml", "shared_steps:\n  - redy: deploy/web\n", r"up.yaml, line 2: unknown step 'redy'"),
        ("include: up.yaml", "shared_steps:\n  - include: up.yaml\n", "includes itself"),
        ("include: up.yaml", "steps:\n  - ready: deploy/web\n", "has no shared steps"),
        ("include: upp.yaml", SHARED, "did you mean 'up.yaml'"),
        ("include: up.yaml\n  - ready: deploy/${app}", SHARED, "line 3: unknown variable 'app'"),
        ("expect: up.yaml", SHARED, "not a Kubernetes object"),
        ("expect: up.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: }}", "no text for metadata.name"),
        ("expect: {file: up.yaml, target: pods}", SHARED, "remove 'target'"),
        ("ready: svc/r:6379", SHARED, "only http takes a port"),
        ("http: {target: 'svc/r:6379', port: 80}", SHARED, "give the port once"),
        ("absent: sts/r:6379", SHARED, "only http takes a port"),
        ("http: {target: 'pod/r:70000'}", SHARED, "70000 is not a port"),
        ("http: {target: 10.0.0.5, port: 80}", SHARED, "'10.0.0.5' is an address"),
        ("http: pod/10.0.0.5:80/healthz", SHARED, "'10.0.0.5' is an address"),
        ("http: {target: r.shop.svc.cluster.local}", SHARED, "is an address"),
        ("http: {target: '10.0.0.5:80'}", SHARED, "is not a target"),
        ("http: http://10.0.0.5:80/healthz", SHARED, "the short form of http is"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(tmp_path, step, shared, message):
    write_files(tmp_path, {"up.yaml": shared, "one.yaml": f"steps:\n  - {step}\n"})
    with pytest.raises(SeatrialError, match=message):
        load_scenarios([str(tmp_path / "one.yaml")])


def test_includes_that_multiply_are_refused(tmp_path):
    levels = {f"{level}.yaml": {"shared_steps": [{"include": f"{level + 1}.yaml"}] * 10} for level in range(9)}
    write_files(tmp_path, {**levels, "9.yaml": SHARED, "one.yaml": {"steps": [{"include": "0.yaml"}]}})
    with pytest.raises(SeatrialError, match="more than 1000 steps"):
        load_scenarios([str(tmp_path / "one.yaml")])
