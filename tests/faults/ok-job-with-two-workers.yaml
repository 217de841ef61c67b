story: >
  The first container of a Job has finished its share, and the second is still at work.
settle: 35
causes: []
findings: []
---
apiVersion: batch/v1
kind: Job
metadata: {name: export}
spec:
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
        - {name: orders, image: 'busybox:1.36', command: [echo, done]}
        - {name: invoices, image: 'busybox:1.36', command: [sh, -c, 'echo exporting; sleep 600']}
