story: >
  The Role names deployments in the core group.
settle: 30
causes: [{object: [Role/scaler], says: [apps, deployments, patch]}]
findings:
  - error permission-denied Role/scaler
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: scaler}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: scaler}
rules: [{apiGroups: [''], resources: [deployments], verbs: [patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: scaler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: scaler}
subjects: [{kind: ServiceAccount, name: scaler, namespace: "@NS@"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: scaler}
spec:
  selector: {matchLabels: {app: scaler}}
  template:
    metadata: {labels: {app: scaler}}
    spec:
      serviceAccountName: scaler
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              while true; do
                echo 'ERROR deployments is forbidden: User "system:serviceaccount:@NS@:scaler" cannot patch resource "deployments" in API group "apps" in the namespace "@NS@"'
                sleep 8
              done
