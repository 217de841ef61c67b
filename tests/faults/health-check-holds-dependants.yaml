source: https://github.com/fluxcd/flux2/issues/1193
story: A variation. Two Kustomizations wait in a row for a third, whose health check waits for a Deployment. That Deployment
  names a ConfigMap that does not exist.
settle: 90
findings:
- error config-map-missing ConfigMap/login-realm
causes:
- object: [Deployment/login, ConfigMap/login-realm]
  says: [login-realm]
then:
- {sleep: 3}
- kubectl: [wait, --for=condition=Established, --timeout=90s, crd/kustomizations.kustomize.toolkit.fluxcd.io, crd/gitrepositories.source.toolkit.fluxcd.io]
- apply:
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: fleet}
    spec: {url: 'https://git.example.test/fleet'}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: identity}
    spec:
      path: ./identity
      sourceRef: {kind: GitRepository, name: fleet}
      healthChecks:
      - apiVersion: apps/v1
        kind: Deployment
        name: login
        namespace: "@NS@"
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: api}
    spec:
      path: ./api
      sourceRef: {kind: GitRepository, name: fleet}
      dependsOn:
      - {name: identity}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: dashboard}
    spec:
      path: ./dashboard
      sourceRef: {kind: GitRepository, name: fleet}
      dependsOn:
      - {name: api}
- kubectl: [patch, gitrepositories.source.toolkit.fluxcd.io/fleet, --subresource=status, --type=merge, -p, '{"status":
      {"conditions": [{"type": "Ready", "status": "True", "reason": "Succeeded", "message": "stored artifact", "lastTransitionTime":
      "2026-12-28T09:00:00Z"}], "observedGeneration": 1}}']
- kubectl: [patch, kustomizations.kustomize.toolkit.fluxcd.io/identity, --subresource=status, --type=merge, -p, '{"status":
      {"conditions": [{"type": "Ready", "status": "False", "reason": "HealthCheckFailed", "message": "health check failed
      after 2m0s: timeout waiting for: [Deployment/@NS@/login status: ''InProgress'']", "lastTransitionTime": "2026-12-28T09:00:00Z"}],
      "observedGeneration": 1}}']
- kubectl: [patch, kustomizations.kustomize.toolkit.fluxcd.io/api, --subresource=status, --type=merge, -p, '{"status":
      {"conditions": [{"type": "Ready", "status": "False", "reason": "DependencyNotReady", "message": "dependency ''@NS@/identity''
      is not ready", "lastTransitionTime": "2026-12-28T09:00:00Z"}], "observedGeneration": 1}}']
- kubectl: [patch, kustomizations.kustomize.toolkit.fluxcd.io/dashboard, --subresource=status, --type=merge, -p, '{"status":
      {"conditions": [{"type": "Ready", "status": "False", "reason": "DependencyNotReady", "message": "dependency ''@NS@/api''
      is not ready", "lastTransitionTime": "2026-12-28T09:00:00Z"}], "observedGeneration": 1}}']
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kustomizations.kustomize.toolkit.fluxcd.io}
spec:
  group: kustomize.toolkit.fluxcd.io
  scope: Namespaced
  names: {kind: Kustomization, plural: kustomizations}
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
metadata: {name: gitrepositories.source.toolkit.fluxcd.io}
spec:
  group: source.toolkit.fluxcd.io
  scope: Namespaced
  names: {kind: GitRepository, plural: gitrepositories}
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
metadata: {name: kustomize-controller}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "kustomize-controller-@NS@"
rules:
- apiGroups: [kustomize.toolkit.fluxcd.io, source.toolkit.fluxcd.io]
  resources: ['*']
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: ['']
  resources: [secrets, services, events, configmaps]
  verbs: [get, list, watch, create, update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "kustomize-controller-@NS@"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "kustomize-controller-@NS@"
subjects:
- kind: ServiceAccount
  name: kustomize-controller
  namespace: "@NS@"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: kustomize-controller}
spec:
  replicas: 1
  selector:
    matchLabels: {app: kustomize-controller}
  template:
    metadata:
      labels: {app: kustomize-controller}
    spec:
      terminationGracePeriodSeconds: 1
      serviceAccountName: kustomize-controller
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
apiVersion: apps/v1
kind: Deployment
metadata: {name: login}
spec:
  replicas: 1
  selector:
    matchLabels: {app: login}
  template:
    metadata:
      labels: {app: login}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: busybox:1.36
        command: [sh, -c, exec httpd -f -p 8080]
        ports:
        - {containerPort: 8080}
        envFrom:
        - configMapRef: {name: login-realm}
