# SPDX-License-Identifier: GPL-3.0-or-later
"""lookup('kubectl', 'get nodes'): what kubectl says of the scenario's cluster, so that no check rests on our modules.

`get` gives the object, or for a list its items; any other command gives its output.
`through` is a command that runs kubectl where the cluster can be reached.
"""

import json
import shlex
import subprocess

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramSettings, find_program


class LookupModule(LookupBase):
    def run(self, terms, variables=None, through=(), **_options):
        words = shlex.split(terms[0])
        reads_objects = words[0] == "get" and "--raw" not in words
        command = [find_program("kubectl", ProgramSettings()), *words, *(["--output=json"] if reads_objects else [])]
        done = subprocess.run([*through, *command], capture_output=True, text=True, timeout=300, check=False)
        if done.returncode:
            raise AnsibleLookupError(f"kubectl {terms[0]} failed: {done.stderr.strip()}")
        if not reads_objects:
            return [done.stdout]
        found = json.loads(done.stdout)
        return [found.get("items", found)]
