story: >
  The operator is well, and rejects one of its objects.
settle: 40
causes: [{object: [Database/sales], says: [version 9, unsupported]}]
then:
  - {sleep: 2}
  - kubectl: [wait, --for=condition=Established, "crd/databases.sql.@NS@.invalid"]
  - apply:
      - apiVersion: "sql.@NS@.invalid/v1"
        kind: Database
        metadata: {name: sales}
        spec: {replicas: 1}
findings:
  - error custom-resource-failing Database/sales
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: "databases.sql.@NS@.invalid"}
spec:
  group: "sql.@NS@.invalid"
  scope: Namespaced
  names: {kind: Database, plural: databases}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: sql-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: sql-operator}
rules:
  - apiGroups: ["sql.@NS@.invalid"]
    resources: [databases, databases/status]
    verbs: [get, list, watch, update]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: sql-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: sql-operator}
subjects: [{kind: ServiceAccount, name: sql-operator, namespace: "@NS@"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sql-operator}
spec:
  selector: {matchLabels: {app: sql-operator}}
  template:
    metadata: {labels: {app: sql-operator}}
    spec:
      serviceAccountName: sql-operator
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              while true; do
                echo 'ERROR Reconciler error {"name": "sales", "error": "unsupported version 9"}'
                sleep 8
              done
