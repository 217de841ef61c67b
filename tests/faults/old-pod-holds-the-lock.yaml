source: https://github.com/lisenet/kubernetes-homelab/issues/7
story: A rolling update starts the new pod while the old one holds the lock on their volume. The old pod stays until the
  new one is ready. The changed setting is innocent.
settle: 90
findings:
- error held-by-other-pod Deployment/metrics
causes:
- object: [Deployment/metrics]
  says: [Recreate|maxSurge, old|previous]
then:
- kubectl: [rollout, status, deployment/metrics, --timeout=170s]
- kubectl: [set, env, deployment/metrics, RETENTION=30d]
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
    name: metrics
  hostPath:
    path: "/var/lib/volumes/@NS@"
    type: DirectoryOrCreate
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: metrics}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: ''
  volumeName: "pv-@NS@"
  resources:
    requests: {storage: 1Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: metrics}
spec:
  replicas: 1
  selector:
    matchLabels: {app: metrics}
  template:
    metadata:
      labels: {app: metrics}
    spec:
      terminationGracePeriodSeconds: 1
      volumes:
      - name: data
        persistentVolumeClaim: {claimName: metrics}
      containers:
      - name: prometheus
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          holder=`cat /prometheus/lock 2>/dev/null`
          nc -w 10 ${holder:-127.0.0.1} 9090 </dev/null >/dev/null 2>&1 || { hostname -i > /prometheus/lock; exec httpd -f -p 9090; }
          echo 'ts=2026-12-28T09:00:00.100Z caller=main.go:1039 level=info msg="Starting TSDB ..."'
          echo 'ts=2026-12-28T09:00:00.101Z caller=main.go:860 level=info msg="Stopping scrape manager..."'
          echo 'ts=2026-12-28T09:00:00.102Z caller=main.go:1159 level=error err="opening storage failed: lock DB directory: resource temporarily unavailable"'
          exit 1
        env:
        - {name: RETENTION, value: 15d}
        ports:
        - {containerPort: 9090}
        volumeMounts:
        - {name: data, mountPath: /prometheus}
        readinessProbe:
          tcpSocket: {port: 9090}
          periodSeconds: 5
          timeoutSeconds: 5
