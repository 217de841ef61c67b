source: https://github.com/kubernetes-csi/csi-driver-smb/issues/821
story: After a reinstall the retained volume is Released and still points at the old claim's uid, so the new claim of
  the same name cannot bind.
settle: 90
findings:
- error claim-unbound PersistentVolume/pv-f-1e26dfed
causes:
- object: [PersistentVolume/.*, PersistentVolumeClaim/media]
  says: [claimRef, Released|deleted|earlier|old|previous]
then:
- kubectl: [wait, '--for=jsonpath={.status.phase}=Bound', pvc/media, --timeout=90s]
- kubectl: [delete, pvc/media]
- apply:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: media}
    spec:
      accessModes: [ReadWriteOnce]
      storageClassName: ''
      volumeName: "pv-@NS@"
      resources:
        requests: {storage: 1Gi}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: library}
    spec:
      replicas: 1
      selector:
        matchLabels: {app: library}
      template:
        metadata:
          labels: {app: library}
        spec:
          terminationGracePeriodSeconds: 1
          volumes:
          - name: data
            persistentVolumeClaim: {claimName: media}
          containers:
          - name: web
            image: busybox:1.36
            command: [sh, -c, exec httpd -f -p 8080]
            ports:
            - {containerPort: 8080}
            volumeMounts:
            - {name: data, mountPath: /media}
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: "pv-@NS@"
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  storageClassName: ''
  claimRef:
    namespace: "@NS@"
    name: media
  hostPath:
    path: "/var/lib/volumes/@NS@"
    type: DirectoryOrCreate
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: media}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: ''
  volumeName: "pv-@NS@"
  resources:
    requests: {storage: 1Gi}
