source: https://github.com/argoproj/argo-cd/issues/14284
story: An Application deploys to a namespace that its project does not list. Health and sync are Unknown, and the only
  sign is a condition that has no status.
settle: 90
findings:
- error custom-resource-failing Application/billing
causes:
- object: [Application/billing, AppProject/payments]
  says: [destination, payments]
then:
- {sleep: 3}
- kubectl: [wait, --for=condition=Established, --timeout=90s, crd/appprojects.argoproj.io, crd/applications.argoproj.io]
- apply:
  - apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: payments}
    spec:
      sourceRepos: ['*']
      destinations:
      - {server: 'https://kubernetes.default.svc', namespace: pay-*}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: billing}
    spec:
      project: payments
      source: {repoURL: 'https://git.example.test/billing', path: deploy}
      destination: {server: 'https://kubernetes.default.svc', namespace: billing}
- kubectl: [patch, applications.argoproj.io/billing, --subresource=status, --type=merge, -p, '{"status": {"health": {"status":
      "Unknown"}, "sync": {"status": "Unknown"}, "conditions": [{"type": "InvalidSpecError", "lastTransitionTime": "2026-12-28T09:00:00Z",
      "message": "application destination server ''https://kubernetes.default.svc'' and namespace ''billing'' do not match
      any of the allowed destinations in project ''payments''"}]}}']
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: appprojects.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: AppProject, plural: appprojects}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: applications.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: Application, plural: applications}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: application-controller}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "application-controller-@NS@"
rules:
- apiGroups: [argoproj.io]
  resources: ['*']
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: ['']
  resources: [secrets, services, events, configmaps]
  verbs: [get, list, watch, create, update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "application-controller-@NS@"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "application-controller-@NS@"
subjects:
- kind: ServiceAccount
  name: application-controller
  namespace: "@NS@"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: application-controller}
spec:
  replicas: 1
  selector:
    matchLabels: {app: application-controller}
  template:
    metadata:
      labels: {app: application-controller}
    spec:
      terminationGracePeriodSeconds: 1
      serviceAccountName: application-controller
      containers:
      - name: manager
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          echo 'level=info msg="Starting workers"'
          exec sleep 86400
