source: https://github.com/openfga/helm-charts/issues/131
story: An init container waits for a migration Job. The Job is a post-install hook, which Helm would create only once
  this pod is ready, so it does not exist.
settle: 120
findings:
- error reference-missing Deployment/authz
causes:
- object: [Deployment/authz, Job/authz-migrate]
  says: [authz-migrate, 'not exist|no (such )?Job|missing|never created']
---
apiVersion: v1
kind: Service
metadata: {name: authz}
spec:
  selector: {app: authz}
  ports:
  - {port: 8080}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: authz}
spec:
  replicas: 1
  selector:
    matchLabels: {app: authz}
  template:
    metadata:
      labels: {app: authz}
    spec:
      terminationGracePeriodSeconds: 1
      initContainers:
      - name: wait-for-migration
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          while :; do echo "Error from server (NotFound): jobs.batch \"$2\" not found"; sleep 10; done
        args: [wait-for, job, authz-migrate]
      containers:
      - name: server
        image: busybox:1.36
        command: [sh, -c, exec httpd -f -p 8080]
        ports:
        - {containerPort: 8080}
