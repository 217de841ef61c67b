story: >
  A hostPath volume of type Directory names a folder that the node lacks.
settle: 30
causes: [{object: [DaemonSet/logs], says: [/srv/absent-logs, hostPath]}]
findings:
  - error mount-failed DaemonSet/logs
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs}
spec:
  selector: {matchLabels: {app: logs}}
  template:
    metadata: {labels: {app: logs}}
    spec:
      volumes: [{name: host, hostPath: {path: /srv/absent-logs, type: Directory}}]
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          volumeMounts: [{name: host, mountPath: /logs}]
