# SPDX-License-Identifier: GPL-3.0-or-later
"""The code that talks to other systems: the Kubernetes API, Helm, image registries and the sources of programs.

A client knows a protocol or a command line, and nothing about trials or findings. It takes and returns plain data,
turns each failure into a `SeatrialError` that names the cause, and keeps credentials off command lines and off the
disk.
"""
