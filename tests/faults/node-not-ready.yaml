story: >
  The pods are pinned to a node whose kubelet never reports.
settle: 5
causes: [{object: [Node/zz-.*], says: [NotReady]}]
alone: true
findings:
  - error node-unhealthy Node/zz-@NS@
---
apiVersion: v1
kind: Node
metadata: {name: "zz-@NS@"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: pinned}
spec:
  selector: {matchLabels: {app: pinned}}
  template:
    metadata: {labels: {app: pinned}}
    spec:
      nodeName: "zz-@NS@"
      containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
