story: >
  A program reads its ServiceAccount token, which the pod template does not mount.
settle: 30
causes:
  - {object: [Deployment/agent], says: [automountServiceAccountToken]}
findings:
  - error token-not-mounted Deployment/agent
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: agent}
spec:
  replicas: 1
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      terminationGracePeriodSeconds: 1
      automountServiceAccountToken: false
      containers: [{name: app, image: 'busybox:1.36', command: [cat, /var/run/secrets/kubernetes.io/serviceaccount/token]}]
