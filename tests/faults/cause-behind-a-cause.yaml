story: >
  The PriorityClass is missing. Once it exists, the pods will wait for a Secret.
settle: 5
causes:
  - {object: [PriorityClass/urgent], says: [urgent]}
  - {object: [Secret/pager], says: [pager]}
findings:
  - error priority-class-missing PriorityClass/urgent
  - error secret-missing Secret/pager
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: pager}
spec:
  selector: {matchLabels: {app: pager}}
  template:
    metadata: {labels: {app: pager}}
    spec:
      priorityClassName: urgent
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          envFrom: [{secretRef: {name: pager}}]
