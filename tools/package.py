"""Builds the collection's archive into the folder named, with REPOSITORY as the `repository` that Galaxy requires."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parent.parent


def main(output: str) -> int:
    galaxy = yaml.safe_load((ROOT / "galaxy.yml").read_text())
    if os.environ.get("REPOSITORY"):
        galaxy["repository"] = os.environ["REPOSITORY"]
    with tempfile.TemporaryDirectory() as copy:
        for part in ROOT.iterdir():
            if not any(map(part.match, galaxy["build_ignore"])):
                (shutil.copytree if part.is_dir() else shutil.copy)(part, Path(copy, part.name))
        Path(copy, "galaxy.yml").write_text(yaml.safe_dump(galaxy))
        program = Path(sys.executable).with_name("ansible-galaxy")
        return subprocess.call([program, "collection", "build", "--force", "--output-path", output, copy])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
