story: >
  A member becomes Ready once it resolves its own name, which its headless Service publishes only then.
settle: 50
causes:
  - {object: [Service/ring], says: [publishNotReadyAddresses]}
findings:
  - error peers-not-published Service/ring
---
apiVersion: v1
kind: Service
metadata: {name: ring}
spec: {clusterIP: None, selector: {app: ring}, ports: [{port: 7000}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ring}
spec:
  replicas: 1
  serviceName: ring
  selector: {matchLabels: {app: ring}}
  template:
    metadata: {labels: {app: ring}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command: [sh, -c, 'httpd -p 7001; until nc -w 1 ring-0.ring 7001; do sleep 5; done; httpd -f -p 7000']
          readinessProbe: {tcpSocket: {port: 7000}, periodSeconds: 5}
