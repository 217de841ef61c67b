# SPDX-License-Identifier: GPL-3.0-or-later
"""Explains a crash by what supplies the thing that its log names.

A `Crash` holds the lines that say why a container stopped. A finder turns it into a `Hint`, which names the field,
volume or object behind those lines: `runtime` looks at the pod's sandbox, `volumes` at what is stored and who else
uses it, `credentials` at both ends of a refused login, and `settings` at variables, arguments and files. `explain` asks
the finders about the fatal line alone, and only then about its neighbours.
"""
