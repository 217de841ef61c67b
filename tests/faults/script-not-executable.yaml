story: >
  A script from a ConfigMap is the command, but the volume has the default mode.
settle: 30
causes: [{object: [Deployment/sync], says: [run\.sh, defaultMode]}]
findings:
  - error command-not-executable Deployment/sync
---
apiVersion: v1
kind: ConfigMap
metadata: {name: scripts}
data:
  run.sh: |
    #!/bin/sh
    sleep 86400
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sync}
spec:
  selector: {matchLabels: {app: sync}}
  template:
    metadata: {labels: {app: sync}}
    spec:
      volumes: [{name: scripts, configMap: {name: scripts}}]
      containers:
        - name: app
          image: busybox:1.36
          command: [/scripts/run.sh]
          volumeMounts: [{name: scripts, mountPath: /scripts}]
