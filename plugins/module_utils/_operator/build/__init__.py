# SPDX-License-Identifier: GPL-3.0-or-later
"""Building an operator project: generate, compile, unit-test, package and push.

`api` runs these stages in order and stops at the first that fails. `golang` and `python` each implement
`images.Toolchain` for their language, and raise `BuildFailed` with a finding. A project that the scaffold did not write
is built in a copy, and `kustomized` wraps its manifests in a chart.
"""
