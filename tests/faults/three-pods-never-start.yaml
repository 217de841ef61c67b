story: >
  The kubelet refuses a sysctl, the runtime lacks a RuntimeClass's handler, and a working directory is a file.
settle: 35
causes:
  - {object: [Pod/tuned], says: [net.core.somaxconn]}
  - {object: [Deployment/isolated], says: [handler]}
  - {object: [Deployment/report], says: [not a directory]}
findings:
  - error container-cannot-start Deployment/report
  - error pod-rejected Pod/tuned
  - error sandbox-failed Deployment/isolated
---
apiVersion: v1
kind: Pod
metadata: {name: tuned}
spec:
  securityContext: {sysctls: [{name: net.core.somaxconn, value: '1024'}]}
  containers: [{name: app, image: 'busybox:1.36', command: [sleep, '3600']}]
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: '@NS@'}
handler: kata
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: isolated}
spec:
  replicas: 1
  selector: {matchLabels: {app: isolated}}
  template:
    metadata: {labels: {app: isolated}}
    spec:
      terminationGracePeriodSeconds: 1
      runtimeClassName: '@NS@'
      containers: [{name: app, image: 'busybox:1.36', command: [sleep, '3600']}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: report}
spec:
  replicas: 1
  selector: {matchLabels: {app: report}}
  template:
    metadata: {labels: {app: report}}
    spec:
      terminationGracePeriodSeconds: 1
      containers: [{name: app, image: 'busybox:1.36', command: [sleep, '3600'], workingDir: /etc/passwd}]
