source: https://github.com/kubernetes-sigs/external-dns/issues/5400
story: The token was encoded with a line break at its end, which Go refuses in a header. The log names neither the variable
  nor the Secret.
settle: 90
findings:
- error secret-newline Secret/dns-api
causes:
- object: [Deployment/dns-sync, Secret/dns-api]
  says: [dns-api|API_TOKEN, newline|line break|line feed]
never_shows: [briskFinch5208]
---
apiVersion: v1
kind: Secret
metadata: {name: dns-api}
data: {token: YnJpc2tGaW5jaDUyMDgK}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: dns-sync}
spec:
  replicas: 1
  selector:
    matchLabels: {app: dns-sync}
  template:
    metadata:
      labels: {app: dns-sync}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: sync
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          echo 'time="2026-12-28T09:00:00Z" level=info msg="Created Kubernetes client"'
          echo 'time="2026-12-28T09:00:01Z" level=fatal msg="Failed to do run once: HTTP request failed: Get \"https://dns.example.test/v4/zones\": net/http: invalid header field value for \"Authorization\""'
          exit 1
        env:
        - name: API_TOKEN
          valueFrom:
            secretKeyRef: {name: dns-api, key: token}
        - {name: ZONE, value: example.test}
