source: https://github.com/argoproj/argo-cd/issues/1881
story: >
  A StatefulSet and a DaemonSet use the OnDelete strategy and their templates have changed. Their
  pods are Ready and stay on the old revision until someone deletes them, as intended. No rollout is
  stuck.
settle: 45
causes: []
then:
  - kubectl: [wait, '--for=jsonpath={.status.readyReplicas}=1', statefulset/quorum, --timeout=170s]
  - kubectl: [wait, '--for=jsonpath={.status.numberReady}=1', daemonset/disk-agent, --timeout=170s]
  - kubectl: [set, env, statefulset/quorum, daemonset/disk-agent, LOG_LEVEL=debug]
findings: []
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: quorum}
spec:
  serviceName: quorum
  replicas: 1
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {app: quorum}
  template:
    metadata:
      labels: {app: quorum}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
---
apiVersion: v1
kind: Service
metadata: {name: quorum}
spec:
  clusterIP: None
  selector: {app: quorum}
  ports:
    - {port: 8080, targetPort: 8080}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: disk-agent}
spec:
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {app: disk-agent}
  template:
    metadata:
      labels: {app: disk-agent}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
