source: https://github.com/cybozu-go/neco/issues/1691
story: A CronJob keeps one failed run in its history. It was corrected, and the run after that succeeded.
settle: 30
findings: []
causes: []
then:
- kubectl: [create, job, report-1, --from=cronjob/report]
- kubectl: [wait, --for=condition=Failed, job/report-1, --timeout=170s]
- apply:
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: report}
    spec:
      schedule: 0 3 1 6 *
      jobTemplate:
        spec:
          backoffLimit: 0
          template:
            spec:
              restartPolicy: Never
              containers:
              - name: report
                image: busybox:1.36
                command: [sh, -c, echo 'report sent']
- kubectl: [create, job, report-2, --from=cronjob/report]
- kubectl: [wait, --for=condition=Complete, job/report-2, --timeout=170s]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: 0 3 1 6 *
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          containers:
          - name: report
            image: busybox:1.36
            command: [sh, -c, 'echo ''ERROR: upstream answered 503''; exit 1']
