---
# Variables for the operator playbook: ansible-playbook seatrial.k8s.operator -e @operator.yml
operator_build_name: redis-operator
operator_build_domain: example.com
operator_build_apis:
  # The first release had only this version. It is still served, through the conversion webhook.
  - group: db
    version: v1alpha1
    kind: Redis
    description: Redis is a Redis server with a password, whose data outlives its pod.
    spec:
      memory: &megabytes
        type: integer
        description: The megabytes that the server may use for data.
        default: 64
        minimum: 16
      disk: &disk
        type: quantity
        description: The size of the volume.
        default: 1Gi
        immutable: true
      config: &config
        type: string
        description: Further lines for redis.conf. A change restarts the server.
        example: maxmemory-policy noeviction

  - group: db
    version: v1
    kind: Redis
    storage: true
    description: Redis is a Redis server with a password, whose data outlives its pod.
    spec:
      maxMemoryMB: {<<: *megabytes, renamed_from: memory}
      disk: *disk
      config: *config
    workload:
      kind: StatefulSet
      image: redis:7
      # The password goes in on standard input, so that no process list shows it.
      command:
        - sh
        - -c
        - |
          exec redis-server /etc/redis/redis.conf - <<END
          maxmemory ${MAX_MEMORY_MB}mb
          requirepass $REDISCLI_AUTH
          END
      env:
        - {name: MAX_MEMORY_MB, from_spec: maxMemoryMB}
      secrets:
        - {name: password, env: REDISCLI_AUTH}
      config:
        - name: config
          mount: /etc/redis
          from_spec: config
          file: extra.conf
          files:
            redis.conf: |
              dir /data
              appendonly yes
              include /etc/redis/extra.conf
      volumes:
        - {name: data, mount: /data, size_from: disk}
      port: 6379
      probes:
        # While it loads its data, the server accepts connections and refuses commands.
        readiness:
          exec: {command: [sh, -c, redis-cli ping | grep -q PONG]}
          periodSeconds: 2
          timeoutSeconds: 5
      resources:
        requests: {cpu: 10m, memory: 64Mi}

  - group: db
    version: v1alpha1
    kind: Backup
    description: Backup copies the data of a Redis once, into the file dump.rdb on a volume of its own.
    spec:
      redis: {type: reference, kind: Redis, required: true, description: The Redis to copy.}
      disk: *disk
    workload:
      kind: Job
      image: redis:7
      # What it writes to the termination log becomes status.result.
      command:
        - sh
        - -ec
        - |
          redis-cli -h "$REDIS_HOST" --rdb /backup/dump.rdb
          redis-check-rdb /backup/dump.rdb >/backup/check.log
          grep -o '[0-9]* keys read' /backup/check.log >/dev/termination-log
      env:
        - {name: REDIS_HOST, service_of: redis}
        - {name: REDISCLI_AUTH, secret_of: redis, secret: password}
      volumes:
        - {name: backup, mount: /backup, size_from: disk}
      resources:
        requests: {cpu: 10m, memory: 32Mi}
