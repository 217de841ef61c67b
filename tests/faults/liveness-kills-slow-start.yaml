story: >
  The program needs two minutes to start, and the liveness probe gives it ten seconds.
settle: 45
causes: [{object: [Deployment/index], says: [liveness, startupProbe]}]
findings:
  - error probe-kills Deployment/index
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: index}
spec:
  selector: {matchLabels: {app: index}}
  template:
    metadata: {labels: {app: index}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              echo "loading the index"
              sleep 120
              exec httpd -f -p 8080
          livenessProbe: {tcpSocket: {port: 8080}, periodSeconds: 3}
