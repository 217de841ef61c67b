story: >
  A default-deny policy, with rules that allow DNS and the call. A pull secret is missing but not
  needed, and an old denial has been granted.
settle: 30
causes: []
findings: []
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: vault}
spec:
  selector: {matchLabels: {app: vault}}
  template:
    metadata: {labels: {app: vault}}
    spec:
      imagePullSecrets: [{name: absent}]
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          ports: [{name: http, containerPort: 8080}]
---
apiVersion: v1
kind: Service
metadata: {name: vault}
spec: {selector: {app: vault}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: teller}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: teller}
rules: [{apiGroups: [''], resources: [pods], verbs: [get, list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: teller}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: teller}
subjects: [{kind: ServiceAccount, name: teller, namespace: "@NS@"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: teller}
spec:
  selector: {matchLabels: {app: teller}}
  template:
    metadata: {labels: {app: teller}}
    spec:
      serviceAccountName: teller
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              echo 'ERROR pods is forbidden: User "system:serviceaccount:@NS@:teller" cannot list resource "pods" in API group "" in the namespace "@NS@"'
              exec sleep 86400
          env: [{name: VAULT, value: 'http://vault'}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: deny}
spec: {podSelector: {}, policyTypes: [Ingress, Egress]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: allow}
spec:
  podSelector: {}
  ingress:
    - from: [{podSelector: {matchLabels: {app: teller}}}]
      ports: [{port: http}]
  egress: [{to: [{podSelector: {}}]}, {ports: [{port: 53, protocol: UDP}]}]
