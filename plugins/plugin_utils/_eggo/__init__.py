# SPDX-License-Identifier: GPL-3.0-or-later
"""A cluster file of the deployer eggo, as an inventory for the provider `hosts`.

`document` parses the file without ever quoting a value, because it holds a password. `cluster` maps its keys to groups
and variables, and lists the keys that have no counterpart.
"""
