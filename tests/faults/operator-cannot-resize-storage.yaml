source: https://github.com/dragonflydb/dragonfly-operator/issues/472
story: >
  The storage size of a running MemStore was raised. The operator copies it into the StatefulSet's
  claim template, which cannot be changed, and fails on this object again and again. Every pod is
  Ready, and the MemStore still says Ready for its previous generation. The "Forbidden" in the log
  has nothing to do with RBAC.
settle: 45
causes:
  - object: [MemStore/sessions, StatefulSet/sessions]
    says: [statefulset, forbidden|immutable|cannot be changed|invalid]
    severity: warning
then:
  - {sleep: 2}
  - kubectl: [wait, --for=condition=Established, crd/memstores.cache.@NS@.invalid, --timeout=170s]
  - apply:
      - apiVersion: cache.@NS@.invalid/v1
        kind: MemStore
        metadata: {name: sessions}
        spec: {storage: 10Mi}
  - kubectl: [rollout, status, statefulset/sessions, --timeout=170s]
  - kubectl: [patch, memstores.cache.@NS@.invalid/sessions, --subresource=status, --type=merge, -p, '{"status": {"observedGeneration":
        1, "conditions": [{"type": "Ready", "status": "True", "reason": "Reconciled", "message": "1 of 1 replicas ready"}]}}']
  - kubectl: [patch, memstores.cache.@NS@.invalid/sessions, --type=merge, -p, '{"spec": {"storage": "20Mi"}}']
findings:
  - error custom-resource-failing MemStore/sessions
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: memstores.cache.@NS@.invalid}
spec:
  group: cache.@NS@.invalid
  scope: Namespaced
  names: {kind: MemStore, plural: memstores}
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
metadata: {name: memstore-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: memstore-operator}
rules:
  - apiGroups: [cache.@NS@.invalid]
    resources: [memstores, memstores/status]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: ['']
    resources: [services]
    verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: memstore-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: memstore-operator}
subjects:
  - {kind: ServiceAccount, name: memstore-operator, namespace: '@NS@'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: memstore-operator}
spec:
  replicas: 1
  selector:
    matchLabels: {app: memstore-operator}
  template:
    metadata:
      labels: {app: memstore-operator}
    spec:
      terminationGracePeriodSeconds: 1
      serviceAccountName: memstore-operator
      containers:
        - name: manager
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              printf '%s\tINFO\tStarting workers\t{"controller": "memstore", "controllerKind": "MemStore"}\n' "$(date -u +%FT%TZ)"
              while sleep 10; do
                printf '%s\tERROR\tReconciler error\t' "$(date -u +%FT%TZ)"
                cat <<'END'
              {"controller": "memstore", "controllerGroup": "cache.@NS@.invalid", "controllerKind": "MemStore", "MemStore": {"name":"sessions","namespace":"@NS@"}, "namespace": "@NS@", "name": "sessions", "error": "could not update child: StatefulSet.apps \"sessions\" is invalid: spec: Forbidden: updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden"}
              sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller[...]).reconcileHandler
              END
              done
          env:
            - name: WATCH_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
---
apiVersion: v1
kind: Service
metadata: {name: sessions}
spec:
  clusterIP: None
  selector: {app: sessions}
  ports:
    - {port: 8080, targetPort: 8080}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: sessions
  labels: {app.kubernetes.io/managed-by: memstore-operator, app.kubernetes.io/instance: sessions}
spec:
  serviceName: sessions
  replicas: 1
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Mi}
  selector:
    matchLabels: {app: sessions}
  template:
    metadata:
      labels: {app: sessions}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          volumeMounts:
            - {name: data, mountPath: /data}
