story: >
  The selector was left out.
settle: 30
causes: [{object: [Service/notes], says: [selector, app=notes]}]
findings:
  - error service-selects-nothing Service/notes
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: notes}
spec:
  selector: {matchLabels: {app: notes}}
  template:
    metadata: {labels: {app: notes}}
    spec:
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
---
apiVersion: v1
kind: Service
metadata: {name: notes}
spec: {ports: [{port: 8080}]}
