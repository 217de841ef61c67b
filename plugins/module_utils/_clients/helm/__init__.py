# SPDX-License-Identifier: GPL-3.0-or-later
"""The client for Helm 3 and 4.

`runner` starts the real program, with its errors masked, and `pauses` tells a lost API server from a fault in the
chart. `sources` turns what the user names into a chart in a folder, with the help of `repositories` and `dependencies`.
`values` merges values as Helm does, `render` gives a release's objects, and `history` reads Helm's records from the
cluster. The user's chart folder and Helm configuration are never changed.
"""
