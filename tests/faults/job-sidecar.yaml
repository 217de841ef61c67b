story: >
  The work is done, and the proxy beside it keeps the Job active.
settle: 40
causes: [{object: [Job/export], says: [proxy, 'restartPolicy: Always']}]
findings:
  - error job-kept-by-sidecar Job/export
---
apiVersion: batch/v1
kind: Job
metadata: {name: export}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - {name: app, image: 'busybox:1.36', command: [echo, done]}
        - {name: proxy, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}
