# SPDX-License-Identifier: GPL-3.0-or-later
"""The client for image registries. It asks whether an image exists and for which platforms, and downloads no layer.

`credentials` finds the logins that a kubelet or the user would try. `session` speaks the OCI distribution protocol to
one registry, with its token exchange, over `transport`. `lookup` puts many questions at once and gives each a typed
answer.
"""
