story: >
  One pod is within the budget of its startup probe, one runs a long init container, and a Job is at
  work.
settle: 45
causes: []
findings: []
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: model}
spec:
  selector: {matchLabels: {app: model}}
  template:
    metadata: {labels: {app: model}}
    spec:
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              sleep 1800
              exec httpd -f -p 8080
          startupProbe: {tcpSocket: {port: 8080}, failureThreshold: 200}
---
apiVersion: v1
kind: Service
metadata: {name: model}
spec: {selector: {app: model}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: client}
spec:
  selector: {matchLabels: {app: client}}
  template:
    metadata: {labels: {app: client}}
    spec:
      initContainers:
        - name: wait
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              until nc -w 2 model 80 -e true; do echo "waiting for model"; sleep 8; done
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: crunch}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: app, image: 'busybox:1.36', command: [sleep, '1800']}]
