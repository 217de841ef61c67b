source: https://github.com/webrecorder/browsertrix/issues/3145
story: Helm wrote 1000000 into a ConfigMap as 1e+06. The traceback shows the value and not the variable.
settle: 90
findings:
- error container-crashes Deployment/crawler
causes:
- object: [Deployment/crawler, ConfigMap/crawler-env]
  says: [MAX_PAGES, crawler-env]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: crawler-env}
data: {MAX_PAGES: '1e+06', WORKERS: '4'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: crawler}
spec:
  replicas: 1
  selector:
    matchLabels: {app: crawler}
  template:
    metadata:
      labels: {app: crawler}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: api
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          echo 'Traceback (most recent call last):'
          echo '  File "/app/main.py", line 156, in main'
          echo '    limits = {name: int(value) for name, value in raw.items()}'
          echo "ValueError: invalid literal for int() with base 10: '$MAX_PAGES'"
          exit 1
        ports:
        - {containerPort: 8000}
        envFrom:
        - configMapRef: {name: crawler-env}
