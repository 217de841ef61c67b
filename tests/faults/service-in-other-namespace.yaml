story: >
  The caller uses a short name for a Service of another namespace.
settle: 30
causes: [{object: [Deployment/resolver], says: [kube-dns\.kube-system]}]
findings:
  - error service-missing Deployment/resolver
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: resolver}
spec:
  selector: {matchLabels: {app: resolver}}
  template:
    metadata: {labels: {app: resolver}}
    spec:
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              nc -w 2 "$DNS_HOST" 53 -e true && exec sleep 86400
          env: [{name: DNS_HOST, value: kube-dns}]
