story: >
  The operator was scaled to zero.
settle: 30
causes: [{object: [Deployment/mq-operator], says: [scaled to 0, Topic]}]
then:
  - {sleep: 2}
  - {kubectl: [wait, --for=condition=Established, "crd/topics.mq.@NS@.invalid"]}
  - apply:
      - apiVersion: "mq.@NS@.invalid/v1"
        kind: Topic
        metadata: {name: news}
        spec: {replicas: 1}
findings:
  - error operator-not-running Deployment/mq-operator
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: "topics.mq.@NS@.invalid"}
spec:
  group: "mq.@NS@.invalid"
  scope: Namespaced
  names: {kind: Topic, plural: topics}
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
metadata: {name: mq-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: mq-operator}
rules:
  - apiGroups: ["mq.@NS@.invalid"]
    resources: [topics, topics/status]
    verbs: [get, list, watch, update]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: mq-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: mq-operator}
subjects: [{kind: ServiceAccount, name: mq-operator, namespace: "@NS@"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: mq-operator}
spec:
  replicas: 0
  selector: {matchLabels: {app: mq-operator}}
  template:
    metadata: {labels: {app: mq-operator}}
    spec:
      serviceAccountName: mq-operator
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              echo "INFO starting workers"
              exec sleep 86400
