story: >
  The password was encoded with a trailing newline.
settle: 30
causes: [{object: [Secret/login], says: [newline, password]}]
never_shows: [made-up-otter-1193]
findings:
  - error secret-newline Secret/login
---
apiVersion: v1
kind: Secret
metadata: {name: login}
data: {password: bWFkZS11cC1vdHRlci0xMTkzCg==}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: report}
spec:
  selector: {matchLabels: {app: report}}
  template:
    metadata: {labels: {app: report}}
    spec:
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              echo "FATAL: password authentication failed for user report"; exit 1
          env:
            - name: PGPASSWORD
              valueFrom: {secretKeyRef: {name: login, key: password}}
