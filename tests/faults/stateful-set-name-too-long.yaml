story: >
  The revision label that is made from the name exceeds 63 characters.
settle: 10
causes:
  - object: [StatefulSet/analytics-pipeline-production-eu-west-event-buffer-store]
    says: ['63', shorten]
findings:
  - error generated-object-invalid StatefulSet/analytics-pipeline-production-eu-west-event-buffer-store
  - info service-missing StatefulSet/analytics-pipeline-production-eu-west-event-buffer-store
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: analytics-pipeline-production-eu-west-event-buffer-store}
spec:
  serviceName: buffer
  selector: {matchLabels: {app: buffer}}
  template:
    metadata: {labels: {app: buffer}}
    spec:
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
