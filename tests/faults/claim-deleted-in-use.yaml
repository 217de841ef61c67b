story: >
  The claim was deleted while a pod uses it.
settle: 30
causes:
  - object: [PersistentVolumeClaim/data]
    says: [pvc-protection, Deployment keeper]
then:
  - {kubectl: [rollout, status, deployment/keeper, --timeout=200s]}
  - {kubectl: [delete, pvc/data, --wait=false]}
findings:
  - error finalizer-stuck PersistentVolumeClaim/data
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: keeper}
spec:
  selector: {matchLabels: {app: keeper}}
  template:
    metadata: {labels: {app: keeper}}
    spec:
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          volumeMounts: [{name: data, mountPath: /data}]
