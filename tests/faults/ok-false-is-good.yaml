source: https://github.com/grafana/grafana-operator/issues/2918
story: >
  A working operator has synchronized its Folder. The Folder has no Ready condition, and one of its
  two conditions, FolderUIDMismatch, is False, which is the good answer.
settle: 45
causes: []
then:
  - {sleep: 2}
  - kubectl: [wait, --for=condition=Established, crd/folders.boards.@NS@.invalid, --timeout=170s]
  - apply:
      - apiVersion: boards.@NS@.invalid/v1
        kind: Folder
        metadata: {name: payments}
        spec: {title: Payments}
  - kubectl: [rollout, status, deployment/boards-operator, --timeout=170s]
  - kubectl: [patch, folders.boards.@NS@.invalid/payments, --subresource=status, --type=merge, -p, '{"status": {"conditions":
        [{"type": "FolderUIDMismatch", "status": "False", "reason": "ConsistentUID", "message": "the folder has the expected
        UID", "observedGeneration": 1}, {"type": "FolderSynchronized", "status": "True", "reason": "ApplySuccessful",
        "message": "applied to 1 instance", "observedGeneration": 1}]}}']
findings: []
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: folders.boards.@NS@.invalid}
spec:
  group: boards.@NS@.invalid
  scope: Namespaced
  names: {kind: Folder, plural: folders}
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: boards-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: boards-operator}
rules:
  - apiGroups: [boards.@NS@.invalid]
    resources: [folders, folders/status]
    verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: boards-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: boards-operator}
subjects:
  - {kind: ServiceAccount, name: boards-operator, namespace: '@NS@'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: boards-operator}
spec:
  replicas: 1
  selector:
    matchLabels: {app: boards-operator}
  template:
    metadata:
      labels: {app: boards-operator}
    spec:
      terminationGracePeriodSeconds: 1
      serviceAccountName: boards-operator
      containers:
        - name: manager
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              echo "$(date -u +%FT%TZ) INFO Starting workers controller=folder"
              echo "$(date -u +%FT%TZ) INFO folder synchronized namespace=@NS@ name=payments"
              exec sleep 86400
          env:
            - name: WATCH_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
