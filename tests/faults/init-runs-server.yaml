story: >
  A proxy was added as an init container without restartPolicy Always.
settle: 30
causes:
  - {object: [Deployment/api], says: [proxy, 'restartPolicy: Always']}
findings:
  - error init-never-ends Deployment/api
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  replicas: 1
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      terminationGracePeriodSeconds: 1
      initContainers: [{name: proxy, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
      containers: [{name: app, image: 'busybox:1.36', command: [sleep, '3600']}]
