source: https://github.com/kubernetes-csi/csi-driver-smb/issues/821
story: >
  The application was removed and installed again, with a claim that names its retained volume. The
  volume is Released and its claimRef still holds the old claim's uid, so the new claim, of the same
  name, stays Pending. The pod only says that it has an unbound claim.
settle: 25
causes:
  - object: [PersistentVolume/library-@NS@, PersistentVolumeClaim/library]
    says: [library, released|claimRef|(different|another|earlier|previous|old|deleted) claim]
then:
  - kubectl: [wait, '--for=jsonpath={.status.phase}=Bound', pvc/library, --timeout=170s]
  - kubectl: [delete, pvc/library]
  - kubectl: [wait, '--for=jsonpath={.status.phase}=Released', pv/library-@NS@, --timeout=170s]
  - apply:
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: library}
        spec:
          accessModes: [ReadWriteOnce]
          storageClassName: ''
          volumeName: library-@NS@
          resources:
            requests: {storage: 10Mi}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: media}
        spec:
          replicas: 1
          selector:
            matchLabels: {app: media}
          template:
            metadata:
              labels: {app: media}
            spec:
              terminationGracePeriodSeconds: 1
              volumes:
                - name: library
                  persistentVolumeClaim: {claimName: library}
              containers:
                - name: app
                  image: busybox:1.36
                  command: [httpd, -f, -p, '8080']
                  volumeMounts:
                    - {name: library, mountPath: /library}
findings:
  - error claim-unbound PersistentVolume/library-@NS@
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: library-@NS@}
spec:
  capacity: {storage: 10Mi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Retain
  storageClassName: ''
  hostPath: {path: /tmp/library-@NS@, type: DirectoryOrCreate}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: library}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: ''
  volumeName: library-@NS@
  resources:
    requests: {storage: 10Mi}
