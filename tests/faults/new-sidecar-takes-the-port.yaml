source: https://github.com/perses/helm-charts/issues/138
story: An upgrade added a sidecar that declares no port but opens 8080 for its health endpoint. The main container, which
  did not change, can no longer bind it.
settle: 90
findings:
- error port-in-use Deployment/dashboards
causes:
- object: [Deployment/dashboards]
  says: ['8080', provisioner]
then:
- kubectl: [rollout, status, deployment/dashboards, --timeout=170s]
- apply:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: dashboards}
    spec:
      replicas: 1
      selector:
        matchLabels: {app: dashboards}
      template:
        metadata:
          labels: {app: dashboards}
        spec:
          terminationGracePeriodSeconds: 1
          containers:
          - name: provisioner
            image: busybox:1.36
            command:
            - sh
            - -c
            - |
              echo '{"level": "INFO", "msg": "Uvicorn running on http://0.0.0.0:8080 (Press CTRL+C to quit)"}'
              exec httpd -f -p 8080
          - name: dashboards
            image: busybox:1.36
            command:
            - sh
            - -c
            - |
              sleep 4; httpd -f -p 8080 2>/dev/null
              echo 'time="2026-12-28T09:00:00Z" level=error msg="http server stopped" error="listen tcp :8080: bind: address already in use"'
              exit 1
            ports:
            - {containerPort: 8080}
            readinessProbe:
              tcpSocket: {port: 8080}
              periodSeconds: 5
              timeoutSeconds: 5
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: dashboards}
spec:
  replicas: 1
  selector:
    matchLabels: {app: dashboards}
  template:
    metadata:
      labels: {app: dashboards}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: dashboards
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          sleep 4; httpd -f -p 8080 2>/dev/null
          echo 'time="2026-12-28T09:00:00Z" level=error msg="http server stopped" error="listen tcp :8080: bind: address already in use"'
          exit 1
        ports:
        - {containerPort: 8080}
        readinessProbe:
          tcpSocket: {port: 8080}
          periodSeconds: 5
          timeoutSeconds: 5
