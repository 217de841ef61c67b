# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubeconfig:
    description:
      - A kubeconfig, as a dictionary or as a path on the task's host. Several paths, joined by V(:), are merged.
      - Falls back to E(K8S_AUTH_KUBECONFIG), E(KUBECONFIG), C(~/.kube/config) and the pod's own credentials.
    type: raw
    aliases: [kubeconfig_path]
  context:
    description: The kubeconfig's context. Falls back to E(K8S_AUTH_CONTEXT), then the current context.
    type: str
    aliases: [kube_context]
  host:
    description: The API server's URL. Falls back to E(K8S_AUTH_HOST), unless O(kubeconfig) or O(context) is given.
    type: str
  api_key:
    description: A bearer token, used in place of the kubeconfig's user. Falls back to E(K8S_AUTH_API_KEY).
    type: str
  ca_cert:
    description: The API server's CA certificate. Falls back to E(K8S_AUTH_SSL_CA_CERT).
    type: path
    aliases: [ssl_ca_cert]
  client_cert:
    description: A client certificate, used in place of the kubeconfig's user. Falls back to E(K8S_AUTH_CERT_FILE).
    type: path
    aliases: [cert_file]
  client_key:
    description: The key of O(client_cert). Falls back to E(K8S_AUTH_KEY_FILE).
    type: path
    aliases: [key_file]
  validate_certs:
    description: Whether to verify the API server's certificate. Falls back to E(K8S_AUTH_VERIFY_SSL).
    type: bool
    aliases: [verify_ssl]
  proxy:
    description: The URL of an HTTP proxy to the API server. Falls back to E(K8S_AUTH_PROXY).
    type: str
  no_proxy:
    description: Hosts and domains, joined by commas, that bypass O(proxy). Falls back to E(K8S_AUTH_NO_PROXY).
    type: str
  impersonate_user:
    description: A user to act as. Falls back to E(K8S_AUTH_IMPERSONATE_USER).
    type: str
  impersonate_groups:
    description: Groups to act as. Falls back to E(K8S_AUTH_IMPERSONATE_GROUPS).
    type: list
    elements: str
  redact:
    description: Strings to keep out of the result. Vaulted values and the credentials are added by themselves.
    type: list
    elements: str
requirements:
  - kubernetes
  - PyYAML
"""
