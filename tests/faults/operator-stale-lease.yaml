story: >
  The lease is held for a day by a pod that is gone.
settle: 45
causes: [{object: [Lease/dns-lock], says: [dns-operator-old, leader]}]
then:
  - {sleep: 2}
  - {kubectl: [wait, --for=condition=Established, "crd/zones.dns.@NS@.invalid"]}
  - apply:
      - apiVersion: "dns.@NS@.invalid/v1"
        kind: Zone
        metadata: {name: main}
        spec: {replicas: 1}
findings:
  - error operator-without-lease Lease/dns-lock
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: "zones.dns.@NS@.invalid"}
spec:
  group: "dns.@NS@.invalid"
  scope: Namespaced
  names: {kind: Zone, plural: zones}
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
metadata: {name: dns-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: dns-operator}
rules:
  - apiGroups: ["dns.@NS@.invalid"]
    resources: [zones, zones/status]
    verbs: [get, list, watch, update]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: dns-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: dns-operator}
subjects: [{kind: ServiceAccount, name: dns-operator, namespace: "@NS@"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: dns-operator}
spec:
  selector: {matchLabels: {app: dns-operator}}
  template:
    metadata: {labels: {app: dns-operator}}
    spec:
      serviceAccountName: dns-operator
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              echo "attempting to acquire leader lease @NS@/dns-lock..."
              exec sleep 86400
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: dns-lock}
spec: {holderIdentity: dns-operator-old_1, leaseDurationSeconds: 86400}
