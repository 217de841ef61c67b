story: >
  The autoscaler targets CPU utilization without a request, and the budget allows no eviction.
settle: 30
causes:
  - {object: [Deployment/api], says: [requests.cpu], severity: warning}
  - object: [PodDisruptionBudget/api]
    says: ['minAvailable: 1', drain]
    severity: warning
    harmless: true
findings:
  - error autoscaler-cannot-work Deployment/api
  - warning disruption-budget-blocks PodDisruptionBudget/api
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: api}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: api
  maxReplicas: 3
  targetCPUUtilizationPercentage: 70
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api}
spec: {minAvailable: 1, selector: {matchLabels: {app: api}}}
