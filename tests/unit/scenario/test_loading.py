# SPDX-License-Identifier: GPL-3.0-or-later

import codecs
import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.execution import PERFORMERS
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.grammar import ACTIONS
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.loading import load_scenarios
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.parsing import read_step
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.sources import MAX_BYTES, CarriedFiles, DiskFiles
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.targets import Target, parse_targets
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.task import validated_only
from support.ansible_runs import ROOT
from support.scenarios import config_map

PLAIN = "name: one\nsteps:\n  - scale: {target: deploy/web, replicas: 3}\n"


@pytest.fixture
def load(tmp_path):
    def load(content, **variables):
        (tmp_path / "s.yml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_scenarios([str(tmp_path / "s.yml")], variables)

    return load


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.replace("\n", "\r\n"),
        codecs.BOM_UTF8 + PLAIN.encode(),
        PLAIN.encode("utf-16"),
        f"---\n# nothing\n---\n{PLAIN}---\n",
        PLAIN.replace("3", '"3"'),
        "format: 1\n" + PLAIN,
        "name: one\nvars: {base: &base {target: deploy/web}}\nsteps:\n  - scale: {<<: *base, replicas: 3}\n",
        "- name: one\n  steps:\n    - scale: deploy web --replicas=3\n",
    ],
)
def test_files_as_people_save_them(load, content):
    (scenario,) = load(content)
    assert (scenario.name, scenario.steps[0].preview) == ("one", {"target": [Target("deploy", "web")], "replicas": 3})


@pytest.mark.parametrize(
    ("step", "line", "words"),
    [
        ("redy: deploy/web", 3, "unknown step 'redy'; did you mean 'ready'?"),
        ("expect:\n      target: pods\n      mach: {a: 1}", 5, "unknown key 'mach'; did you mean 'match'?"),
        ("ready: pods\n    timout: 5", 4, "did you mean 'timeout'?"),
        ("expect: pods\n    count: 3", 4, "'count' belongs among the keys of expect"),
        ("ready: pods\n    absent: pods", 4, "both ready and absent"),
        ("ready: pods\n    ready: nodes", 4, "'ready' is given twice"),
        ("expect:\n      target: pods\n      match:\n        a: {$gtt: 1}", 6, "did you mean '$gt'?"),
        ("expect: {target: pods, match: {a: {$regex: '('}}}", 3, "not a regular expression"),
        ("expect: {target: pods, match: {}}", 3, "checks nothing"),
        ("expect: {target: pods, selector: ''}", 3, "a selector is"),
        ("scale: {target: deploy/web}", 3, "'replicas' is missing"),
        ("scale: {target: deploy/web, replicas: three}", 3, "not a whole number"),
        ("ready: {target: pods, timeout: soon}", 3, "duration"),
        ("absent: pod/${nmae}", 3, "unknown variable 'nmae'; did you mean 'name'?"),
        ("absent: pod/{{ name }}", 3, "write ${name}"),
        ("delete: pods", 3, "would delete all pods"),
        ("ready:", 3, "ready needs a map"),
        ("apply: s.yaml", 3, "did you mean 's.yml'?"),
        ("apply: {apiVersion: v1, kind: Pod}", 3, "metadata.name"),
        ("refuse: {patch: {target: 'cm/${typo}', patch: {a: 1}}}", 3, "unknown variable 'typo'"),
        ("http: {target: svc/web, body: hello}", 3, "check the answer with 'contains'"),
        ("http: http://example.com/path", 3, "KIND/NAME:PORT/PATH"),
        ("ready: pods\n    capture: {x: 'a['}", 4, "is not a path"),
        ("ready: [pods", 4, "not valid YAML"),
    ],
)
def test_a_mistake_is_told_with_its_file_and_line(load, step, line, words):
    with pytest.raises(SeatrialError) as error:
        load(f"name: one\nsteps:\n  - {step}\n", name="web")
    assert f"s.yml, line {line}" in str(error.value) and words in str(error.value)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "holds no scenario"),
        ("steps: []", "needs a list of steps"),
        ("format: 2\nfuture: 1", "format 1 only"),
        (json.dumps(config_map("x")), "not a scenario"),
        ("a: " + "[" * 200 + "]" * 200, "100 levels"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)), "500,000"),
        ("#" * (MAX_BYTES + 1), "8 MiB"),
        ("steps: !!float .inf", "no infinity"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_no_scenario_or_too_large(load, content, words):
    with pytest.raises(SeatrialError, match=words):
        load(content)


def test_a_broken_manifest_is_blamed_on_its_own_line(load, tmp_path):
    (tmp_path / "app.yaml").write_text(f"{json.dumps(config_map('a'))}\n---\nkind: Pod\n")
    with pytest.raises(SeatrialError, match=r"^\S+app\.yaml, line 3: .*apiVersion"):
        load("steps: [apply: app.yaml]")


def test_a_folder_passes_over_manifests_and_values_but_not_a_misspelt_scenario(tmp_path):
    (tmp_path / "a.yml").write_text(PLAIN + "---\n" + PLAIN)
    (tmp_path / "app.yaml").write_text(json.dumps(config_map("x")))
    (tmp_path / "values.yaml").write_text("name: web\nreplicas: 2\nlogs: {level: info}\n")
    assert [each.name for each in load_scenarios([str(tmp_path)])] == ["one", "one (2)"]

    (tmp_path / "b.yaml").write_text(PLAIN.replace("steps", "tasks"))
    with pytest.raises(SeatrialError, match=r"b\.yaml, line 2: unknown key 'tasks'"):
        load_scenarios([str(tmp_path)])


def test_given_variables_win_and_captured_ones_wait_for_the_run(load):
    text = """
        namespace: ${place}
        variables: {place: a, size: 1}
        steps:
          - {expect: pods, capture: {size: .spec.size, pod: .metadata.name}}
          - scale: {target: "deploy/${pod}", replicas: "${size}"}
          - exec: {target: pods, command: "echo ${HOME}"}
    """
    (scenario,) = load(text, place="b")
    assert scenario.namespace == "b" and scenario.steps[1].preview["replicas"] is None


@pytest.mark.parametrize("example", ["steps", "kruise"])
def test_carried_files_load_as_the_disk_does(example):
    disk, entries = DiskFiles(), [str(ROOT / "examples" / example)]
    here = load_scenarios(entries, files=disk)
    there = load_scenarios(entries, files=CarriedFiles(json.loads(json.dumps(disk.carried))))
    assert len(here) == 3
    assert [step.manifests for each in here for step in each.steps] == [
        step.manifests for each in there for step in each.steps
    ]


@pytest.mark.parametrize(
    ("written", "targets"),
    [
        ("deploy a b", [Target("deploy", "a"), Target("deploy", "b")]),
        ("deploy/a svc/b", [Target("deploy", "a"), Target("svc", "b")]),
        ("pods,svc -n shop", [Target("pods", namespace="shop"), Target("svc", namespace="shop")]),
        ("pods -l 'tier in (a,b)' -A", [Target("pods", selector="tier in (a,b)", all_namespaces=True)]),
        ("clusterrole/system:node", [Target("clusterrole", "system:node")]),
        ({"apiVersion": "apps/v1", "kind": "Deployment", "name": "a"}, [Target("Deployment.v1.apps", "a")]),
    ],
)
def test_targets_as_kubectl_takes_them(written, targets):
    assert parse_targets(written) == targets


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ({"exec": "web -c main -- echo 'a b'"}, {"target": "web", "container": "main", "command": ["echo", "a b"]}),
        ({"http": "POST svc/web:80/a?b"}, {"method": "POST", "target": "svc/web", "port": 80, "path": "/a?b"}),
        (
            {"can-i": "get pods --as jane -n shop"},
            {"verb": "get", "resource": "pods", "as": "jane", "namespace": "shop"},
        ),
        ({"delete": "pods --all --grace-period=1"}, {"target": "pods", "all": "yes", "grace-period": "1s"}),
    ],
)
def test_a_short_form_means_its_long_form(short, long):
    assert read_step(short) == read_step(dict.fromkeys(short, long))


