"""The inventory plugin, through real Ansible. molecule/hosts logs in with it."""

import hashlib
import json
import subprocess

import pytest

from support.ansible_runs import BIN, ROOT, ansible_environment, run_playbook

SAMPLE = (ROOT / "tests/unit/eggo/deploy.yaml").read_text()
PASSWORD = "spring-Tide-{{ 6 * 7 }}#"


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "{{ braces }}"
    folder.mkdir()
    (folder / "deploy.yaml").write_text(SAMPLE)
    (folder / "inventory.yml").write_text("plugin: seatrial.k8s.eggo\nfile: deploy.yaml\n")
    return folder / "inventory.yml"


def ansible(program, *argv, env=None):
    command = [BIN / f"ansible-{program}", *argv]
    return subprocess.run(
        command, env=ansible_environment(env), stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )


def test_the_file_itself_is_a_source_once_the_plugin_is_enabled(source):
    enabled = {"ANSIBLE_INVENTORY_ENABLED": "seatrial.k8s.eggo,yaml"}
    done = ansible("inventory", "-i", source.with_name("deploy.yaml"), "--list", env=enabled)
    listed = json.loads(done.stdout)
    assert (listed["control_plane"]["hosts"], listed["workers"]["hosts"]) == (["bow"], ["bow", "stern"])
    assert listed["_meta"]["hostvars"]["stern"]["cluster_setup_provider"] == "hosts"
    assert "open-ports" in done.stderr


@pytest.mark.parametrize("listing", ["--list --yaml --export", "--graph --vars", "--host stern"])
def test_no_listing_shows_the_password(source, listing):
    done = ansible("inventory", "-i", source, "-vvvv", *listing.split())
    assert "192.0.2.12" in done.stdout
    assert "Tide" not in done.stdout + done.stderr


def test_a_malformed_file_is_located_and_not_quoted(source):
    source.with_name("deploy.yaml").write_text(SAMPLE.replace(f'"{PASSWORD}"', "!spring-Tide"))
    done = ansible("inventory", "-i", source, "-vvvv", "--list")
    assert "line 4, is not valid YAML" in " ".join(done.stderr.split())
    assert "Tide" not in done.stdout + done.stderr


def test_a_connection_gets_the_password_as_typed_from_a_vaulted_file(source, tmp_path):
    (tmp_path / "vault").write_text("key")
    vault = ["--vault-password-file", tmp_path / "vault"]
    (tmp_path / "deploy.yaml").write_text(SAMPLE)
    assert ansible("vault", "encrypt", *vault, tmp_path / "deploy.yaml").returncode == 0
    (tmp_path / "deploy.yaml").replace(source.with_name("deploy.yaml"))
    digest = hashlib.sha256(PASSWORD.encode()).hexdigest()
    checks = [f"{name} | hash('sha256') == '{digest}'" for name in ("ansible_password", "ansible_become_password")]
    play = {"hosts": "stern", "gather_facts": False, "tasks": [{"ansible.builtin.assert": {"that": checks}}]}
    done = run_playbook([play], "-i", source, "-vvvv", *vault, cwd=tmp_path)
    assert "All assertions passed" in done.stdout
    assert "Tide" not in done.stdout
