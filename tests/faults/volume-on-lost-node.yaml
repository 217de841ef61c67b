story: >
  The bound volume belongs to a node that is gone.
settle: 30
causes: [{object: [PersistentVolume/local-.*], says: [worker-7]}]
findings:
  - error volume-node-conflict PersistentVolume/local-@NS@
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: "local-@NS@"}
spec:
  storageClassName: "local-@NS@"
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  local: {path: /tmp}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-7]}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  storageClassName: "local-@NS@"
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: tsdb}
spec:
  selector: {matchLabels: {app: tsdb}}
  template:
    metadata: {labels: {app: tsdb}}
    spec:
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          volumeMounts: [{name: data, mountPath: /data}]
