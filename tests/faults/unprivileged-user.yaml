story: >
  A non-root user writes to a folder of root. Another pod has a memory limit of 64m where 64Mi was
  meant.
settle: 45
causes:
  - {object: [Deployment/cache], says: ['1001', /var/cache]}
  - {object: [Deployment/tiny], says: [64m]}
findings:
  - error out-of-memory Deployment/tiny
  - error permission-in-container Deployment/cache
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cache}
spec:
  selector: {matchLabels: {app: cache}}
  template:
    metadata: {labels: {app: cache}}
    spec:
      securityContext: {runAsUser: 1001}
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              mkdir -p /var/cache/app && exec sleep 86400
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: tiny}
spec:
  selector: {matchLabels: {app: tiny}}
  template:
    metadata: {labels: {app: tiny}}
    spec:
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          resources: {limits: {memory: 64m}}
