story: >
  The quota has room for one pod of two.
settle: 30
causes: [{object: [ResourceQuota/small], says: [pods=1, Deployment jobs]}]
then:
  - kubectl: [wait, '--for=jsonpath={.status.used}', resourcequota/small, --timeout=120s]
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: jobs}
        spec:
          replicas: 2
          selector: {matchLabels: {app: jobs}}
          template:
            metadata: {labels: {app: jobs}}
            spec:
              containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
findings:
  - error quota-exceeded ResourceQuota/small
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: small}
spec: {hard: {pods: '1'}}
