source: https://github.com/helm/charts/issues/2538
story: An upgrade generated a new password. The client was restarted and has it; the server, which has no volume, was
  not and keeps the old one. Restarting the server is the fix.
settle: 90
findings:
- error credentials-rejected Deployment/redis
causes:
- object: [Deployment/(redis|worker), Secret/redis]
  says: [redis, restart, changed|older|before|after|since]
never_shows: [oldMarten1180, newPlover3392]
then:
- kubectl: [rollout, status, deployment/redis, --timeout=170s]
- {sleep: 10}
- apply:
  - apiVersion: v1
    kind: Secret
    metadata: {name: redis}
    stringData: {password: newPlover3392}
- {sleep: 3}
- apply:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: worker}
    spec:
      replicas: 1
      selector:
        matchLabels: {app: worker}
      template:
        metadata:
          labels: {app: worker}
        spec:
          terminationGracePeriodSeconds: 1
          containers:
          - name: worker
            image: busybox:1.36
            command:
            - sh
            - -c
            - |
              until nc -w 3 $REDIS_HOST 6379 </dev/null >/dev/null 2>&1; do sleep 3; done
              wget -q -T 10 -O /dev/null "http://default:$REDIS_PASSWORD@$REDIS_HOST:6379/" 2>/dev/null && exec sleep 86400
              echo 'ReplyError: WRONGPASS invalid username-password pair or user is disabled.'
              echo '    at parseError (/app/node_modules/redis-parser/lib/parser.js:179:12)'
              exit 1
            env:
            - {name: REDIS_HOST, value: redis}
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: redis, key: password}
---
apiVersion: v1
kind: Secret
metadata: {name: redis}
stringData: {password: oldMarten1180}
---
apiVersion: v1
kind: Service
metadata: {name: redis}
spec:
  selector: {app: redis}
  ports:
  - {port: 6379}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: redis}
spec:
  replicas: 1
  selector:
    matchLabels: {app: redis}
  template:
    metadata:
      labels: {app: redis}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: redis
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          mkdir /tmp/w; echo PONG > /tmp/w/index.html; echo "/:default:$REDIS_PASSWORD" > /tmp/acl
          echo '1:M 28 Dec 2026 09:00:00.000 * Ready to accept connections tcp'
          exec httpd -f -p 6379 -h /tmp/w -c /tmp/acl
        env:
        - name: REDIS_PASSWORD
          valueFrom:
            secretKeyRef: {name: redis, key: password}
        ports:
        - {containerPort: 6379}
        readinessProbe:
          tcpSocket: {port: 6379}
          periodSeconds: 5
          timeoutSeconds: 5
