story: A Deployment with a volume is restarted. The new pod cannot get the lock that the old pod holds, and the old
  pod is stopped only once the new one is Ready.
settle: 45
causes:
- object: [Deployment/metrics]
  says: [old pod, Recreate]
then:
- kubectl: [rollout, status, deployment/metrics, --timeout=170s]
- kubectl: [rollout, restart, deployment/metrics]
findings:
- error held-by-other-pod Deployment/metrics
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: metrics}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: metrics}
spec:
  selector:
    matchLabels: {app: metrics}
  template:
    metadata:
      labels: {app: metrics}
    spec:
      terminationGracePeriodSeconds: 5
      volumes:
      - name: data
        persistentVolumeClaim: {claimName: metrics}
      containers:
      - name: server
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          mkdir /data/lock 2>/dev/null || { echo 'level=error err="opening storage failed: lock DB directory: resource temporarily unavailable"'; exit 1; }
          trap 'rmdir /data/lock; exit' TERM
          httpd -f -p 9090 & wait
        readinessProbe:
          tcpSocket: {port: 9090}
          periodSeconds: 3
        volumeMounts:
        - {name: data, mountPath: /data}
