story: >
  A run hangs, and concurrencyPolicy Forbid skips every later one.
settle: 140
causes:
  - {object: [CronJob/sync], says: [Forbid, activeDeadlineSeconds]}
findings:
  - error cron-job-blocked CronJob/sync
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: sync}
spec:
  schedule: '* * * * *'
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 1
          containers: [{name: app, image: 'busybox:1.36', command: [sh, -c, 'echo syncing; sleep 3600']}]
