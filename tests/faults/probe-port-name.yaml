story: >
  The readiness probe names a port that the container does not declare.
settle: 30
causes: [{object: [Deployment/maps], says: [health, http]}]
findings:
  - error probe-wrong Deployment/maps
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: maps}
spec:
  selector: {matchLabels: {app: maps}}
  template:
    metadata: {labels: {app: maps}}
    spec:
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          ports: [{name: http, containerPort: 8080}]
          readinessProbe: {tcpSocket: {port: health}}
