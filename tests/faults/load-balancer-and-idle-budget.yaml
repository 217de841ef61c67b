story: >
  Nothing gives a LoadBalancer Service an address, and a PodDisruptionBudget has a misspelt selector.
settle: 65
causes:
  - {object: [Service/web], says: [LoadBalancer], severity: warning}
  - {object: [PodDisruptionBudget/web], says: [app=wbe], severity: warning}
findings:
  - warning disruption-budget-idle PodDisruptionBudget/web
  - warning load-balancer-pending Service/web
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 1
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: LoadBalancer, loadBalancerClass: example.com/absent, selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: wbe}}}
