story: >
  The cache was scaled to zero, and its caller cannot start without it.
settle: 30
causes: [{object: [Deployment/cache], says: [scaled to 0]}]
findings:
  - error dependency-scaled-down Deployment/cache
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cache}
spec:
  replicas: 0
  selector: {matchLabels: {app: cache}}
  template:
    metadata: {labels: {app: cache}}
    spec:
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
---
apiVersion: v1
kind: Service
metadata: {name: cache}
spec: {selector: {app: cache}, ports: [{port: 6379, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart}
spec:
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              nc -w 2 "$CACHE_HOST" 6379 -e true || { echo "fatal: cannot connect to the cache"; exit 1; }
              exec sleep 86400
          env: [{name: CACHE_HOST, value: cache}]
