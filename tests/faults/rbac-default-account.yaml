story: >
  The rights were given to an account that the pod template does not name.
settle: 30
causes: [{object: [Deployment/finder], says: ['serviceAccountName: finder', list]}]
findings:
  - error wrong-service-account Deployment/finder
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: finder}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: finder}
rules: [{apiGroups: [''], resources: [pods], verbs: [get, list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: finder}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: finder}
subjects: [{kind: ServiceAccount, name: finder, namespace: "@NS@"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: finder}
spec:
  selector: {matchLabels: {app: finder}}
  template:
    metadata: {labels: {app: finder}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              while true; do
                echo 'ERROR pods is forbidden: User "system:serviceaccount:@NS@:default" cannot list resource "pods" in API group "" in the namespace "@NS@"'
                sleep 8
              done
