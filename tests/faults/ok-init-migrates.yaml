story: >
  An init container runs a long migration, and its command line names the database's port.
settle: 30
causes: []
findings: []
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
      initContainers:
        - {name: migrate, image: 'busybox:1.36', command: [sh, -c, 'echo applying; sleep 600', migrate, --port=5432]}
      containers: [{name: app, image: 'busybox:1.36', command: [sleep, '3600']}]
