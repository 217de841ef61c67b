"""How `make` chooses a Python, and repairs its virtual environment."""

import shutil
import subprocess

import pytest

from support.ansible_runs import ROOT

# Stands in for a Python: `-m venv` copies it, and code runs only in a version that fits.
PYTHON = """#!/bin/sh
case $1 in
  --version) echo Python {version};;
  -c) exit {too_old};;
  -m) mkdir -p "$3/bin"; cp "$0" "$3/bin/python"; cp "$0" "$3/bin/python3"; : > "$3/pyvenv.cfg";;
esac
"""


@pytest.fixture
def install(tmp_path):
    (tmp_path / "bin").mkdir()
    for tool in ("rm", "mkdir", "cp"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))

    def put(name, version):
        path = tmp_path / "bin" / name
        path.write_text(PYTHON.format(version=version, too_old=int(version == "3.9")))
        path.chmod(0o755)
        return path

    return put


def make_venv(folder, python=""):
    """What it complains of, or else the version in the environment."""
    options = {"cwd": folder, "env": {"PATH": f"{folder}/.venv/bin:{folder}/bin"}, "capture_output": True, "text": True}
    done = subprocess.run([ROOT / "tools/make_venv.sh", ".venv", python], check=False, **options)
    return done.stderr if done.returncode else subprocess.getoutput(f"{folder}/.venv/bin/python --version")


def test_a_python_that_is_too_old_leaves_nothing(install, tmp_path):
    install("python3", "3.9")
    assert make_venv(tmp_path).startswith("Ansible needs Python 3.10 or later, and python3 is Python 3.9. Install")
    assert not (tmp_path / ".venv").exists()


def test_a_newer_python_beside_it_is_found_unless_one_is_named(install, tmp_path):
    install("python3", "3.9")
    install("python3.12", "3.12")
    assert "python4 is missing" in make_venv(tmp_path, "python4")
    assert make_venv(tmp_path) == "Python 3.12"


def test_an_environment_of_an_old_python_is_replaced_and_a_usable_one_stays(install, tmp_path):
    subprocess.run([install("python3", "3.9"), "-m", "venv", tmp_path / ".venv"], check=True)
    install("python3", "3.12")
    assert make_venv(tmp_path) == "Python 3.12"
    install("python3", "3.13")
    assert make_venv(tmp_path) == "Python 3.12"
