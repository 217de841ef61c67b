story: >
  An init container waits for ever for a host name that is one letter off.
settle: 30
causes: [{object: [Deployment/shop], says: [postgress, postgres\b]}]
findings:
  - error service-missing Deployment/shop
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: postgres}
spec:
  selector: {matchLabels: {app: postgres}}
  template:
    metadata: {labels: {app: postgres}}
    spec:
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
---
apiVersion: v1
kind: Service
metadata: {name: postgres}
spec: {selector: {app: postgres}, ports: [{port: 5432, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      initContainers:
        - name: wait
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              until nc -w 2 postgress 5432 -e true; do echo waiting for the database; sleep 4; done
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
