story: >
  Four workloads are Pending for four reasons.
settle: 30
causes:
  - {object: [Deployment/train], says: [nvidia.com/gpu]}
  - {object: [Deployment/batch], says: [volcano]}
  - {object: [Deployment/spread], says: [topology.kubernetes.io/zone]}
  - {object: [Deployment/near], says: [affinity, app=cache]}
findings:
  - error pod-affinity-unmet Deployment/near
  - error request-exceeds-node Deployment/train
  - error scheduler-absent Deployment/batch
  - error topology-spread-unmet Deployment/spread
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: train}
spec:
  selector: {matchLabels: {app: train}}
  template:
    metadata: {labels: {app: train}}
    spec:
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          resources: {limits: {nvidia.com/gpu: 1}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: batch}
spec:
  selector: {matchLabels: {app: batch}}
  template:
    metadata: {labels: {app: batch}}
    spec:
      schedulerName: volcano
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: spread}
spec:
  selector: {matchLabels: {app: spread}}
  template:
    metadata: {labels: {app: spread}}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: spread}}
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: near}
spec:
  selector: {matchLabels: {app: near}}
  template:
    metadata: {labels: {app: near}}
    spec:
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: {matchLabels: {app: cache}}
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
