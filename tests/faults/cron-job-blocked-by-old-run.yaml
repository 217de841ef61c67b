source: https://github.com/kubernetes/kubernetes/issues/58748
story: >
  A CronJob that forbids concurrent runs started a Job whose image cannot be pulled. The CronJob's
  image has been corrected since, but the old Job never ends, so no new run starts. The fix is to
  delete that Job; making the old image available is not.
settle: 65
causes:
  - object: [CronJob/digest, Job/digest-\d+]
    says: [Forbid|concurren|block|skip|\bold|outdated|stale|earlier|previous, delet|remov]
then:
  - kubectl: [wait, '--for=jsonpath={.status.active[0].name}', cronjob/digest, --timeout=170s]
  - kubectl: [set, image, cronjob/digest, 'app=busybox:1.36']
findings:
  - error rollout-keeps-old-pod CronJob/digest
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: digest}
spec:
  schedule: '* * * * *'
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: app
              image: registry.mail.invalid/digest:1.0
              command: [sh, -c, echo sent]
