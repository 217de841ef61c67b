# SPDX-License-Identifier: GPL-3.0-or-later
"""The external programs that the collection runs, such as Helm and the parts of Kubernetes.

The `catalog` says which versions of each will do, and which pinned package has it. `api.find_program` takes a fitting
one from PATH, else from the user's `cache`, and else downloads it there from conda-forge (`conda`, the only user of
py-rattler), with the host's apt (`debian`) or with `go install`. Nothing is installed outside the cache.
"""
