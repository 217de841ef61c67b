story: >
  A traceback ends in a KeyError for a variable whose name is misspelt in the template.
settle: 30
causes: [{object: [Deployment/tasks], says: [KeyError, BROKER_URL, BROKER_URI]}]
findings:
  - error container-crashes Deployment/tasks
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: tasks}
spec:
  selector: {matchLabels: {app: tasks}}
  template:
    metadata: {labels: {app: tasks}}
    spec:
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              echo 'Traceback (most recent call last):'
              echo '  File "/app/main.py", line 7, in <module>'
              echo '    url = os.environ["BROKER_URL"]'
              echo "KeyError: 'BROKER_URL'"
              exit 1
          env: [{name: BROKER_URI, value: amqp}]
