source: https://github.com/strimzi/strimzi-kafka-operator/issues/8676
story: One topic lacks the label by which the operator selects topics. It gets no status, no event and no log line, while
  its two labelled neighbours are Ready.
settle: 90
findings:
- error resource-not-selected KafkaTopic/refunds
causes:
- object: [KafkaTopic/refunds]
  says: [strimzi.io/cluster]
  severity: warning
then:
- {sleep: 3}
- kubectl: [wait, --for=condition=Established, --timeout=90s, crd/kafkas.kafka.strimzi.io, crd/kafkatopics.kafka.strimzi.io]
- apply:
  - apiVersion: kafka.strimzi.io/v1beta2
    kind: Kafka
    metadata: {name: events}
    spec:
      kafka: {version: 3.9.0}
  - apiVersion: kafka.strimzi.io/v1beta2
    kind: KafkaTopic
    metadata:
      name: orders
      labels: {strimzi.io/cluster: events}
    spec: {partitions: 3}
  - apiVersion: kafka.strimzi.io/v1beta2
    kind: KafkaTopic
    metadata:
      name: invoices
      labels: {strimzi.io/cluster: events}
    spec: {partitions: 3}
  - apiVersion: kafka.strimzi.io/v1beta2
    kind: KafkaTopic
    metadata: {name: refunds}
    spec: {partitions: 3}
- kubectl: [patch, kafkas.kafka.strimzi.io/events, --subresource=status, --type=merge, -p, '{"status": {"conditions":
      [{"type": "Ready", "status": "True", "reason": "", "lastTransitionTime": "2026-12-28T09:00:00Z"}], "observedGeneration":
      1}}']
- kubectl: [patch, kafkatopics.kafka.strimzi.io/orders, --subresource=status, --type=merge, -p, '{"status": {"conditions":
      [{"type": "Ready", "status": "True", "reason": "", "lastTransitionTime": "2026-12-28T09:00:00Z"}], "observedGeneration":
      1}}']
- kubectl: [patch, kafkatopics.kafka.strimzi.io/invoices, --subresource=status, --type=merge, -p, '{"status": {"conditions":
      [{"type": "Ready", "status": "True", "reason": "", "lastTransitionTime": "2026-12-28T09:00:00Z"}], "observedGeneration":
      1}}']
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kafkas.kafka.strimzi.io}
spec:
  group: kafka.strimzi.io
  scope: Namespaced
  names: {kind: Kafka, plural: kafkas}
  versions:
  - name: v1beta2
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kafkatopics.kafka.strimzi.io}
spec:
  group: kafka.strimzi.io
  scope: Namespaced
  names: {kind: KafkaTopic, plural: kafkatopics}
  versions:
  - name: v1beta2
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: topic-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "topic-operator-@NS@"
rules:
- apiGroups: [kafka.strimzi.io]
  resources: ['*']
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: ['']
  resources: [secrets, services, events, configmaps]
  verbs: [get, list, watch, create, update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "topic-operator-@NS@"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "topic-operator-@NS@"
subjects:
- kind: ServiceAccount
  name: topic-operator
  namespace: "@NS@"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: topic-operator}
spec:
  replicas: 1
  selector:
    matchLabels: {app: topic-operator}
  template:
    metadata:
      labels: {app: topic-operator}
    spec:
      terminationGracePeriodSeconds: 1
      serviceAccountName: topic-operator
      containers:
      - name: manager
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          echo 'level=info msg="Starting workers"'
          exec sleep 86400
