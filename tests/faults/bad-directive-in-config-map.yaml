source: https://github.com/CloudPirates-io/helm-charts/issues/1404
story: Redis rejects a line of its configuration and quotes it, but names no file. The line is in one of two mounted ConfigMaps.
settle: 90
findings:
- error container-crashes StatefulSet/cache
causes:
- object: [StatefulSet/cache, ConfigMap/cache-tuning]
  says: [cache-tuning, link_buffer_size]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cache-scripts}
data:
  ping.sh: |
    redis-cli ping
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cache-tuning}
data:
  redis.conf: |
    port 6379
    appendonly yes
    sentinel_link_buffer_size 32768
---
apiVersion: v1
kind: Service
metadata: {name: cache}
spec:
  selector: {app: cache}
  ports:
  - {port: 6379}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: cache}
spec:
  replicas: 1
  serviceName: cache
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      terminationGracePeriodSeconds: 1
      volumes:
      - name: scripts
        configMap: {name: cache-scripts}
      - name: conf
        configMap: {name: cache-tuning}
      containers:
      - name: redis
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          echo; echo '*** FATAL CONFIG FILE ERROR (Redis 7.2.4) ***'
          echo 'Reading the configuration file, at line 3'
          echo ">>> '`sed -n 3p /conf/*.conf`'"
          echo 'Bad directive or wrong number of arguments'
          exit 1
        ports:
        - {containerPort: 6379}
        volumeMounts:
        - {name: scripts, mountPath: /scripts}
        - {name: conf, mountPath: /conf}
