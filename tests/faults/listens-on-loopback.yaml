story: >
  The server binds 127.0.0.1, so neither its probe nor its Service reaches it.
settle: 30
causes: [{object: [Deployment/admin], says: [127\.0\.0\.1, 0\.0\.0\.0]}]
findings:
  - error listens-on-loopback Deployment/admin
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: admin}
spec:
  selector: {matchLabels: {app: admin}}
  template:
    metadata: {labels: {app: admin}}
    spec:
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '127.0.0.1:8080']
          readinessProbe: {tcpSocket: {port: 8080}}
---
apiVersion: v1
kind: Service
metadata: {name: admin}
spec: {selector: {app: admin}, ports: [{port: 80, targetPort: 8080}]}
