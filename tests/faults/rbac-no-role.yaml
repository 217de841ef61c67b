story: >
  The account has no role at all.
settle: 30
causes: [{object: [ServiceAccount/tailer], says: [pods/log, get]}]
findings:
  - error permission-denied ServiceAccount/tailer
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: tailer}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: tailer}
spec:
  selector: {matchLabels: {app: tailer}}
  template:
    metadata: {labels: {app: tailer}}
    spec:
      serviceAccountName: tailer
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              while true; do
                echo 'ERROR pods/log is forbidden: User "system:serviceaccount:@NS@:tailer" cannot get resource "pods/log" in API group "" in the namespace "@NS@"'
                sleep 8
              done
