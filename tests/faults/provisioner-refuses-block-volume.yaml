story: >
  A PersistentVolumeClaim asks the default StorageClass for a block volume, which its provisioner does not offer.
settle: 40
causes:
  - {object: [PersistentVolumeClaim/raw], says: [provisioner]}
findings:
  - error provisioning-failed PersistentVolumeClaim/raw
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: raw}
spec: {volumeMode: Block, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: disk}
spec:
  replicas: 1
  selector: {matchLabels: {app: disk}}
  template:
    metadata: {labels: {app: disk}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - {name: app, image: 'busybox:1.36', command: [sleep, '3600'], volumeDevices: [{name: data, devicePath: /dev/raw}]}
      volumes: [{name: data, persistentVolumeClaim: {claimName: raw}}]