def test_every_action_can_be_performed():
    assert set(PERFORMERS) == set(ACTIONS) - {"include"}


WORDS = sorted({*ACTIONS, *(key for table in ACTIONS.values() for key in table.keys), "kind", "apiVersion", "$gt"})
TEXT = st.sampled_from(["pods", "deploy/web", "${id}", "-l", "a -- b"]) | st.text("a/ -'=,.${}[]\n\0²", max_size=8)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize("action", [action for action, table in ACTIONS.items() if table.keys])
@given(data=st.data())
def test_any_step_is_read_or_refused_in_words(action, data):
    table = ACTIONS[action]
    required = {group[0]: TEXT | JUNK for group in table.required}
    body = data.draw(
        JUNK
        | st.fixed_dictionaries(
            required, optional={data.draw(st.sampled_from(sorted(set(table.keys) - set(required)))): JUNK}
        )
    )
    with contextlib.suppress(SeatrialError):
        assert load_scenarios([{"steps": [{action: body}]}])[0].steps[0].action == action


def test_objects_are_read_as_kubectl_does_and_steps_as_they_were_typed(load):
    (scenario,) = load(
        """
        variables: {n: 3, sha: 1e3, base: &base {timeout: 9}}
        steps:
          - apply: {apiVersion: v1, kind: X, metadata: {name: x}, spec: {ssh: 22:22, y: n, size: 1e3}}
          - exec: {timeout: 5, <<: *base, target: web, command: [chmod, 0755], stdout: [yes, 1.10, {$length: 2}]}
          - expect: {target: x/x, match: {spec: {y: n, ssh: 22:22, enabled: on, message: 3}}}
        """
    )
    applied, command, expect = scenario.steps
    assert (scenario.variables["n"], scenario.variables["sha"]) == (3, "1e3")
    assert applied.manifests[0]["spec"] == {"ssh": "22:22", "true": False, "size": 1000}
    assert (command.preview["timeout"], command.preview["command"]) == (5, ["chmod", "0755"])
    assert command.preview["stdout"] == [{"$contains": "yes"}, {"$contains": "1.10"}, {"$length": 2}]
    assert expect.preview["match"] == {"spec": {"y": "n", "ssh": "22:22", "enabled": True, "message": 3}}


def test_a_scenario_of_format_1_means_what_it_did_to_the_first_release():
    folder = ROOT / "tests/fixtures/format-1/scenario"
    (scenario,) = load_scenarios([str(folder / "spellings.yaml")])
    meaning = {
        "alone": scenario.alone,
        "timeout": scenario.timeout,
        "variables": {name: value for name, value in scenario.variables.items() if name not in ("id", "namespace")},
        "steps": [[step.action, step.preview, step.manifests] for step in scenario.steps],
    }
    assert json.dumps(meaning, default=str, indent=1) + "\n" == (folder / "spellings.json").read_text()


def test_what_a_scenario_leaves_out_is_reported(load):
    (finding,) = validated_only(load(PLAIN + "not_covered: No step scales it.\n")).to_dict()["findings"]
    assert (finding["code"], finding["severity"]) == ("scenario-not-covered", "info")
    assert finding["summary"].endswith("No step scales it.")
