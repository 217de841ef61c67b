story: Three workloads ran well until something changed, and none of their logs says what. A Deployment got another
  variable, a StatefulSet another argument, and a ConfigMap was edited under a Deployment that was then scaled up.
settle: 45
causes:
- object: [Deployment/search]
  says: [env ENGINE was classic and is now turbo, revision 1]
- object: [StatefulSet/queue]
  says: [argument --mirror was added, revision 1]
- object: [Deployment/mailer]
  says: [ConfigMap mailer was changed]
then:
- kubectl: [rollout, status, deployment/search, --timeout=170s]
- kubectl: [rollout, status, statefulset/queue, --timeout=170s]
- kubectl: [rollout, status, deployment/mailer, --timeout=170s]
- {sleep: 8}
- kubectl: [set, env, deployment/search, ENGINE=turbo, API_TOKEN=newStoat5518]
- kubectl: [patch, statefulset/queue, --type=json, -p, '[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--mirror"},
    {"op": "remove", "path": "/spec/template/spec/containers/0/env"}]']
- kubectl: [patch, configmap/mailer, -p, '{"data": {"MODE": "bulk"}}']
- kubectl: [scale, deployment/mailer, --replicas=2]
never_shows: [oldMarten7731, newStoat5518, oldWeasel2094]
findings:
- error container-crashes Deployment/mailer
- error container-crashes Deployment/search
- error container-crashes StatefulSet/queue
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: search}
spec:
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      containers:
      - name: search
        image: busybox:1.36
        command: [sh, -c, '[ $ENGINE = classic ] && exec httpd -f -p 8080; echo "error: assertion failed"; exit 1']
        env:
        - {name: ENGINE, value: classic}
        - {name: API_TOKEN, value: oldMarten7731}
        readinessProbe:
          tcpSocket: {port: 8080}
          periodSeconds: 3
---
apiVersion: v1
kind: Service
metadata: {name: queue}
spec:
  clusterIP: None
  selector: {app: queue}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: queue}
spec:
  serviceName: queue
  selector:
    matchLabels: {app: queue}
  template:
    metadata:
      labels: {app: queue}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: queue
        image: busybox:1.36
        command: [sh, -c, '[ $# = 0 ] && exec httpd -f -p 8080; echo "fatal: boot failed"; exit 1']
        args: [queue]
        env:
        - {name: ADMIN_PASSWORD, value: oldWeasel2094}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: mailer}
data: {MODE: single}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: mailer}
spec:
  selector:
    matchLabels: {app: mailer}
  template:
    metadata:
      labels: {app: mailer}
    spec:
      containers:
      - name: mailer
        image: busybox:1.36
        command: [sh, -c, '[ $MODE = single ] && exec httpd -f -p 8080; echo "error: could not initialise"; exit 1']
        envFrom:
        - configMapRef: {name: mailer}
