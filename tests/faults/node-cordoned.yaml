story: >
  The only node is cordoned.
settle: 5
causes: [{object: ["Node/@NODE@"], says: [cordon]}]
then:
  - {kubectl: [cordon, "@NODE@"]}
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: one}
        spec:
          selector: {matchLabels: {app: one}}
          template:
            metadata: {labels: {app: one}}
            spec:
              containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: two}
        spec:
          selector: {matchLabels: {app: two}}
          template:
            metadata: {labels: {app: two}}
            spec:
              containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
undo: [{kubectl: [uncordon, "@NODE@"]}]
alone: true
findings:
  - error node-cordoned Node/@NODE@
---
apiVersion: v1
kind: ConfigMap
metadata: {name: unused}
