# SPDX-License-Identifier: GPL-3.0-or-later
"""The provider `embedded`: upstream Kubernetes as plain processes in a sandbox, with no container engine.

`provider` writes the files of the `control_plane` and of one `node` under the cluster's root folder, and starts both as
services of a sandbox. `startup` then waits for them. All data is in that folder, so launching again restarts the
cluster. Without root there is no sandbox isolation and no node, only a control plane on the host's loopback address.
"""
