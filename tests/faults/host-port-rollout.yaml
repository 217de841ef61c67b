story: >
  The new pod needs the host port that the old one holds.
settle: 30
causes: [{object: [Deployment/edge], says: ['47391', hostPort, maxSurge]}]
then:
  - {kubectl: [rollout, status, deployment/edge, --timeout=200s]}
  - {kubectl: [set, env, deployment/edge, MODE=new]}
findings:
  - error host-port-taken Deployment/edge
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: edge}
spec:
  selector: {matchLabels: {app: edge}}
  template:
    metadata: {labels: {app: edge}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          ports: [{containerPort: 8080, hostPort: 47391}]
