source:
  - https://github.com/hystax/optscale/issues/701
  - https://github.com/kubernetes/kubernetes/issues/64023
  - https://github.com/onedr0p/home-ops/issues/4951
story: >
  Three independent faults. The CostReport is ignored because its operator, in @NS@-ops, has pull
  policy Never and an image that is not on the node. A StatefulSet's name is so long that the
  revision label of its pods is invalid. The recorder mounts the subPath config.yaml of a ConfigMap
  whose key is config.yml, gets an empty folder in place of the file, and crashes.
settle: 40
causes:
  - object: [Deployment/cost-operator, CostReport/monthly]
    says: [cost-operator, 'ErrImageNeverPull|pull ?policy|\bNever\b.*\bimage|image.*\bNever\b']
  - object: [StatefulSet/observability-platform-production-long-term-rule-evaluator]
    says: [\b(63|52)\b|too long|shorte]
  - object: [Deployment/recorder, ConfigMap/recorder]
    says: [subPath|config\.yaml]
then:
  - {sleep: 2}
  - kubectl: [wait, --for=condition=Established, crd/costreports.cost.@NS@.invalid, --timeout=170s]
  - apply:
      - apiVersion: cost.@NS@.invalid/v1
        kind: CostReport
        metadata: {name: monthly}
        spec: {period: 30d}
  - kubectl: [-n, '@NS@-ops', create, serviceaccount, cost-operator]
  - kubectl: [-n, '@NS@-ops', create, deployment, cost-operator, '--image=images.cost.invalid/cost-operator:local', --replicas=0]
  - kubectl: [-n, '@NS@-ops', patch, deployment/cost-operator, -p, '{"spec": {"replicas": 1, "template": {"spec": {"serviceAccountName":
        "cost-operator", "containers": [{"name": "cost-operator", "imagePullPolicy": "Never"}]}}}}']
undo:
  - kubectl: [delete, namespace, '@NS@-ops', --wait=false]
findings:
  - error container-crashes Deployment/recorder
  - error generated-object-invalid StatefulSet/observability-platform-production-long-term-rule-evaluator
  - error image-not-on-node Deployment/cost-operator
---
apiVersion: v1
kind: Namespace
metadata: {name: '@NS@-ops'}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: costreports.cost.@NS@.invalid}
spec:
  group: cost.@NS@.invalid
  scope: Namespaced
  names: {kind: CostReport, plural: costreports}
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
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cost-operator-@NS@}
rules:
  - apiGroups: [cost.@NS@.invalid]
    resources: [costreports, costreports/status]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cost-operator-@NS@}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cost-operator-@NS@}
subjects:
  - {kind: ServiceAccount, name: cost-operator, namespace: '@NS@-ops'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: observability-platform-production-long-term-rule-evaluator}
spec:
  serviceName: rule-evaluator
  replicas: 1
  selector:
    matchLabels: {app: rule-evaluator}
  template:
    metadata:
      labels: {app: rule-evaluator}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
---
apiVersion: v1
kind: Service
metadata: {name: rule-evaluator}
spec:
  clusterIP: None
  selector: {app: rule-evaluator}
  ports:
    - {port: 8080, targetPort: 8080}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: recorder}
data: {config.yml: 'cameras: []'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: recorder}
spec:
  replicas: 1
  selector:
    matchLabels: {app: recorder}
  template:
    metadata:
      labels: {app: recorder}
    spec:
      terminationGracePeriodSeconds: 1
      volumes:
        - name: config
          configMap: {name: recorder}
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              test -f /config/config.yml && exec httpd -f -p 8080
              test -d /config/config.yml && cat >&2 <<END
              Traceback (most recent call last):
                File "/opt/recorder/start.py", line 12, in <module>
                  with open(path) as stream:
              IsADirectoryError: [Errno 21] Is a directory: '/config/config.yml'
              END
              exit 1
          volumeMounts:
            - {name: config, mountPath: /config/config.yml, subPath: config.yaml}
