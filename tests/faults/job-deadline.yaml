story: >
  The Job needs longer than its deadline.
settle: 30
causes: [{object: [Job/backup], says: ['activeDeadlineSeconds: 8']}]
findings:
  - error job-failed Job/backup
---
apiVersion: batch/v1
kind: Job
metadata: {name: backup}
spec:
  activeDeadlineSeconds: 8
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
              trap 'exit 143' TERM
              sleep 600 & wait
