story: >
  The postStart hook fails, and the kubelet kills the container.
settle: 30
causes: [{object: [Deployment/warm], says: [postStart, /opt/seed]}]
findings:
  - error post-start-hook Deployment/warm
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: warm}
spec:
  selector: {matchLabels: {app: warm}}
  template:
    metadata: {labels: {app: warm}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          lifecycle: {postStart: {exec: {command: [cp, /opt/seed, /tmp]}}}
