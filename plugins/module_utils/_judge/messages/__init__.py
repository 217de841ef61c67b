# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads the text that other programs write.

Most errors are recognised by a row in a table of `KnownError`: a pattern, a finding code and the sentences to report.
`client_errors` has the rows for Helm, kubectl and Go, and `kubeadm_errors` and `node_errors` those for nodes. `explain`
applies them to the message of a failed task, and `hosts` to a host's logs. `log_lines` and `go_panics` need no table:
they find the lines that say why any program stopped.
"""
