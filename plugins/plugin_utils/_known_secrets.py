# SPDX-License-Identifier: GPL-3.0-or-later
"""The vaulted values that a host's tasks have used in this run. A later task may meet them in a log or an object."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable

from ansible.parsing.vault import VaultLib

from ..module_utils._base.files import write_atomically
from ._ansible import run_folder


def with_earlier_secrets(secrets: Iterable[str], host: str, vault: VaultLib) -> list[str]:
    """Each task is a process of its own, so they are kept, encrypted, in the folder that Ansible removes at exit."""
    if not vault.secrets:
        return list(secrets)
    path = run_folder() / f"seatrial-{hashlib.sha256(host.encode()).hexdigest()[:16]}.vault"
    earlier = json.loads(vault.decrypt(path.read_bytes())) if path.exists() else []
    known = sorted({*earlier, *secrets})
    if known != earlier:
        write_atomically(path, vault.encrypt(json.dumps(known)), 0o600)
    return known
