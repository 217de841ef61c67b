source: https://github.com/PrefectHQ/prefect-operator/issues/165
story: >
  The chart installs a CRD that serves only v3, while the operator was built for v1. The operator
  logs "no matches for kind", gives up waiting for its caches and exits. The CRD is installed and
  the rights are complete. The FlowServer without a status is a symptom.
settle: 40
causes:
  - object: [CustomResourceDefinition/flowservers\..*, Deployment/flow-operator]
    says: [FlowServer, \bv1\b, '\bv3\b|serve[sd]\b|out of step|mismatch']
then:
  - {sleep: 2}
  - kubectl: [wait, --for=condition=Established, crd/flowservers.flows.@NS@.invalid, --timeout=170s]
  - apply:
      - apiVersion: flows.@NS@.invalid/v3
        kind: FlowServer
        metadata: {name: etl}
        spec: {workers: 1}
findings:
  - error operator-crd-mismatch CustomResourceDefinition/flowservers.flows.@NS@.invalid
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: flowservers.flows.@NS@.invalid}
spec:
  group: flows.@NS@.invalid
  scope: Namespaced
  names: {kind: FlowServer, plural: flowservers}
  versions:
    - name: v3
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
metadata: {name: flow-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: flow-operator}
rules:
  - apiGroups: [flows.@NS@.invalid]
    resources: [flowservers, flowservers/status]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: flow-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: flow-operator}
subjects:
  - {kind: ServiceAccount, name: flow-operator, namespace: '@NS@'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: flow-operator}
spec:
  replicas: 1
  selector:
    matchLabels: {app: flow-operator}
  template:
    metadata:
      labels: {app: flow-operator}
    spec:
      terminationGracePeriodSeconds: 1
      serviceAccountName: flow-operator
      containers:
        - name: manager
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              log() { printf '%s\t%s\t%s\t%s\t%s\n' "$(date -u +%FT%TZ)" "$@"; }
              log INFO setup "starting manager" ""
              for attempt in 1 2 3; do
                log ERROR controller-runtime.source.EventHandler "if kind is a CRD, it should be installed before calling Start" '{"kind": "FlowServer.flows.@NS@.invalid", "error": "no matches for kind \"FlowServer\" in version \"flows.@NS@.invalid/v1\""}'
                sleep 2
              done
              log INFO manager "Stopping and waiting for caches" ""
              log ERROR setup "problem running manager" '{"error": "failed to wait for flowserver caches to sync: timed out waiting for cache to be synced for Kind *v1.FlowServer"}'
              exit 1
          env:
            - name: WATCH_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
