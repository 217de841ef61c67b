story: >
  The operator wants v2, and the CRD serves only v1.
settle: 40
causes: [{object: [CustomResourceDefinition/vaults.*], says: [v2, v1]}]
then:
  - {sleep: 2}
  - {kubectl: [wait, --for=condition=Established, "crd/vaults.kms.@NS@.invalid"]}
  - apply:
      - apiVersion: "kms.@NS@.invalid/v1"
        kind: Vault
        metadata: {name: keys}
        spec: {replicas: 1}
findings:
  - error operator-crd-mismatch CustomResourceDefinition/vaults.kms.@NS@.invalid
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: "vaults.kms.@NS@.invalid"}
spec:
  group: "kms.@NS@.invalid"
  scope: Namespaced
  names: {kind: Vault, plural: vaults}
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
metadata: {name: kms-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: kms-operator}
rules:
  - apiGroups: ["kms.@NS@.invalid"]
    resources: [vaults, vaults/status]
    verbs: [get, list, watch, update]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: kms-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kms-operator}
subjects: [{kind: ServiceAccount, name: kms-operator, namespace: "@NS@"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: kms-operator}
spec:
  selector: {matchLabels: {app: kms-operator}}
  template:
    metadata: {labels: {app: kms-operator}}
    spec:
      serviceAccountName: kms-operator
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              echo 'ERROR no matches for kind "Vault" in version "kms.@NS@.invalid/v2"'
              exit 1
