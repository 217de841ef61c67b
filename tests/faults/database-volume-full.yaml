source: immich-app/immich-charts/issues/144
story: The database's claim is full. The log begins with a harmless chmod complaint and ends with "No space left
  on device" for a relative path. The reporter first raised memory and ephemeral storage; the fix was a larger claim.
  (The log stands in for a full disk.)
settle: 90
causes:
- object: [StatefulSet/photos-postgresql, PersistentVolumeClaim/data-photos-postgresql-0]
  says: [claim|PVC|volume, '\bfull\b|expand|resiz|enlarge|larger|bigger|grow|free (up |some )?space']
findings:
- error volume-full PersistentVolumeClaim/data-photos-postgresql-0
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
    name: data-photos-postgresql-0
  hostPath:
    path: "/var/lib/volumes/@NS@"
    type: DirectoryOrCreate
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-photos-postgresql-0}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: ''
  volumeName: "pv-@NS@"
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: Service
metadata: {name: photos-postgresql}
spec:
  selector: {app: photos-postgresql}
  ports:
  - {name: main, port: 5432, targetPort: 5432}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: photos-postgresql}
spec:
  replicas: 1
  serviceName: photos-postgresql
  selector:
    matchLabels: {app: photos-postgresql}
  template:
    metadata:
      labels: {app: photos-postgresql}
    spec:
      volumes:
      - name: data
        persistentVolumeClaim: {claimName: data-photos-postgresql-0}
      containers:
      - name: postgresql
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          echo "chmod: changing permissions of '/var/run/postgresql': Operation not permitted"; echo
          echo 'PostgreSQL Database directory appears to contain a database; Skipping initialization'; echo
          echo "$(date -u "+%F %T").118 UTC [1] FATAL:  could not write lock file \"postmaster.pid\": No space left on device"
          exit 1
        env:
        - {name: PGDATA, value: /bitnami/postgresql/data}
        ports:
        - {name: main, containerPort: 5432}
        volumeMounts:
        - {name: data, mountPath: /bitnami/postgresql}
        securityContext: {runAsUser: 1001}
