story: >
  The Service named queue makes Kubernetes inject QUEUE_PORT, which the program reads as its port.
settle: 30
causes: [{object: [Deployment/queue], says: [QUEUE_PORT, enableServiceLinks]}]
findings:
  - error service-link-collision Deployment/queue
---
apiVersion: v1
kind: Service
metadata: {name: queue}
spec: {selector: {app: queue}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: queue}
spec:
  selector: {matchLabels: {app: queue}}
  template:
    metadata: {labels: {app: queue}}
    spec:
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              exec httpd -f -p "${QUEUE_PORT:-8080}"
