source: https://github.com/helm/helm/issues/2736
story: AMQP_URL refers to a variable that comes after it in the list, so the reference stays as text and the broker refuses
  the login. The password itself is right.
settle: 90
findings:
- error variable-not-expanded Deployment/engine
causes:
- object: [Deployment/engine]
  says: [AMQP_URL, BROKER_PASSWORD, before|after|order|later|earlier|above]
never_shows: [calmBadger6614]
---
apiVersion: v1
kind: Secret
metadata: {name: broker}
stringData: {password: calmBadger6614}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: broker}
spec:
  replicas: 1
  selector:
    matchLabels: {app: broker}
  template:
    metadata:
      labels: {app: broker}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: broker
        image: busybox:1.36
        command: [sh, -c, exec httpd -f -p 5672]
        ports:
        - {containerPort: 5672}
---
apiVersion: v1
kind: Service
metadata: {name: broker}
spec:
  selector: {app: broker}
  ports:
  - {port: 5672}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: engine}
spec:
  replicas: 1
  selector:
    matchLabels: {app: engine}
  template:
    metadata:
      labels: {app: engine}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: engine
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          case $AMQP_URL in *:$BROKER_PASSWORD@*) exec sleep 86400;; esac
          echo '2026/12/28 09:00:00 cannot open the queue: Exception (403) Reason: "username or password not allowed"'
          exit 1
        env:
        - {name: AMQP_URL, value: 'amqp://engine:$(BROKER_PASSWORD)@broker:5672/'}
        - name: BROKER_PASSWORD
          valueFrom:
            secretKeyRef: {name: broker, key: password}
