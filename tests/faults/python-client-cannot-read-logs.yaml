source: https://github.com/apache/airflow/issues/13264
story: >
  A workflow console may read pods but not their log subresource. It is Ready, and every attempt to
  show a task's log fails. The Python client prints the refusal as a bytes literal holding JSON, so
  its quotes are escaped twice.
settle: 20
causes:
  - object: [Role/console, ServiceAccount/console, Deployment/console]
    says: [pods/log, \bget\b]
    severity: warning
then:
  - kubectl: [rollout, status, deployment/console, --timeout=170s]
findings:
  - error permission-denied Role/console
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: console}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: console}
rules:
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: console}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: console}
subjects:
  - {kind: ServiceAccount, name: console, namespace: '@NS@'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: console}
spec:
  replicas: 1
  selector:
    matchLabels: {app: console}
  template:
    metadata:
      labels: {app: console}
    spec:
      terminationGracePeriodSeconds: 1
      serviceAccountName: console
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              httpd -p 8080
              while true; do
                echo "[$(date -u '+%F %T')] ERROR - could not fetch the log of task load-orders"
                cat <<'END'
              kubernetes.client.exceptions.ApiException: (403)
              Reason: Forbidden
              HTTP response headers: HTTPHeaderDict({'Content-Type': 'application/json'})
              HTTP response body: b'{"kind":"Status","apiVersion":"v1","metadata":{},"status":"Failure","message":"pods \\"load-orders-7f3a\\" is forbidden: User \\"system:serviceaccount:@NS@:console\\" cannot get resource \\"pods/log\\" in API group \\"\\" in the namespace \\"@NS@\\"","reason":"Forbidden","details":{"name":"load-orders-7f3a","kind":"pods"},"code":403}\n'
              END
                sleep 10
              done
