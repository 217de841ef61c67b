source: https://github.com/goauthentik/helm/issues/7
story: The Service selects the server and also the worker, which listens on nothing. All pods are ready, and every second
  request is refused.
settle: 90
findings:
- error service-selects-too-much Service/sso
causes:
- object: [Service/sso]
  says: [sso-worker, selector]
  severity: warning
---
apiVersion: v1
kind: Service
metadata: {name: sso}
spec:
  selector: {app.kubernetes.io/name: sso, app.kubernetes.io/instance: main}
  ports:
  - {port: 9000}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sso-server}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: sso, app.kubernetes.io/instance: main, app.kubernetes.io/component: server}
  template:
    metadata:
      labels: {app.kubernetes.io/name: sso, app.kubernetes.io/instance: main, app.kubernetes.io/component: server}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: server
        image: busybox:1.36
        command: [sh, -c, exec httpd -f -p 9000]
        ports:
        - {containerPort: 9000}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sso-worker}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: sso, app.kubernetes.io/instance: main, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: sso, app.kubernetes.io/instance: main, app.kubernetes.io/component: worker}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: worker
        image: busybox:1.36
        command: [sh, -c, exec sleep 86400]
