source: https://github.com/reactive-tech/kubegres/issues/11
story: PGDATA is the root of the volume, which holds lost+found, so initdb refuses it. The fix is a folder below the mount,
  not emptying the volume.
settle: 90
findings:
- error data-incompatible StatefulSet/db
causes:
- object: [StatefulSet/db]
  says: [PGDATA|subPath, 'subdirectory|sub-?folder|below|subPath']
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
    name: db
  hostPath:
    path: "/var/lib/volumes/@NS@"
    type: DirectoryOrCreate
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: db}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: ''
  volumeName: "pv-@NS@"
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: Service
metadata: {name: db}
spec:
  selector: {app: db}
  ports:
  - {port: 5432}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 1
  serviceName: db
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      terminationGracePeriodSeconds: 1
      volumes:
      - name: data
        persistentVolumeClaim: {claimName: db}
      containers:
      - name: postgres
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          mkdir -p /var/lib/postgresql/data/lost+found
          echo 'The files belonging to this database system will be owned by user "postgres".'
          echo 'Data page checksums are disabled.'; echo
          echo "initdb: error: directory \"$PGDATA\" exists but is not empty"
          echo 'initdb: detail: It contains a lost+found directory, perhaps due to it being a mount point.'
          echo 'initdb: hint: Using a mount point directly as the data directory is not recommended.'
          echo 'Create a subdirectory under the mount point.'
          exit 1
        env:
        - {name: PGDATA, value: /var/lib/postgresql/data}
        ports:
        - {containerPort: 5432}
        volumeMounts:
        - {name: data, mountPath: /var/lib/postgresql/data}
