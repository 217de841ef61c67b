story: >
  One Deployment names a PersistentVolumeClaim that does not exist, and another a RuntimeClass.
settle: 15
causes:
  - {object: [PersistentVolumeClaim/uploads], says: [does not exist]}
  - {object: [RuntimeClass/gvisor], says: [runtimeClassName]}
findings:
  - error claim-missing PersistentVolumeClaim/uploads
  - error runtime-class-missing RuntimeClass/gvisor
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: files}
spec:
  replicas: 1
  selector: {matchLabels: {app: files}}
  template:
    metadata: {labels: {app: files}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - {name: app, image: 'busybox:1.36', command: [sleep, '3600'], volumeMounts: [{name: data, mountPath: /data}]}
      volumes: [{name: data, persistentVolumeClaim: {claimName: uploads}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: plugins}
spec:
  replicas: 1
  selector: {matchLabels: {app: plugins}}
  template:
    metadata: {labels: {app: plugins}}
    spec:
      terminationGracePeriodSeconds: 1
      runtimeClassName: gvisor
      containers: [{name: app, image: 'busybox:1.36', command: [sleep, '3600']}]
