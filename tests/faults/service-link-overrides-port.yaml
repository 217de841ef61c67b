source: https://github.com/permitio/opal-helm-chart/issues/30
story: The Service is called policy-server, so the kubelet sets POLICY_SERVER_PORT to a tcp:// address, and the program
  reads that variable as its port. No manifest mentions the variable.
settle: 90
findings:
- error service-link-collision Deployment/policy-server
causes:
- object: [Deployment/policy-server, Service/policy-server]
  says: [enableServiceLinks|service link, POLICY_SERVER_PORT]
then:
- {sleep: 5}
- kubectl: [delete, pods, --all]
---
apiVersion: v1
kind: Service
metadata: {name: policy-server}
spec:
  selector: {app: policy-server}
  ports:
  - {port: 7002}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: policy-server}
spec:
  replicas: 1
  selector:
    matchLabels: {app: policy-server}
  template:
    metadata:
      labels: {app: policy-server}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: server
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          case ${POLICY_SERVER_PORT:-7002} in [0-9]*) exec httpd -f -p 7002;; esac
          echo 'Traceback (most recent call last):'
          echo '  File "/app/config.py", line 31, in <module>'
          echo '    port = int(setting("PORT"))'
          echo "ValueError: invalid literal for int() with base 10: '$POLICY_SERVER_PORT'"
          exit 1
        ports:
        - {containerPort: 7002}
        readinessProbe:
          tcpSocket: {port: 7002}
          periodSeconds: 5
          timeoutSeconds: 5
