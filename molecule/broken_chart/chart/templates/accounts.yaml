---
apiVersion: apps/v1
kind: Deployment
metadata: {name: accounts}
spec:
  selector:
    matchLabels: {app: accounts}
  template:
    metadata:
      labels: {app: accounts}
    spec:
      serviceAccountName: peer-lookup
      containers:
        - name: accounts
          image: seatrial.local/busybox:1
          command: [httpd, -f, -p, "80"]
---
apiVersion: v1
kind: Service
metadata: {name: accounts}
spec:
  selector: {app: accounts}
  ports:
    - port: 80
