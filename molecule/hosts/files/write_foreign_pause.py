# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes an archive of example.test/pause:s390x, an image for a processor that no test machine has."""

import sys
from pathlib import Path

from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.archives import File, Image, layer, write_archive

files = layer({"pause": File(b"\x7fELF", 0o755)})
write_archive(Path(sys.argv[1]), [Image(["example.test/pause:s390x"], [files], {"Entrypoint": ["/pause"]}, "s390x")])
