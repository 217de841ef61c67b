source: https://github.com/timescale/tobs/issues/43
story: >
  A monitoring chart was installed twice. Each release has an exporter DaemonSet on the host's
  network with the same port, so the second one's pod is Pending for good. The manifests say only
  containerPort, and the FailedScheduling event names neither the port nor the pod that holds it.
settle: 15
causes:
  - object: [DaemonSet/(green|blue)-exporter]
    says: [port, '47391']
then:
  - kubectl: [rollout, status, daemonset/blue-exporter, --timeout=170s]
  - apply:
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: green-exporter}
        spec:
          selector:
            matchLabels: {app: green-exporter}
          template:
            metadata:
              labels: {app: green-exporter}
            spec:
              terminationGracePeriodSeconds: 1
              hostNetwork: true
              containers:
                - name: app
                  image: busybox:1.36
                  command: [httpd, -f, -p, '@NODE_IP@:47391']
                  ports:
                    - {name: metrics, containerPort: 47391}
findings:
  - error host-port-taken DaemonSet/green-exporter
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: blue-exporter}
spec:
  selector:
    matchLabels: {app: blue-exporter}
  template:
    metadata:
      labels: {app: blue-exporter}
    spec:
      terminationGracePeriodSeconds: 1
      hostNetwork: true
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '@NODE_IP@:47391']
          ports:
            - {name: metrics, containerPort: 47391}
