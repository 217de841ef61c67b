story: >
  With hostNetwork and the default dnsPolicy, the pod cannot resolve a Service.
settle: 40
causes: [{object: [Deployment/agent], says: [ClusterFirstWithHostNet]}]
findings:
  - error dns-policy Deployment/agent
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: collector}
spec:
  selector: {matchLabels: {app: collector}}
  template:
    metadata: {labels: {app: collector}}
    spec:
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
---
apiVersion: v1
kind: Service
metadata: {name: collector}
spec: {selector: {app: collector}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              nc -w 2 collector 80 -e true || exit 1
              exec sleep 86400
