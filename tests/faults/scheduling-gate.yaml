story: >
  The pods have a scheduling gate, and no controller removes it.
settle: 20
causes:
  - {object: [Deployment/render], says: [example.com/budget]}
findings:
  - error scheduling-gated Deployment/render
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: render}
spec:
  replicas: 1
  selector: {matchLabels: {app: render}}
  template:
    metadata: {labels: {app: render}}
    spec:
      terminationGracePeriodSeconds: 1
      schedulingGates: [{name: example.com/budget}]
      containers: [{name: app, image: 'busybox:1.36', command: [sleep, '3600']}]
