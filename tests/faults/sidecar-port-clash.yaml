story: >
  Two containers of a pod bind the same port.
settle: 30
causes: [{object: [Deployment/pair], says: ['8080', in use, exporter]}]
findings:
  - error port-in-use Deployment/pair
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: pair}
spec:
  selector: {matchLabels: {app: pair}}
  template:
    metadata: {labels: {app: pair}}
    spec:
      containers:
        - {name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}
        - name: exporter
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              sleep 3
              exec httpd -f -p 8080
