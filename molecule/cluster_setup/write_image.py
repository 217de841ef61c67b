# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes an archive of example.test/loaded:1, an image that no registry has, to the path given."""

import shutil
import sys

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramSettings
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.packaged_images import busybox_archive

shutil.copy(busybox_archive(["example.test/loaded:1"], ProgramSettings()), sys.argv[1])
