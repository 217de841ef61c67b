source: https://github.com/codecentric/helm-charts/pull/432
story: >
  The login server's NetworkPolicy admits the portal on port 80, the Service's port. Policies apply
  to the pod's port, 8080, so nothing gets in. The login pod is Ready and has an endpoint; the
  portal times out and is never Ready. The test cluster enforces no policies, so the portal only
  prints the time-outs.
settle: 45
causes:
  - object: [NetworkPolicy/login]
    says: [polic, '\b80(80)?\b']
then:
  - kubectl: [rollout, status, deployment/login, --timeout=170s]
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: portal}
        spec:
          replicas: 1
          selector:
            matchLabels: {app: portal}
          template:
            metadata:
              labels: {app: portal}
            spec:
              terminationGracePeriodSeconds: 1
              containers:
                - name: app
                  image: busybox:1.36
                  command:
                    - sh
                    - -c
                    - |
                      while true; do
                        echo "$(date -u +%FT%TZ) ERROR OIDC discovery failed: Get \"$ISSUER_URL/.well-known/openid-configuration\": dial tcp $LOGIN_SERVICE_HOST:80: i/o timeout"
                        sleep 10
                      done
                  env:
                    - {name: ISSUER_URL, value: 'http://login/realms/staff'}
                  readinessProbe:
                    tcpSocket: {port: 4180}
                    periodSeconds: 5
findings:
  - error network-policy-blocks NetworkPolicy/login
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: login}
spec:
  replicas: 1
  selector:
    matchLabels: {app: login}
  template:
    metadata:
      labels: {app: login}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          ports:
            - {name: http, containerPort: 8080}
---
apiVersion: v1
kind: Service
metadata: {name: login}
spec:
  selector: {app: login}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: login}
spec:
  podSelector:
    matchLabels: {app: login}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: portal}
      ports:
        - {protocol: TCP, port: 80}
