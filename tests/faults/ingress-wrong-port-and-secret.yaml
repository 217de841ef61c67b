story: >
  The Ingress names the target port instead of the Service port, and a TLS Secret that does not
  exist.
settle: 30
causes:
  - {object: [Ingress/docs], says: ['8080']}
  - {object: [Secret/docs-tls], says: [docs-tls]}
findings:
  - error backend-port-missing Ingress/docs
  - error secret-missing Secret/docs-tls
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: docs}
spec:
  selector: {matchLabels: {app: docs}}
  template:
    metadata: {labels: {app: docs}}
    spec:
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
---
apiVersion: v1
kind: Service
metadata: {name: docs}
spec: {selector: {app: docs}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: docs}
spec:
  tls: [{secretName: docs-tls}]
  defaultBackend: {service: {name: docs, port: {number: 8080}}}
