# SPDX-License-Identifier: GPL-3.0-or-later
"""A kind node image that is assembled from Debian and conda-forge packages, for places that cannot pull kindest/node.

`build` writes the image as an archive, without an engine or root. `boot` has its entry point and systemd units, and
`addons` the small agents that do the work of kindnet and the local-path provisioner.
"""
