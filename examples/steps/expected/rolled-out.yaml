---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  template:
    spec:
      containers:
        - name: web
          env: [{name: MODE, value: fast}]
status:
  updatedReplicas: 2
