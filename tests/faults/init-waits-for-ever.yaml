story: >
  An init container waits for a file that nothing writes. No rule knows why.
settle: 80
causes: [{object: [Deployment/etl], says: [wait-for-flag, /flags/go]}]
findings:
  - error unexplained Deployment/etl
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: etl}
spec:
  selector: {matchLabels: {app: etl}}
  template:
    metadata: {labels: {app: etl}}
    spec:
      initContainers:
        - name: wait-for-flag
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              until [ -e /flags/go ]; do echo "no /flags/go yet"; sleep 5; done
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
