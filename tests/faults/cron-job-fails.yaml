story: >
  Two runs of a CronJob failed alike: one cause.
settle: 30
causes: [{object: [CronJob/prune], says: [unrecognized option, older-than]}]
then:
  - {kubectl: [create, job, prune-1, --from=cronjob/prune]}
  - {kubectl: [create, job, prune-2, --from=cronjob/prune]}
findings:
  - error container-crashes CronJob/prune
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: prune}
spec:
  schedule: 0 0 1 1 *
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          containers: [{name: app, image: 'busybox:1.36', command: [ls, --older-than]}]
