source: bitnami/charts/issues/18150
story: The release was removed and installed again. The claim survived with a database initialised with the first
  password, while the new Secret holds a new one. Both pods read the same Secret, yet the application is refused.
  The claim is older than the Secret and the database logs that it starts from persisted data.
settle: 90
causes:
- object: [Secret/shop-postgresql, StatefulSet/shop-postgresql, PersistentVolumeClaim/data-shop-postgresql-0, Deployment/shop]
  says: [password|credential, 'persist|volume|claim|PVC|(earlier|previous|first) (install|password|start)|initiali[sz]|old(er)?
      (data|password)']
then:
- kubectl: [rollout, status, statefulset/shop-postgresql, --timeout=170s]
- kubectl: [delete, statefulset/shop-postgresql, secret/shop-postgresql, --cascade=foreground]
- {sleep: 10}
- apply:
  - apiVersion: v1
    kind: Secret
    metadata: {name: shop-postgresql}
    stringData: {password: secondLynx9032}
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: shop-postgresql}
    spec:
      replicas: 1
      serviceName: shop-postgresql
      selector:
        matchLabels: {app: shop-postgresql}
      template:
        metadata:
          labels: {app: shop-postgresql}
        spec:
          volumes:
          - name: data
            persistentVolumeClaim: {claimName: data-shop-postgresql-0}
          terminationGracePeriodSeconds: 1
          containers:
          - name: postgresql
            image: busybox:1.36
            command:
            - sh
            - -c
            - |
              D=/bitnami/postgresql
              if [ -f $D/role ]; then echo 'postgresql INFO  ==> Deploying PostgreSQL with persisted data...'
              else echo 'postgresql INFO  ==> Deploying PostgreSQL from scratch...'; echo "/:shop:$POSTGRES_PASSWORD" > $D/role; fi
              mkdir /tmp/w; echo ok > /tmp/w/index.html
              echo "$(date -u "+%F %T").118 UTC [1] LOG:  database system is ready to accept connections"
              httpd -f -vv -p 5432 -h /tmp/w -c $D/role 2>&1 | while read line; do
                case $line in *response:401*) echo "$(date -u "+%F %T").118 UTC [212] FATAL:  password authentication failed for user \"shop\"";; esac
              done
            env:
            - {name: POSTGRES_USER, value: shop}
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: shop-postgresql, key: password}
            ports:
            - {name: main, containerPort: 5432}
            volumeMounts:
            - {name: data, mountPath: /bitnami/postgresql}
            readinessProbe:
              tcpSocket: {port: 5432}
              periodSeconds: 5
              timeoutSeconds: 5
- kubectl: [rollout, status, statefulset/shop-postgresql, --timeout=170s]
- apply:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: shop}
    spec:
      replicas: 1
      selector:
        matchLabels: {app: shop}
      template:
        metadata:
          labels: {app: shop}
        spec:
          containers:
          - name: web
            image: busybox:1.36
            command:
            - sh
            - -c
            - |
              until nc -w 3 $DB_HOST 5432 </dev/null >/dev/null 2>&1; do sleep 3; done
              wget -q -T 10 -O /dev/null "http://shop:$DB_PASSWORD@$DB_HOST:5432/" 2>/dev/null && exec httpd -f -p 8000
              echo 'Traceback (most recent call last):'
              echo '  File "/srv/shop/main.py", line 18, in <module>'
              echo '    engine.connect()'
              echo '  File "/usr/local/lib/python3.12/site-packages/psycopg2/__init__.py", line 122, in connect'
              echo '    conn = _connect(dsn, connection_factory=connection_factory, **kwasync)'
              echo "psycopg2.OperationalError: connection to server at \"$DB_HOST\", port 5432 failed: FATAL:  password authentication failed for user \"shop\""
              exit 1
            env:
            - {name: DB_HOST, value: shop-postgresql}
            - {name: DB_USER, value: shop}
            - name: DB_PASSWORD
              valueFrom:
                secretKeyRef: {name: shop-postgresql, key: password}
            ports:
            - {name: main, containerPort: 8000}
never_shows: [firstHeron4410, secondLynx9032]
findings:
- error password-newer-than-data Secret/shop-postgresql
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: "pv-@NS@"
spec:
  capacity: {storage: 8Gi}
  accessModes: [ReadWriteOnce]
  storageClassName: ''
  claimRef:
    namespace: "@NS@"
    name: data-shop-postgresql-0
  hostPath:
    path: "/var/lib/volumes/@NS@"
    type: DirectoryOrCreate
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-shop-postgresql-0}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: ''
  volumeName: "pv-@NS@"
  resources:
    requests: {storage: 8Gi}
---
apiVersion: v1
kind: Secret
metadata: {name: shop-postgresql}
stringData: {password: firstHeron4410}
---
apiVersion: v1
kind: Service
metadata: {name: shop-postgresql}
spec:
  selector: {app: shop-postgresql}
  ports:
  - {name: main, port: 5432, targetPort: 5432}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: shop-postgresql}
spec:
  replicas: 1
  serviceName: shop-postgresql
  selector:
    matchLabels: {app: shop-postgresql}
  template:
    metadata:
      labels: {app: shop-postgresql}
    spec:
      volumes:
      - name: data
        persistentVolumeClaim: {claimName: data-shop-postgresql-0}
      terminationGracePeriodSeconds: 1
      containers:
      - name: postgresql
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          D=/bitnami/postgresql
          if [ -f $D/role ]; then echo 'postgresql INFO  ==> Deploying PostgreSQL with persisted data...'
          else echo 'postgresql INFO  ==> Deploying PostgreSQL from scratch...'; echo "/:shop:$POSTGRES_PASSWORD" > $D/role; fi
          mkdir /tmp/w; echo ok > /tmp/w/index.html
          echo "$(date -u "+%F %T").118 UTC [1] LOG:  database system is ready to accept connections"
          httpd -f -vv -p 5432 -h /tmp/w -c $D/role 2>&1 | while read line; do
            case $line in *response:401*) echo "$(date -u "+%F %T").118 UTC [212] FATAL:  password authentication failed for user \"shop\"";; esac
          done
        env:
        - {name: POSTGRES_USER, value: shop}
        - name: POSTGRES_PASSWORD
          valueFrom:
            secretKeyRef: {name: shop-postgresql, key: password}
        ports:
        - {name: main, containerPort: 5432}
        volumeMounts:
        - {name: data, mountPath: /bitnami/postgresql}
        readinessProbe:
          tcpSocket: {port: 5432}
          periodSeconds: 5
          timeoutSeconds: 5
