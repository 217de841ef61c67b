story: >
  The server puts itself in the background, so the container ends with code 0.
settle: 30
causes: [{object: [Deployment/files], says: [code 0, foreground]}]
findings:
  - error container-exits Deployment/files
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: files}
spec:
  selector: {matchLabels: {app: files}}
  template:
    metadata: {labels: {app: files}}
    spec:
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -p, '8080']}]
