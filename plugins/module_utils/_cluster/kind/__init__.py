# SPDX-License-Identifier: GPL-3.0-or-later
"""The provider `kind`: each node is a container in a Docker engine.

`options` and `config` turn the user's settings into kind's configuration, in which every node gets a mount that marks
it as ours. `images` finds the node image, or has `node_image` build one from packages. `startup` runs kind and waits,
and `failures` explains from the logs why it failed. The `engine` is the user's, or a `private_engine` in a sandbox.
"""
