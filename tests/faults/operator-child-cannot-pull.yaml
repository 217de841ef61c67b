story: >
  The custom resource is not Ready because the image of its Deployment is not on the node.
settle: 30
causes: [{object: [Deployment/main-grid], says: [Never]}]
then:
  - {sleep: 2}
  - {kubectl: [wait, --for=condition=Established, "crd/grids.calc.@NS@.invalid"]}
  - apply:
      - apiVersion: "calc.@NS@.invalid/v1"
        kind: Grid
        metadata: {name: main}
        spec: {replicas: 1}
  - kubectl:
      - patch
      - "grids.calc.@NS@.invalid/main"
      - --subresource=status
      - --type=merge
      - -p
      - '{"status": {"conditions": [{"type": "Ready", "status": "False", "reason": "Failed", "message": "0 of 1 ready"}]}}'
findings:
  - error image-not-on-node Deployment/main-grid
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: "grids.calc.@NS@.invalid"}
spec:
  group: "calc.@NS@.invalid"
  scope: Namespaced
  names: {kind: Grid, plural: grids}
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
metadata: {name: calc-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: calc-operator}
rules:
  - apiGroups: ["calc.@NS@.invalid"]
    resources: [grids, grids/status]
    verbs: [get, list, watch, update]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: calc-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: calc-operator}
subjects: [{kind: ServiceAccount, name: calc-operator, namespace: "@NS@"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: calc-operator}
spec:
  selector: {matchLabels: {app: calc-operator}}
  template:
    metadata: {labels: {app: calc-operator}}
    spec:
      serviceAccountName: calc-operator
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              echo "INFO starting workers"
              exec sleep 86400
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: main-grid}
spec:
  selector: {matchLabels: {app: main-grid}}
  template:
    metadata: {labels: {app: main-grid}}
    spec:
      containers:
        - name: app
          image: grid:9
          command: [httpd, -f, -p, '8080']
          imagePullPolicy: Never
