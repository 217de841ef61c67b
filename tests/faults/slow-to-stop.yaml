story: >
  The preStop hook hangs, and the Recreate strategy waits out an hour of grace.
settle: 40
causes: [{object: [Deployment/drain], says: [preStop, '3600']}]
then:
  - {kubectl: [rollout, status, deployment/drain, --timeout=200s]}
  - {kubectl: [set, env, deployment/drain, MODE=new]}
findings:
  - error pod-slow-to-stop Deployment/drain
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: drain}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: drain}}
  template:
    metadata: {labels: {app: drain}}
    spec:
      terminationGracePeriodSeconds: 3600
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          lifecycle: {preStop: {exec: {command: [sleep, '3600']}}}
