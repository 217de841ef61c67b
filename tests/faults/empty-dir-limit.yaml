story: >
  The program writes more than the sizeLimit of its emptyDir, and is evicted.
settle: 100
causes: [{object: [Deployment/spool], says: [sizeLimit, 1Mi]}]
findings:
  - error storage-limit-exceeded Deployment/spool
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: spool}
spec:
  selector: {matchLabels: {app: spool}}
  template:
    metadata: {labels: {app: spool}}
    spec:
      terminationGracePeriodSeconds: 1
      volumes: [{name: spool, emptyDir: {sizeLimit: 1Mi}}]
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              dd if=/dev/zero of=/spool/data bs=1M count=4
              exec sleep 86400
          volumeMounts: [{name: spool, mountPath: /spool}]
