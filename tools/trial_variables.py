"""Prints make's CHART, VALUES and SCENARIOS as a role's variables. As JSON, a path keeps its spaces and quotes."""

from __future__ import annotations

import json
import os
import sys

ROLE = sys.argv[1] if sys.argv[1:] else "trial"
VARIABLES = {"CHART": f"{ROLE}_chart", "VALUES": f"{ROLE}_values_files", "SCENARIOS": f"{ROLE}_scenarios"}

if __name__ == "__main__":
    print(json.dumps({variable: os.environ[name] for name, variable in VARIABLES.items() if os.environ.get(name)}))
