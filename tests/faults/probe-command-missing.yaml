story: >
  The readiness probe runs curl, which the image lacks.
settle: 30
causes: [{object: [Deployment/mailer], says: [curl, not found]}]
findings:
  - error probe-failing Deployment/mailer
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: mailer}
spec:
  selector: {matchLabels: {app: mailer}}
  template:
    metadata: {labels: {app: mailer}}
    spec:
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          readinessProbe: {exec: {command: [curl, localhost]}}
