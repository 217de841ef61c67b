# SPDX-License-Identifier: GPL-3.0-or-later
"""The code that runs on the Ansible controller.

Each task of this collection starts in an action plugin, which is derived from `_action.SeatrialAction`. That class
takes the options from the role's variables (`_role_options`), reads and decrypts the controller's files (`_inputs`),
runs the module on the task's host, and shows its progress (`_progress_view`). `_verdicts` decides what fails a play.
`_ansible` is the only file that uses Ansible's private APIs. The packages hold the roles' steps, the reports, and the
readers of chart repositories and eggo files.
"""
