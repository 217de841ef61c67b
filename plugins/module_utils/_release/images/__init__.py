# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether the nodes can pull and run every image that a release uses.

`uses` finds each place that names an image. `cluster_facts` reads the nodes, their images and the pull secrets. `api`
asks the registries about the images that a node would have to pull, and `faults` says what each answer means.
"""
