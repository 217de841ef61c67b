story: >
  Nothing sets the condition of the readiness gate.
settle: 40
causes: [{object: [Deployment/lb], says: [target-health]}]
findings:
  - error readiness-gate-unmet Deployment/lb
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: lb}
spec:
  selector: {matchLabels: {app: lb}}
  template:
    metadata: {labels: {app: lb}}
    spec:
      readinessGates: [{conditionType: lb.invalid/target-health}]
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
---
apiVersion: v1
kind: Service
metadata: {name: lb}
spec: {selector: {app: lb}, ports: [{port: 80, targetPort: 8080}]}
