source: https://github.com/chainloop-dev/chainloop/issues/309
story: The migration ended well, but the database proxy beside it never exits, so the Job never completes.
settle: 120
findings:
- error job-kept-by-sidecar Job/migrate
causes:
- object: [Job/migrate]
  says: [sql-proxy, restartPolicy|initContainers|native sidecar]
  severity: warning
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
      - name: migrate
        image: busybox:1.36
        command: [sh, -c, echo 'Applied 12 migrations']
      - name: sql-proxy
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          echo 'The proxy has started successfully and is ready for new connections!'
          exec httpd -f -p 127.0.0.1:5432
