"""The declared finding codes."""

import runpy
from pathlib import Path

declared_codes = runpy.run_path(str(Path(__file__).parents[2] / "tools/write_findings_page.py"))["declared_codes"]
