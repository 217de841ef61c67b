source: https://github.com/fastify/fastify/pull/2638
story: The server listens on 127.0.0.1, on the right port, so the probe is refused. Its log says so in a line that is
  no error.
settle: 90
findings:
- error listens-on-loopback Deployment/quotes
causes:
- object: [Deployment/quotes]
  says: [127\.0\.0\.1|loopback, '0\.0\.0\.0|all (its )?(interfaces|addresses)']
---
apiVersion: v1
kind: Service
metadata: {name: quotes}
spec:
  selector: {app: quotes}
  ports:
  - {port: 4000}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: quotes}
spec:
  replicas: 1
  selector:
    matchLabels: {app: quotes}
  template:
    metadata:
      labels: {app: quotes}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: api
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          echo "{\"level\":30,\"pid\":1,\"msg\":\"Server listening at http://$HOST:4000\"}"
          exec httpd -f -p $HOST:4000
        env:
        - {name: HOST, value: 127.0.0.1}
        ports:
        - {containerPort: 4000}
        readinessProbe:
          tcpSocket: {port: 4000}
          periodSeconds: 5
          timeoutSeconds: 5
