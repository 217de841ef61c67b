source: https://github.com/immich-app/immich-charts/issues/125
story: >
  A chart upgrade turned on readOnlyRootFilesystem for the database, which can no longer write its
  lock file and exits. The photo server, which calls it, crashes too, with a refused connection to
  the Service's address. The caller and the Service without ready endpoints are symptoms.
settle: 40
causes:
  - object: [StatefulSet/photos-db]
    says: ['read-? ?only', /var/run/postgresql|readOnlyRootFilesystem]
then:
  - {sleep: 3}
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: photos}
        spec:
          replicas: 1
          selector:
            matchLabels: {app: photos}
          template:
            metadata:
              labels: {app: photos}
            spec:
              terminationGracePeriodSeconds: 1
              containers:
                - name: app
                  image: busybox:1.36
                  command:
                    - sh
                    - -c
                    - |
                      timeout 5 nc "$DB_HOSTNAME" 5432 </dev/null 2>/dev/null && exec httpd -f -p 8080
                      echo "Error: connect ECONNREFUSED $PHOTOS_DB_SERVICE_HOST:5432" >&2
                      echo "    at TCPConnectWrap.afterConnect [as oncomplete] (node:net:1611:16)" >&2
                      echo "api worker exited with code 1" >&2
                      exit 1
                  env:
                    - {name: DB_HOSTNAME, value: photos-db}
findings:
  - error file-system-read-only StatefulSet/photos-db
---
apiVersion: v1
kind: Service
metadata: {name: photos-db}
spec:
  selector: {app: photos-db}
  ports:
    - {port: 5432, targetPort: 5432}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: photos-db}
spec:
  serviceName: photos-db
  replicas: 1
  selector:
    matchLabels: {app: photos-db}
  template:
    metadata:
      labels: {app: photos-db}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: postgresql
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              log() { echo "$(date -u '+%F %T') UTC [1] $*" >&2; }
              log "LOG:  listening on IPv4 address \"0.0.0.0\", port 5432"
              mkdir -p /var/run/postgresql 2>/dev/null && touch /var/run/postgresql/lock && exec httpd -f -p 5432
              log 'FATAL:  could not create lock file "/var/run/postgresql/.s.PGSQL.5432.lock": Read-only file system'
              log "LOG:  database system is shut down"
              exit 1
          securityContext: {readOnlyRootFilesystem: true}
          readinessProbe:
            tcpSocket: {port: 5432}
            periodSeconds: 5
