story: >
  The Service sends to 80 and the server listens on 8080. The caller that crashes on the refused
  connection is a symptom.
settle: 30
causes: [{object: [Service/stock], says: ['80', '8080']}]
findings:
  - error service-port-mismatch Service/stock
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: stock}
spec:
  selector: {matchLabels: {app: stock}}
  template:
    metadata: {labels: {app: stock}}
    spec:
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
---
apiVersion: v1
kind: Service
metadata: {name: stock}
spec: {selector: {app: stock}, ports: [{port: 80, targetPort: 80}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: till}
spec:
  selector: {matchLabels: {app: till}}
  template:
    metadata: {labels: {app: till}}
    spec:
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              wget -qO- "$STOCK_URL" && exec sleep 86400
          env: [{name: STOCK_URL, value: 'http://stock/etc/hostname'}]
