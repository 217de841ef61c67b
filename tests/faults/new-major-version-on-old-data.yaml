source: https://github.com/WeblateOrg/helm/issues/493
story: An upgrade moved the database to a new major version, which cannot read the volume. Going back or migrating is
  the fix. (A variable stands in for the image's version.)
settle: 90
findings:
- error data-incompatible StatefulSet/pg
causes:
- object: [StatefulSet/pg]
  says: [PG_MAJOR, '16', 'roll.?back|go back|undo|revert|pg_upgrade|migrat']
then:
- kubectl: [rollout, status, statefulset/pg, --timeout=170s]
- kubectl: [set, env, statefulset/pg, PG_MAJOR=17]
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
    name: pg
  hostPath:
    path: "/var/lib/volumes/@NS@"
    type: DirectoryOrCreate
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: pg}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: ''
  volumeName: "pv-@NS@"
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: Service
metadata: {name: pg}
spec:
  selector: {app: pg}
  ports:
  - {port: 5432}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: pg}
spec:
  replicas: 1
  serviceName: pg
  selector:
    matchLabels: {app: pg}
  template:
    metadata:
      labels: {app: pg}
    spec:
      terminationGracePeriodSeconds: 1
      volumes:
      - name: data
        persistentVolumeClaim: {claimName: pg}
      containers:
      - name: postgres
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          V=/data/PG_VERSION; [ -f $V ] || echo $PG_MAJOR > $V
          grep -qx $PG_MAJOR $V && exec httpd -f -p 5432
          echo 'postgresql INFO  ==> ** Starting PostgreSQL **'
          echo '2026-12-28 09:00:00.538 GMT [1] FATAL:  database files are incompatible with server'
          echo "2026-12-28 09:00:00.538 GMT [1] DETAIL:  The data directory was initialized by PostgreSQL version `cat $V`, which is not compatible with this version $PG_MAJOR.0."
          exit 1
        env:
        - {name: PG_MAJOR, value: '16'}
        ports:
        - {containerPort: 5432}
        volumeMounts:
        - {name: data, mountPath: /data}
        readinessProbe:
          tcpSocket: {port: 5432}
          periodSeconds: 5
          timeoutSeconds: 5
