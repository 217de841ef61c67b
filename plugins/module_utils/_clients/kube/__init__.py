# SPDX-License-Identifier: GPL-3.0-or-later
"""The client for the Kubernetes API.

`Connection` resolves the options and the kubeconfig to one cluster and one user, which Helm gets too. `Credentials`
turns that user into a TLS context and a token. `Transport` sends requests and waits out a pause of the API server.
`KubeClient` offers the verbs on plain dictionaries, and `watcher` and `streams` build watches, exec and port forwarding
on it. A refusal is an `ApiError` and is about the request. `Unreachable` is about the cluster, and says nothing against
a chart.
"""
