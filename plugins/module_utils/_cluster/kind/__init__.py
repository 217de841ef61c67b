# SPDX-License-Identifier: GPL-3.0-or-later
"""The provider `kind`: each node is a container in Docker or Podman.

`options` and `config` turn the user's settings into kind's configuration, in which every node gets a mount that marks
it as ours. `images` finds the node image, or has `node_image` build one from packages. `startup` runs kind and waits,
and `failures` explains from the logs why it failed. `node_store` loads images into the nodes. The `engine` is the
`users_engine`, which may be `podman`, or a `private_engine` in a sandbox.
"""
