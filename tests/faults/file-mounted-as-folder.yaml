story: >
  A ConfigMap is mounted on a file without subPath.
settle: 30
causes: [{object: [Deployment/users], says: [/bin/busybox, subPath]}]
findings:
  - error mount-failed Deployment/users
---
apiVersion: v1
kind: ConfigMap
metadata: {name: users}
data: {list: root}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: users}
spec:
  selector: {matchLabels: {app: users}}
  template:
    metadata: {labels: {app: users}}
    spec:
      volumes: [{name: users, configMap: {name: users}}]
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          volumeMounts: [{name: users, mountPath: /bin/busybox}]
