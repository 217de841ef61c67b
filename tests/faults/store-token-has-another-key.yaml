source: https://github.com/khuedoan/homelab/issues/115
story: A variation. Every ExternalSecret fails with the same empty words, and two workloads lack their Secrets. The one
  store behind them reads key "token" of a Secret that holds only "root-token".
settle: 90
findings:
- error key-missing SecretStore/vault
causes:
- object: [SecretStore/vault, Secret/vault-login]
  says: [vault-login, root-token]
never_shows: [quietOtter7731]
then:
- {sleep: 3}
- kubectl: [wait, --for=condition=Established, --timeout=90s, crd/externalsecrets.external-secrets.io, crd/secretstores.external-secrets.io]
- apply:
  - apiVersion: external-secrets.io/v1
    kind: SecretStore
    metadata: {name: vault}
    spec:
      provider:
        vault:
          server: https://vault.example.test
          path: kv
          auth:
            tokenSecretRef: {name: vault-login, key: token}
  - apiVersion: external-secrets.io/v1
    kind: ExternalSecret
    metadata: {name: forge}
    spec:
      secretStoreRef: {kind: SecretStore, name: vault}
      target: {name: forge-env}
      dataFrom:
      - extract: {key: forge}
  - apiVersion: external-secrets.io/v1
    kind: ExternalSecret
    metadata: {name: boards}
    spec:
      secretStoreRef: {kind: SecretStore, name: vault}
      target: {name: boards-env}
      dataFrom:
      - extract: {key: boards}
- kubectl: [patch, secretstores.external-secrets.io/vault, --subresource=status, --type=merge, -p, '{"status": {"conditions":
      [{"type": "Ready", "status": "False", "reason": "InvalidProviderConfig", "message": "unable to create client", "lastTransitionTime":
      "2026-12-28T09:00:00Z"}]}}']
- kubectl: [patch, externalsecrets.external-secrets.io/forge, --subresource=status, --type=merge, -p, '{"status": {"conditions":
      [{"type": "Ready", "status": "False", "reason": "SecretSyncedError", "message": "could not get secret data from
      provider", "lastTransitionTime": "2026-12-28T09:00:00Z"}]}}']
- kubectl: [patch, externalsecrets.external-secrets.io/boards, --subresource=status, --type=merge, -p, '{"status": {"conditions":
      [{"type": "Ready", "status": "False", "reason": "SecretSyncedError", "message": "could not get secret data from
      provider", "lastTransitionTime": "2026-12-28T09:00:00Z"}]}}']
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: externalsecrets.external-secrets.io}
spec:
  group: external-secrets.io
  scope: Namespaced
  names: {kind: ExternalSecret, plural: externalsecrets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: secretstores.external-secrets.io}
spec:
  group: external-secrets.io
  scope: Namespaced
  names: {kind: SecretStore, plural: secretstores}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: external-secrets}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "external-secrets-@NS@"
rules:
- apiGroups: [external-secrets.io]
  resources: ['*']
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: ['']
  resources: [secrets, services, events, configmaps]
  verbs: [get, list, watch, create, update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "external-secrets-@NS@"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "external-secrets-@NS@"
subjects:
- kind: ServiceAccount
  name: external-secrets
  namespace: "@NS@"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: external-secrets}
spec:
  replicas: 1
  selector:
    matchLabels: {app: external-secrets}
  template:
    metadata:
      labels: {app: external-secrets}
    spec:
      terminationGracePeriodSeconds: 1
      serviceAccountName: external-secrets
      containers:
      - name: manager
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          echo 'level=info msg="Starting workers"'
          exec sleep 86400
---
apiVersion: v1
kind: Secret
metadata: {name: vault-login}
stringData: {root-token: quietOtter7731}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: forge}
spec:
  replicas: 1
  selector:
    matchLabels: {app: forge}
  template:
    metadata:
      labels: {app: forge}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: forge
        image: busybox:1.36
        command: [sh, -c, exec httpd -f -p 8080]
        ports:
        - {containerPort: 8080}
        envFrom:
        - secretRef: {name: forge-env}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: boards}
spec:
  replicas: 1
  selector:
    matchLabels: {app: boards}
  template:
    metadata:
      labels: {app: boards}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: boards
        image: busybox:1.36
        command: [sh, -c, exec httpd -f -p 8080]
        ports:
        - {containerPort: 8080}
        envFrom:
        - secretRef: {name: boards-env}
