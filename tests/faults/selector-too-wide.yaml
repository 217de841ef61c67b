story: >
  The Service also selects the workers, which serve nothing.
settle: 30
causes: [{object: [Service/site], says: [worker, '8080']}]
findings:
  - error service-selects-too-much Service/site
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: site}
spec:
  selector: {matchLabels: {app: site, part: web}}
  template:
    metadata: {labels: {app: site, part: web}}
    spec:
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  selector: {matchLabels: {app: site, part: worker}}
  template:
    metadata: {labels: {app: site, part: worker}}
    spec:
      containers: [{name: app, image: 'busybox:1.36', command: [sleep, '86400']}]
---
apiVersion: v1
kind: Service
metadata: {name: site}
spec: {selector: {app: site}, ports: [{port: 80, targetPort: 8080}]}
