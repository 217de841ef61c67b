# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes this checkout importable as the collection seatrial.k8s, under .build/collections."""

from __future__ import annotations

import compileall
import contextlib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# A link to the whole checkout would hold itself, and tools that walk it would never end.
PARTS = ("galaxy.yml", "examples", "meta", "playbooks", "plugins", "roles")


def main() -> None:
    collection = ROOT / ".build/collections/ansible_collections/seatrial/k8s"
    collection.mkdir(parents=True, exist_ok=True)
    for part in PARTS:
        with contextlib.suppress(FileExistsError):
            (collection / part).symlink_to(Path("../../../../..") / part)
    # Where Python may not write bytecode by itself, every task would spend a third of a second compiling.
    compileall.compile_dir(ROOT / "plugins/module_utils", quiet=1)


if __name__ == "__main__":
    main()
