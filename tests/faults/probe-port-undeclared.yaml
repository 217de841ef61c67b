story: >
  The readiness probe asks port 8081, and the server listens on 8080.
settle: 30
causes: [{object: [Deployment/quotes], says: ['8081', '8080']}]
findings:
  - error probe-wrong Deployment/quotes
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: quotes}
spec:
  selector: {matchLabels: {app: quotes}}
  template:
    metadata: {labels: {app: quotes}}
    spec:
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          readinessProbe: {tcpSocket: {port: 8081}, periodSeconds: 3}
