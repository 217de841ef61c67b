story: >
  One claim asks for an access mode that its only volume lacks. The provisioner of the other was
  never installed.
settle: 45
causes:
  - object: [PersistentVolumeClaim/shared]
    says: [ReadWriteMany, ReadWriteOnce]
  - {object: [StorageClass/cloud-.*], says: [disk.csi.invalid]}
findings:
  - error claim-unbound PersistentVolumeClaim/shared
  - error provisioner-absent StorageClass/cloud-@NS@
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: "disk-@NS@"}
spec:
  storageClassName: "manual-@NS@"
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  hostPath: {path: /tmp}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: shared}
spec:
  storageClassName: "manual-@NS@"
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: wiki}
spec:
  selector: {matchLabels: {app: wiki}}
  template:
    metadata: {labels: {app: wiki}}
    spec:
      volumes: [{name: data, persistentVolumeClaim: {claimName: shared}}]
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          volumeMounts: [{name: data, mountPath: /data}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: "cloud-@NS@"}
provisioner: disk.csi.invalid
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: fast}
spec:
  storageClassName: "cloud-@NS@"
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cms}
spec:
  selector: {matchLabels: {app: cms}}
  template:
    metadata: {labels: {app: cms}}
    spec:
      volumes: [{name: data, persistentVolumeClaim: {claimName: fast}}]
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          volumeMounts: [{name: data, mountPath: /data}]
