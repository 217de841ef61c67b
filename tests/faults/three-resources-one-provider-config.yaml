source: https://github.com/crossplane-contrib/provider-kubernetes/issues/112
story: Three managed resources name a ProviderConfig that does not exist; the only one is called in-cluster. That is one
  cause.
settle: 90
findings:
- error reference-missing Object/limits
- info unexplained ProviderConfig/in-cluster
causes:
- object: [Object/.*, ProviderConfig/.*]
  says: [provider-kubernetes, in-cluster]
then:
- {sleep: 3}
- kubectl: [wait, --for=condition=Established, --timeout=90s, crd/objects.kubernetes.crossplane.io, crd/providerconfigs.kubernetes.crossplane.io]
- apply:
  - apiVersion: kubernetes.crossplane.io/v1alpha2
    kind: ProviderConfig
    metadata: {name: in-cluster}
    spec:
      credentials: {source: InjectedIdentity}
  - apiVersion: kubernetes.crossplane.io/v1alpha2
    kind: Object
    metadata: {name: quotas}
    spec:
      providerConfigRef: {name: provider-kubernetes}
      forProvider:
        manifest:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: quotas}
  - apiVersion: kubernetes.crossplane.io/v1alpha2
    kind: Object
    metadata: {name: limits}
    spec:
      providerConfigRef: {name: provider-kubernetes}
      forProvider:
        manifest:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: limits}
  - apiVersion: kubernetes.crossplane.io/v1alpha2
    kind: Object
    metadata: {name: owners}
    spec:
      providerConfigRef: {name: provider-kubernetes}
      forProvider:
        manifest:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: owners}
- kubectl: [patch, objects.kubernetes.crossplane.io/quotas, --subresource=status, --type=merge, -p, '{"status": {"conditions":
      [{"type": "Synced", "status": "False", "reason": "ReconcileError", "message": "connect failed: cannot get ProviderConfig:
      ProviderConfig.kubernetes.crossplane.io \"provider-kubernetes\" not found", "lastTransitionTime": "2026-12-28T09:00:00Z"}]}}']
- kubectl: [patch, objects.kubernetes.crossplane.io/limits, --subresource=status, --type=merge, -p, '{"status": {"conditions":
      [{"type": "Synced", "status": "False", "reason": "ReconcileError", "message": "connect failed: cannot get ProviderConfig:
      ProviderConfig.kubernetes.crossplane.io \"provider-kubernetes\" not found", "lastTransitionTime": "2026-12-28T09:00:00Z"}]}}']
- kubectl: [patch, objects.kubernetes.crossplane.io/owners, --subresource=status, --type=merge, -p, '{"status": {"conditions":
      [{"type": "Synced", "status": "False", "reason": "ReconcileError", "message": "connect failed: cannot get ProviderConfig:
      ProviderConfig.kubernetes.crossplane.io \"provider-kubernetes\" not found", "lastTransitionTime": "2026-12-28T09:00:00Z"}]}}']
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: objects.kubernetes.crossplane.io}
spec:
  group: kubernetes.crossplane.io
  scope: Namespaced
  names: {kind: Object, plural: objects}
  versions:
  - name: v1alpha2
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: providerconfigs.kubernetes.crossplane.io}
spec:
  group: kubernetes.crossplane.io
  scope: Namespaced
  names: {kind: ProviderConfig, plural: providerconfigs}
  versions:
  - name: v1alpha2
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: crossplane-provider}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "crossplane-provider-@NS@"
rules:
- apiGroups: [kubernetes.crossplane.io]
  resources: ['*']
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: ['']
  resources: [secrets, services, events, configmaps]
  verbs: [get, list, watch, create, update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "crossplane-provider-@NS@"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "crossplane-provider-@NS@"
subjects:
- kind: ServiceAccount
  name: crossplane-provider
  namespace: "@NS@"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: crossplane-provider}
spec:
  replicas: 1
  selector:
    matchLabels: {app: crossplane-provider}
  template:
    metadata:
      labels: {app: crossplane-provider}
    spec:
      terminationGracePeriodSeconds: 1
      serviceAccountName: crossplane-provider
      containers:
      - name: manager
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          echo 'level=info msg="Starting workers"'
          exec sleep 86400
