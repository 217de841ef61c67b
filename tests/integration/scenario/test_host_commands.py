# SPDX-License-Identifier: GPL-3.0-or-later
"""The run step."""

import json
import time
from pathlib import Path

from support.scenarios import failed_step, manifest


def test_a_command_sees_only_the_cluster_under_trial(steps, client, tmp_path, monkeypatch):
    (tmp_path / ".kube").mkdir()
    (tmp_path / ".kube/config").write_text("the user's own")
    (tmp_path / ".profile").write_text("kept")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("HELM_KUBECONTEXT", "production")
    script = 'cmp "$KUBECONFIG" ~/.kube/config && echo "$(cat ~/.profile) ${HELM_KUBECONTEXT-unset} $KUBECONFIG"'
    result = steps(
        {"run": {"command": 'cat "$KUBECONFIG"', "stdout": [client.connection.server, '"namespace": "${namespace}"']}},
        {"run": {"command": script, "stdout": "kept unset /"}},
    )
    assert result["verdict"] == "passed", result["text"]
    assert not Path(result["scenarios"][0]["steps"][1]["observed"].split()[-1]).exists()
    assert all(value[:60] not in json.dumps(result) for value in client.connection.user.values())


def test_a_variable_is_never_taken_for_code(steps, tmp_path):
    text = f"a'; touch {tmp_path}/one; \"$(touch {tmp_path}/two)"
    result = steps(
        {"run": 'printf %s "${text}"', "capture": {"said": "stdout"}},
        {"run": ["test", "${said}", "=", "${text}"]},
        {"run": ["sh", "-c", 'test "$1" = "${text}"', "sh", "${text}"]},
        {"run": 'own=1; test "$${own}" = 1'},
        variables={"text": text},
    )
    assert result["verdict"] == "passed", result["text"]
    assert not (tmp_path / "one").exists() and not (tmp_path / "two").exists()


def test_a_failure_shows_the_output_without_secrets(steps):
    secret = manifest("Secret", "key", stringData={"word": "open-sesame-4711"})
    command = "kubectl get secret key -o jsonpath={.data.word} | base64 -d; echo sunk >&2; exit 3"
    result = steps({"apply": secret}, {"run": command})
    step = failed_step(result)
    assert step["observed"] == "on the host, exit code 3, expected 0" and step["actual"]["stderr"] == "sunk"
    assert step["actual"]["stdout"] and "open-sesame" not in json.dumps(result)


def test_a_command_starts_beside_its_scenario_and_its_children_end_with_it(run, tmp_path):
    (tmp_path / "s.yaml").write_text("steps:\n  - run: sleep 600 & echo $! > pid; wait\n    timeout: 1s\n")
    assert failed_step(run(str(tmp_path / "s.yaml")))["observed"] == "the command did not end in time"
    status, deadline = Path("/proc", (tmp_path / "pid").read_text().strip(), "cmdline"), time.monotonic() + 10
    while status.exists() and status.read_text():
        assert time.monotonic() < deadline
        time.sleep(0.05)
