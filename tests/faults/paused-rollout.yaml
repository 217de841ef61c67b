story: >
  The Deployment was created paused, and has no pods.
settle: 5
causes: [{object: [Deployment/beta], says: [paused]}]
findings:
  - error rollout-paused Deployment/beta
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: beta}
spec:
  paused: true
  selector: {matchLabels: {app: beta}}
  template:
    metadata: {labels: {app: beta}}
    spec:
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
---
apiVersion: v1
kind: Service
metadata: {name: beta}
spec: {selector: {app: beta}, ports: [{port: 80, targetPort: 8080}]}
