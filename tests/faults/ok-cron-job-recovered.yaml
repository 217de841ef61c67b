source: https://github.com/cybozu-go/neco/issues/1691
story: >
  One run of a CronJob failed during an outage elsewhere, and the runs since have succeeded with the
  same template. The failed Job, its pod in Error and its BackoffLimitExceeded event remain as
  history.
settle: 5
causes: []
then:
  - kubectl: [wait, '--for=jsonpath={.status.lastScheduleTime}', cronjob/mirror, --timeout=170s]
  - kubectl: [wait, --for=condition=Failed, job, --all, --timeout=170s]
  - kubectl: [patch, configmap/upstream, -p, '{"data": {"STATE": "up"}}']
  - kubectl: [wait, '--for=jsonpath={.status.lastSuccessfulTime}', cronjob/mirror, --timeout=170s]
findings: []
---
apiVersion: v1
kind: ConfigMap
metadata: {name: upstream}
data: {STATE: down}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: mirror}
spec:
  schedule: '* * * * *'
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: app
              image: busybox:1.36
              command:
                - sh
                - -c
                - |
                  test "$STATE" = up && echo "mirrored 12 files" && exit 0
                  echo "error: upstream answered 503 Service Unavailable" >&2
                  exit 1
              envFrom:
                - configMapRef: {name: upstream}
