source: https://github.com/kubernetes/kubernetes/issues/131346
story: >
  The server takes twenty minutes to load its index, and its startup probe and progress deadline
  allow thirty. It has never restarted and logs its progress. Meanwhile it is not Ready, its Service
  has no ready endpoint and Unhealthy warnings pile up, all as planned.
settle: 40
causes: []
findings: []
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: geocoder}
spec:
  replicas: 1
  progressDeadlineSeconds: 1800
  selector:
    matchLabels: {app: geocoder}
  template:
    metadata:
      labels: {app: geocoder}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              for part in $(seq 120); do echo "$(date -u +%FT%TZ) INFO loading index part $part of 120"; sleep 10; done
              echo ok > /tmp/healthz
              exec httpd -f -p 8080 -h /tmp
          ports:
            - {containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: 8080}
            periodSeconds: 10
            failureThreshold: 180
          livenessProbe:
            httpGet: {path: /healthz, port: 8080}
---
apiVersion: v1
kind: Service
metadata: {name: geocoder}
spec:
  selector: {app: geocoder}
  ports:
    - {port: 80, targetPort: 8080}
