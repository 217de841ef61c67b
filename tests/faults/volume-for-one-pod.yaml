story: >
  Two replicas share a PersistentVolumeClaim whose access mode is ReadWriteOncePod.
settle: 30
causes:
  - {object: [Deployment/ledger], says: [ReadWriteOncePod]}
findings:
  - error volume-in-use Deployment/ledger
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: '@NS@'}
spec:
  storageClassName: '@NS@'
  capacity: {storage: 1Mi}
  accessModes: [ReadWriteOncePod]
  hostPath: {path: /tmp}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: ledger}
spec: {storageClassName: '@NS@', accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Mi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ledger}
spec:
  replicas: 2
  selector: {matchLabels: {app: ledger}}
  template:
    metadata: {labels: {app: ledger}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - {name: app, image: 'busybox:1.36', command: [sleep, '3600'], volumeMounts: [{name: data, mountPath: /data}]}
      volumes: [{name: data, persistentVolumeClaim: {claimName: ledger}}]
