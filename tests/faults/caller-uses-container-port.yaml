story: >
  The caller uses the container port, which the Service does not have.
settle: 40
causes: [{object: [Deployment/front], says: ['8080', \b80\b]}]
findings:
  - error wrong-address Deployment/front
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
---
apiVersion: v1
kind: Service
metadata: {name: api}
spec: {selector: {app: api}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: front}
spec:
  selector: {matchLabels: {app: front}}
  template:
    metadata: {labels: {app: front}}
    spec:
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              while true; do
                timeout 2 wget -qO- "$API" || echo "request to $API timed out"
                sleep 8
              done
          env: [{name: API, value: 'http://api:8080'}]
